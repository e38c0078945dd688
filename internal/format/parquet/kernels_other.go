//go:build !amd64 || purego

package parquet

func unpack(dst []uint32, src []byte, width uint) uint32 { return unpackGo(dst, src, width) }

func fill(dst []uint32, value uint32) { fillGo(dst, value) }

func widen(dst []int64, src []byte) { widenGo(dst, src) }

func fromBigEndian(dst []int64, src []byte, width int) { fromBigEndianGo(dst, src, width) }
