package orc

import (
	"encoding/binary"
	"math/bits"
)

// The loops that a scan spends its time in, in Go. Those whose names end in Go have a twin in assembly. They may read up to
// [fetch.Padding] bytes past the length of their input, and write up to 16 values past what they decode.

// unpackGo fills out with big-endian values of width bits, which are in zigzag form if signed.
func unpackGo(out []int64, packed []byte, width int, signed bool) {
	packed = packed[:len(packed)+8]
	bit, shift := uint(0), uint(64-width)&63
	for i := range out {
		x := binary.BigEndian.Uint64(packed[bit>>3:]) << (bit & 7) >> shift // widths above 32 are whole bytes
		out[i], bit = int64(x), bit+uint(width)
		if signed {
			out[i] = unzigzag(x)
		}
	}
}

// decodePlainRunsGo decodes short repeats and direct runs until it has n values or more, or meets another
// kind of run or one that in holds only part of. It returns the numbers of values and of bytes.
func decodePlainRunsGo(out []int64, n int, in []byte, signed bool) (count, size int) {
	for count < n && len(in)-size >= 2 {
		run := in[size:]
		switch header := run[0]; header >> 6 {
		case shortRepeatRun:
			valueSize := int(header>>3) + 1
			if valueSize >= len(run) {
				return count, size
			}
			x := binary.BigEndian.Uint64(run[1:9]) >> (64 - 8*valueSize)
			v := int64(x)
			if signed {
				v = unzigzag(x)
			}
			*(*[maxShortRepeat]int64)(out[count:]) = [...]int64{v, v, v, v, v, v, v, v, v, v}
			count, size = count+int(header&7)+minRepeat, size+1+valueSize
		case directRun:
			length, width := runLength(run), widths[header>>1&31]
			end := 2 + packedSize(length, width)
			if end > len(run) {
				return count, size
			}
			unpackGo(out[count:count+length], run[2:end], width, signed)
			count, size = count+length, size+end
		default:
			return count, size
		}
	}
	return count, size
}

const highBits = 0x8080808080808080

// decodeVarintsGo decodes zigzag varints into out. It may stop early: near the end of in or out, and
// at a varint of more than 8 bytes. It returns the numbers of values and of bytes.
func decodeVarintsGo(out []int64, in []byte) (count, size int) {
	for count < len(out) && size+8 <= len(in) {
		word := binary.LittleEndian.Uint64(in[size:])
		ends := ^word & highBits
		if ends == 0 {
			break
		}
		if ends == highBits && count+8 <= len(out) {
			for i := range out[count : count+8] {
				out[count+i], word = unzigzag(word&0x7f), word>>8
			}
			count, size = count+8, size+8
			continue
		}
		out[count] = joinVarint(word & (ends ^ (ends - 1)))
		count, size = count+1, size+bits.TrailingZeros64(ends)>>3+1
	}
	return count, size
}

// joinVarint decodes the bytes of one zigzag varint.
func joinVarint(word uint64) int64 {
	word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
	word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
	return unzigzag(word&0x0fffffff | word>>32<<28)
}

// skipVarints moves past up to n varints, and returns the numbers of varints that ended and of bytes.
func skipVarints(in []byte, n int64) (count int64, size int) {
	for ; n-count > 8 && size+8 <= len(in); size += 8 {
		count += int64(bits.OnesCount64(^binary.LittleEndian.Uint64(in[size:]) & highBits))
	}
	for ; count < n && size < len(in); size++ {
		count += int64(^in[size] >> 7)
	}
	return count, size
}

// pickVarintsGo is decodeVarintsGo for some rows of out, which are in order. The input starts at the row next.
// It returns how many it decoded, and the number of bytes up to the end of the last.
func pickVarintsGo(out []int64, rows []uint32, next int, in []byte) (count, size int) {
	for _, row := range rows {
		_, skipped := skipVarints(in[size:], int64(int(row)-next))
		if size+skipped+8 > len(in) {
			break
		}
		word := binary.LittleEndian.Uint64(in[size+skipped:])
		ends := ^word & highBits
		if ends == 0 {
			break
		}
		out[row], next = joinVarint(word&(ends^(ends-1))), int(row)+1
		count, size = count+1, size+skipped+bits.TrailingZeros64(ends)>>3+1
	}
	return count, size
}

// narrowGo copies values to out, and reports whether all are from 0 to limit-1.
func narrowGo(out []uint32, values []int64, limit int) bool {
	var greatest uint64
	out = out[:len(values)]
	for i, value := range values {
		out[i], greatest = uint32(value), max(greatest, uint64(value))
	}
	return len(values) == 0 || greatest < uint64(limit)
}
