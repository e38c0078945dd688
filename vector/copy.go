package vector

import (
	"slices"

	"github.com/hivedriver/hive/types"
)

// Append copies the selected rows of src, which has either shape and v's layout, to the end of v.
func (v *Vector) Append(src *Vector, rows []uint32) {
	switch {
	case src.Dict == nil && rows == nil:
		rows = Sequence(src.Len)
	case src.Dict != nil && rows == nil:
		src, rows = src.Dict, src.Codes
	case src.Dict != nil:
		v.ownCodes = appendGathered(v.ownCodes[:0], src.Codes, rows)
		src, rows = src.Dict, v.ownCodes
	}
	if len(rows) == 0 {
		return
	}
	switch v.Type.Layout() {
	case types.LayoutBytes:
		v.appendBytesOf(src, rows)
	case types.LayoutList:
		v.appendListsOf(src, rows)
	default:
		v.appendNumbersOf(src, rows)
		for i, child := range v.Children {
			child.Append(src.Children[i], rows)
		}
	}
	v.appendNullsOf(src, rows)
}

// AppendRow copies row i of src to the end of v.
func (v *Vector) AppendRow(src *Vector, i int) {
	src, i = src.Resolve(i)
	switch layout := v.Type.Layout(); {
	case src.IsNull(i):
		v.AppendNull()
	case layout == types.LayoutInteger:
		v.AppendInt128(src.Int128(i))
	case layout == types.LayoutFloat:
		v.AppendFloat(src.Floats[i])
	case layout == types.LayoutBytes:
		v.AppendBytes(src.Bytes(i))
	default:
		v.ownCodes = append(v.ownCodes[:0], uint32(i))
		v.Append(src, v.ownCodes)
	}
}

func (v *Vector) appendNumbersOf(src *Vector, rows []uint32) {
	if len(src.Floats) > 0 {
		v.Floats = appendGathered(v.Floats, src.Floats, rows)
	}
	if len(src.Ints) == 0 {
		return
	}
	if len(src.Highs) > 0 {
		v.Highs = appendGathered(v.Widen(), src.Highs, rows)
	} else if len(v.Highs) > 0 {
		for _, row := range rows {
			v.Highs = append(v.Highs, src.Ints[row]>>63)
		}
	}
	v.Ints = appendGathered(v.Ints, src.Ints, rows)
}

func (v *Vector) appendBytesOf(src *Vector, rows []uint32) {
	first := len(v.Spans)
	v.Spans = appendGathered(v.Spans, src.Spans, rows)
	spans, total := v.Spans[first:], 0
	for _, span := range spans {
		total += int(span.Len)
	}
	at := v.Extend(grow(v.Data, total)).Start
	for i, span := range spans {
		copy(v.Data[at:], src.Data[span.Start:][:span.Len])
		spans[i].Start = at
		at += span.Len
	}
}

func (v *Vector) appendListsOf(src *Vector, rows []uint32) {
	var elements []uint32
	start := uint32(v.Children[0].Len)
	for _, row := range rows {
		span := src.Spans[row]
		if src.IsNull(int(row)) {
			span.Len = 0
		}
		v.Spans = append(v.Spans, Span{start + uint32(len(elements)), span.Len})
		for k := range span.Len {
			elements = append(elements, span.Start+k)
		}
	}
	if len(elements) > 0 {
		for i, child := range v.Children {
			child.Append(src.Children[i], elements)
		}
	}
}

// appendNullsOf also counts the rows, so it comes after their values.
func (v *Vector) appendNullsOf(src *Vector, rows []uint32) {
	switch {
	case len(src.Nulls) > 0 && len(v.Nulls) > 0:
		v.Nulls = appendGathered(v.Nulls, src.Nulls, rows)
	case len(src.Nulls) > 0:
		if slices.ContainsFunc(rows, func(row uint32) bool { return src.Nulls[row] }) {
			v.Nulls = appendGathered(v.NullMask(), src.Nulls, rows)
		}
	case len(v.Nulls) > 0:
		v.Nulls = grow(v.Nulls, len(rows))
		clear(v.Nulls[v.Len:])
	}
	v.Len += len(rows)
}

