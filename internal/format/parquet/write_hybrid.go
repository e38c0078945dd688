package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// appendHybrid appends values as repeated and bit-packed runs. Each run costs a reader a missed branch,
// so values are repeated only where that saves many bytes.
func appendHybrid(dst []byte, values []uint32, width int) []byte {
	worthwhile, packedFrom := max(16, 256/width), 0
	for start := 0; start < len(values); {
		end := start + 1
		if last := min(start+worthwhile, len(values)) - 1; values[start] == values[last] && values[start] == values[(start+last)/2] {
			for end < len(values) && values[end] == values[start] {
				end++
			}
		}
		if end-start >= worthwhile || end-start == len(values) {
			dst = appendRun(appendPacked(dst, values[packedFrom:start], width), values[start], end-start, width)
			start, packedFrom = end, end
		} else {
			start += (end - start + 7) &^ 7 // a packed run holds groups of 8
		}
	}
	return appendPacked(dst, values[packedFrom:], width)
}

func appendRun(dst []byte, value uint32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+bitpack.ByteCount(uint(width))]
}

func appendPacked(dst []byte, values []uint32, width int) []byte {
	groups := (len(values) + 7) / 8
	if groups == 0 {
		return dst
	}
	dst, out := extend(binary.AppendUvarint(dst, uint64(groups)<<1|1), groups*width)
	clear(out)
	bitpack.Pack(out, values, uint(width))
	return dst
}
