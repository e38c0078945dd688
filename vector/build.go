package vector

import (
	"math"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/types"
)

// The methods of this file fill a flat vector: Set after Allocate, or Append after Reset.

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) { v.NullMask()[i] = true }

// NullMask returns Nulls with an entry for each row, for the caller to set.
func (v *Vector) NullMask() []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = Resize(v.Nulls, v.Len)
		clear(v.Nulls)
	}
	return v.Nulls
}

// Widen returns Highs with an entry for each row.
func (v *Vector) Widen() []int64 {
	if len(v.Highs) == 0 {
		v.Highs = Resize(v.Highs, len(v.Ints))
		for i, n := range v.Ints {
			v.Highs[i] = n >> 63
		}
	}
	return v.Highs
}

// SetInt128 sets row i of an integer layout. Once it has been used, it must set the other rows too.
func (v *Vector) SetInt128(i int, x types.Int128) {
	low, fits := x.Int64()
	v.Ints[i] = low
	if !fits || len(v.Highs) > 0 {
		v.Widen()[i] = x.Hi
	}
}

// SetBytes sets row i of a bytes layout to a copy of b.
func (v *Vector) SetBytes(i int, b []byte) { v.Spans[i] = v.Extend(append(v.Data, b...)) }

// SetText sets row i of a bytes layout to a copy of s.
func (v *Vector) SetText(i int, s string) { v.Spans[i] = v.Extend(append(v.Data, s...)) }

// Extend makes data, the result of appending to v.Data, the new Data, and returns the span that was added.
func (v *Vector) Extend(data []byte) Span {
	if uint64(len(data)) > math.MaxUint32 {
		panic(errTooLarge)
	}
	span := Span{uint32(len(v.Data)), uint32(len(data) - len(v.Data))}
	v.Data = data
	return span
}

var errTooLarge = hiveerr.New(hiveerr.Limit, "a column holds more than 4 GiB of text in memory at once")

// grow counts a row whose value has just been appended.
func (v *Vector) grow() {
	v.Len++
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendInt appends a row to an integer layout, or a row with the tag n to a union whose children have it.
func (v *Vector) AppendInt(n int64) {
	v.Ints = append(v.Ints, n)
	if len(v.Highs) > 0 {
		v.Highs = append(v.Highs, n>>63)
	}
	v.grow()
}

// AppendInt128 appends a row to an integer layout.
func (v *Vector) AppendInt128(x types.Int128) {
	v.AppendInt(0)
	v.SetInt128(v.Len-1, x)
}

// AppendFloat appends a row to a float layout.
func (v *Vector) AppendFloat(f float64) {
	v.Floats = append(v.Floats, f)
	v.grow()
}

// AppendBytes appends a copy of b to a bytes layout.
func (v *Vector) AppendBytes(b []byte) { v.AppendSpan(v.Extend(append(v.Data, b...))) }

// AppendText appends a copy of s to a bytes layout.
func (v *Vector) AppendText(s string) { v.AppendSpan(v.Extend(append(v.Data, s...))) }

// AppendSpan appends a row to a bytes or list layout.
func (v *Vector) AppendSpan(span Span) {
	v.Spans = append(v.Spans, span)
	v.grow()
}

// AppendList appends a row that holds what was appended to the children since they had start rows.
func (v *Vector) AppendList(start int) {
	v.AppendSpan(Span{uint32(start), uint32(v.Children[0].Len - start)})
}

// AppendStruct appends a row whose fields have just been appended to the children.
func (v *Vector) AppendStruct() { v.grow() }

// AppendNull appends a NULL.
func (v *Vector) AppendNull() {
	switch v.Type.Layout() {
	case types.LayoutInteger:
		v.AppendInt(0)
	case types.LayoutFloat:
		v.AppendFloat(0)
	case types.LayoutBytes, types.LayoutList:
		v.AppendSpan(Span{})
	case types.LayoutStruct:
		for _, child := range v.Children {
			child.AppendNull()
		}
		v.AppendStruct()
	case types.LayoutUnion:
		v.AppendUnion(0)
	}
	v.SetNull(v.Len - 1)
}

// AppendUnion appends a row whose value has just been appended to the child that tag picks.
func (v *Vector) AppendUnion(tag int) {
	for _, child := range v.Children {
		if child.Len == v.Len {
			child.AppendNull()
		}
	}
	v.AppendInt(int64(tag))
}

// AppendValue appends a value that is held the way v's type is.
func (v *Vector) AppendValue(value types.Value) {
	if value.Null {
		v.AppendNull()
		return
	}
	switch v.Type.Layout() {
	case types.LayoutInteger:
		v.AppendInt128(value.Int)
	case types.LayoutFloat:
		v.AppendFloat(value.Float)
	case types.LayoutBytes:
		v.AppendText(value.Bytes)
	case types.LayoutList:
		start := v.Children[0].Len
		v.appendItems(value.Items)
		v.AppendList(start)
	case types.LayoutStruct:
		v.appendItems(value.Items)
		v.AppendStruct()
	case types.LayoutUnion:
		v.Children[value.Int64()].AppendValue(value.Items[0])
		v.AppendUnion(int(value.Int64()))
	}
}

func (v *Vector) appendItems(items []types.Value) {
	for i, item := range items {
		v.Children[i%len(v.Children)].AppendValue(item)
	}
}
