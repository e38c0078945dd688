package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack"
)

// The loops of this file have twins in assembly.

// unpackGo fills dst, whose length is a multiple of 8, with values of 1 to 32 bits, and returns the greatest.
func unpackGo(dst []uint32, src []byte, width uint) uint32 {
	bitpack.Unpack(dst, src[:cap(src)], width) // it reads into the padding
	return slices.Max(dst)
}

func fillGo(dst []uint32, value uint32) {
	for i := range dst {
		dst[i] = value
	}
}

// widenGo fills dst from little-endian 32-bit integers.
func widenGo(dst []int64, src []byte) {
	for i := range dst {
		dst[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
	}
}

// fromBigEndianGo fills dst from signed big-endian integers of 1 to 8 bytes.
func fromBigEndianGo(dst []int64, src []byte, width int) {
	shift := uint(64-8*width) & 63
	for i := range dst {
		dst[i] = int64(binary.BigEndian.Uint64(src[i*width:i*width+8])) >> shift
	}
}

// markNullsGo sets nulls where the level is not the defined one, and returns how often it is.
func markNullsGo(nulls []bool, levels []uint32, defined uint32) (present int) {
	for i, level := range levels {
		nulls[i] = level != defined
		present += toInt(level == defined)
	}
	return present
}

// spreadGo moves the first of values, of which so many are present, to the places that are not NULL, and puts null in
// the others. It works from the end of nulls back to stop, and returns how many values are still to be moved.
func spreadGo[T uint32 | uint64](values []T, nulls []bool, stop, present int, null T) int {
	for i := len(nulls) - 1; i >= stop; i-- {
		if nulls[i] {
			values[i] = null
		} else {
			present--
			values[i] = values[present]
		}
	}
	return present
}