// Flatten returns v if it is flat. Otherwise it decodes v into scratch and returns that,
// sharing v's bytes and list elements, so the result is valid only as long as v is.
func (v *Vector) Flatten(scratch *Vector) *Vector {
	src := v.Dict
	if src == nil {
		return v
	}
	scratch.Reset(v.Type)
	switch layout := v.Type.Layout(); layout {
	case types.LayoutBytes, types.LayoutList:
		scratch.Spans = appendGathered(scratch.Spans, src.Spans, v.Codes)
		scratch.Borrow(src.Data)
		copy(scratch.Children, src.Children)
	default:
		scratch.appendNumbersOf(src, v.Codes)
		for i, child := range scratch.Children {
			child.Select(src.Children[i], v.Codes)
		}
	}
	scratch.appendNullsOf(src, v.Codes)
	return scratch
}

// Select makes v a view of the rows of src, another vector, in the order given; rows may repeat.
// No value is copied, so v is valid only as long as src and rows are. Here nil rows means none.
func (v *Vector) Select(src *Vector, rows []uint32) {
	dict, codes := src, rows
	switch {
	case src.IsConstant():
		dict, codes = src.Dict, Zeros(len(rows))
	case src.Dict != nil:
		v.ownCodes = appendGathered(v.ownCodes[:0], src.Codes, rows)
		dict, codes = src.Dict, v.ownCodes
	}
	v.SetEncoded(dict, codes)
	v.Type = src.Type
}

// SetEncoded makes v the rows of dict, which is flat, that codes picks. It keeps both without copying.
func (v *Vector) SetEncoded(dict *Vector, codes []uint32) {
	v.Reset(types.Void)
	v.Type, v.Len, v.Dict, v.Codes = dict.Type, len(codes), dict, codes
}

// SetConstant makes v n rows of the value.
func (v *Vector) SetConstant(value types.Value, n int) {
	if v.ownDict == nil {
		v.ownDict = &Vector{}
	}
	v.ownDict.Reset(value.Type)
	v.ownDict.AppendValue(value)
	v.ownDict.Freeze()
	v.SetEncoded(v.ownDict, Zeros(n))
}

// Repeat changes the length of a constant vector.
func (v *Vector) Repeat(n int) { v.Len, v.Codes = n, Zeros(n) }

// grow lengthens s by n arbitrary entries. It doubles, where append would grow a large slice by a quarter.
func grow[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = append(make([]T, 0, max(len(s)+n, 2*cap(s))), s...)
	}
	return s[:len(s)+n]
}

func appendGathered[T any](dst, src []T, rows []uint32) []T {
	dst = grow(dst, len(rows))
	out := dst[len(dst)-len(rows):]
	if IsSequence(rows) {
		copy(out, src[:len(rows)])
		return dst
	}
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = src[row]
	}
	return dst
}

// Slice returns n rows of v from start, without copying them. The result must never be reset or appended to.
func (v *Vector) Slice(start, n int) *Vector {
	part := &Vector{Type: v.Type, Len: n, Data: v.Data, Children: v.Children, Dict: v.Dict,
		Nulls: cut(v.Nulls, start, n), Ints: cut(v.Ints, start, n), Highs: cut(v.Highs, start, n),
		Floats: cut(v.Floats, start, n), Spans: cut(v.Spans, start, n), Codes: cut(v.Codes, start, n)}
	if len(v.Children) > 0 && v.Type.Layout() != types.LayoutList {
		part.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			part.Children[i] = child.Slice(start, n)
		}
	}
	return part
}

func cut[T any](s []T, start, n int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[start : start+n : start+n]
}
