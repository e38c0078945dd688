//go:build !amd64 || purego

package orc

func unpack(out []int64, packed []byte, width int, signed bool) { unpackGo(out, packed, width, signed) }

func decodePlainRuns(out []int64, n int, in []byte, signed bool) (count, size int) {
	return decodePlainRunsGo(out, n, in, signed)
}

func decodeVarints(out []int64, in []byte) (count, size int) { return decodeVarintsGo(out, in) }

func pickVarints(out []int64, rows []uint32, next int, in []byte) (count, size int) {
	return pickVarintsGo(out, rows, next, in)
}

func narrow(out []uint32, values []int64, limit int) bool { return narrowGo(out, values, limit) }
