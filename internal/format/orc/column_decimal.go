package orc

import (
	"encoding/binary"
	"math/bits"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/decimal"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// decimalValues reads unscaled values, as varints of up to 128 bits, and a scale for each.
type decimalValues struct {
	data    stream
	scales  intDecoder
	scratch []int64
}

func (v *decimalValues) start(c *column) {
	v.scales.signed = true
	c.use(dataStream, &v.data)
	c.use(secondaryStream, &v.scales)
}

func (v *decimalValues) skip(_ *column, count int64) {
	v.scales.skip(count)
	for count > 0 {
		data, at := v.data.peek(1), 0
		for ; count > 8 && at+8 <= len(data); at += 8 {
			count -= int64(bits.OnesCount64(^binary.LittleEndian.Uint64(data[at:]) & highBits))
		}
		for ; count > 0 && at < len(data); at++ {
			count -= int64(^data[at] >> 7)
		}
		v.data.at += at
	}
}

func (v *decimalValues) read(c *column, count int, rows rowSet) {
	out := &c.out
	out.Ints = vector.Resize(out.Ints, count+runRoom)[:count]
	for done := 0; done < count; {
		n, size := decodeVarints(out.Ints[done:], v.data.buffered())
		if v.data.at += size; len(out.Highs) > 0 {
			for i := done; i < done+n; i++ {
				out.Highs[i] = out.Ints[i] >> 63
			}
		}
		if done += n; done < count {
			out.SetInt128(done, v.varint())
			done++
		}
	}
	if same := v.scales.skipEqual(int64(c.typ.Scale), count); same < count {
		v.scratch = v.scales.read(v.scratch, count-same)
		rescale(out, same, v.scratch)
	}
	if len(out.Highs) > 0 && !c.typ.IsWide() {
		for i, high := range out.Highs {
			if high != out.Ints[i]>>63 {
				panic(corrupt("a value is too large for %s", c.typ))
			}
		}
		out.Highs = out.Highs[:0]
	}
	spreadWide(out, rows)
}

func (v *decimalValues) varint() types.Int128 {
	var high, low uint64
	for shift := uint(0); shift < 128; shift += 7 {
		b := v.data.byte()
		part := uint64(b & 0x7f)
		low, high = low|part<<shift, high|part>>(64-shift)|part<<(shift-64) // a shift that wraps round gives 0
		if b < 0x80 {
			sign := -(low & 1)
			return types.Int128{Hi: int64(high>>1 ^ sign), Lo: (low>>1 | high<<63) ^ sign}
		}
	}
	panic(corrupt("a decimal has more than 128 bits"))
}

// smallPowers are those of ten that cannot take a value of 40 bits past 64.
var smallPowers = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7}

// rescale brings the values from first on, which have the scales, to the scale of their type.
// Hive drops trailing zeros, so this is the usual case in its files.
func rescale(out *vector.Vector, first int, scales []int64) {
	target := int64(out.Type.Scale)
	ints := out.Ints[first:][:len(scales)]
	for i, scale := range scales {
		if digits := uint64(target - scale); digits < uint64(len(smallPowers)) && uint64(ints[i]+1<<39) < 1<<40 && len(out.Highs) == 0 {
			ints[i] *= smallPowers[digits]
			continue
		}
		if scale < -types.MaxPrecision || scale > 2*types.MaxPrecision {
			panic(corrupt("a decimal has the scale %d", scale))
		}
		value, fits := decimal.Rescale(out.Int128(first+i), int(scale), int(target))
		if !fits {
			panic(hiveerr.New(hiveerr.BadValue, "the ORC file has a value that is too large for %s", out.Type))
		}
		out.SetInt128(first+i, value)
	}
}
