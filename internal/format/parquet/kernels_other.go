//go:build !amd64 || purego

package parquet

func unpack(dst []uint32, src []byte, width uint) uint32 { return unpackGo(dst, src, width) }

func fill(dst []uint32, value uint32) { fillGo(dst, value) }

func widen(dst []int64, src []byte) { widenGo(dst, src) }

func fromBigEndian(dst []int64, src []byte, width int) { fromBigEndianGo(dst, src, width) }

func markNulls(nulls []bool, levels []uint32, defined uint32) int {
	return markNullsGo(nulls, levels, defined)
}

func spread32(values []uint32, nulls []bool, present int, null uint32) {
	spreadGo(values, nulls, 0, present, null)
}

func spread64(values []uint64, nulls []bool, present int) { spreadGo(values, nulls, 0, present, 0) }
