// Package vector holds columns of values, the form in which rows travel from files to results.
//
// A vector belongs to whoever made it. One that is passed or returned to you is read-only and valid
// until its maker is next called; copy it with [Vector.Append] or [Batch.Clone] to keep it.
//
// A selection ("rows") is a list of row numbers. Where a selection may be nil, nil means every row.
package vector

import (
	"sync/atomic"
	"unsafe"

	"github.com/hivedriver/hive/types"
)

// Span is a run of bytes in Data, or of rows in a list's children.
type Span struct{ Start, Len uint32 }

// Vector is a column in one of two shapes.
//
// A flat vector (Dict is nil) has Len entries in the slices of its type's [types.Layout]:
//
//	integer  Ints, and Highs if any value may pass 64 bits
//	float    Floats
//	bytes    Spans into Data, in any order; they may overlap
//	list     Spans into Children: the elements, or the keys and the values
//	struct   Children, one for each field
//	union    Ints for the tags, and Children, one for each alternative
//
// The entries of a NULL row are arbitrary, except that its span is in range. Children have either shape.
//
// An encoded vector has only Dict, which is flat, and Codes: row i is row Codes[i] of Dict, NULLs included.
// This one shape serves file dictionaries, constants (a Dict of one row), filtered rows and join results.
type Vector struct {
	Type types.Type
	Len  int

	Nulls    []bool  // empty if no row is NULL
	Ints     []int64 // the low words, if there are Highs
	Highs    []int64 // empty if every value fits Ints; only types that are IsWide may have them
	Floats   []float64
	Spans    []Span
	Data     []byte
	Children []*Vector

	Dict  *Vector
	Codes []uint32

	generation uint64

	// Buffers that are v's own, kept while the exported fields point at another's.
	ownData     []byte
	borrowsData bool
	ownChildren []*Vector
	ownCodes    []uint32
	ownDict     *Vector
}

// New returns an empty flat vector of type t.
func New(t types.Type) *Vector {
	v := &Vector{}
	v.Reset(t)
	return v
}

// Of returns a flat vector of type t that holds the values.
func Of(t types.Type, values ...types.Value) *Vector {
	v := New(t)
	for _, value := range values {
		v.AppendValue(value)
	}
	return v
}

// Reset makes v an empty flat vector of type t, ready for the Append methods. It reuses v's buffers, so
// the only fields that may have been pointed at another's memory are Children, and Data by [Vector.Borrow].
func (v *Vector) Reset(t types.Type) {
	if v.borrowsData {
		v.Data, v.borrowsData = v.ownData, false
	}
	v.Type, v.Len, v.Dict, v.Codes, v.generation = t, 0, nil, nil, 0
	v.Nulls, v.Ints, v.Highs, v.Floats = v.Nulls[:0], v.Ints[:0], v.Highs[:0], v.Floats[:0]
	v.Spans, v.Data, v.Children = v.Spans[:0], v.Data[:0], v.Children[:0]
	for i, field := range t.Fields {
		if i == len(v.ownChildren) {
			v.ownChildren = append(v.ownChildren, &Vector{})
		}
		v.ownChildren[i].Reset(field.Type)
		v.Children = append(v.Children, v.ownChildren[i])
	}
}

// Allocate makes v a flat vector of n rows, none NULL, to be filled by index. Numbers start arbitrary
// and spans empty. The fields of a struct or union get n rows too, and a list's children none.
func (v *Vector) Allocate(t types.Type, n int) {
	v.Reset(t)
	v.Len = n
	switch layout := t.Layout(); layout {
	case types.LayoutInteger:
		v.Ints = Resize(v.Ints, n)
	case types.LayoutFloat:
		v.Floats = Resize(v.Floats, n)
	case types.LayoutBytes, types.LayoutList:
		v.Spans = Resize(v.Spans, n)
		clear(v.Spans)
	case types.LayoutStruct, types.LayoutUnion:
		if layout == types.LayoutUnion {
			v.Ints = Resize(v.Ints, n)
			clear(v.Ints)
		}
		for _, child := range v.Children {
			child.Allocate(child.Type, n)
		}
	}
}

// Resize returns buffer with length n and arbitrary contents, reusing it if it is large enough.
func Resize[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n, max(n, 2*cap(buffer)))
	}
	return buffer[:n]
}

// Borrow makes data, which v will not change, the bytes that v's spans point into.
func (v *Vector) Borrow(data []byte) {
	if !v.borrowsData {
		v.ownData, v.borrowsData = v.Data, true
	}
	v.Data = data[:len(data):len(data)]
}

var generations atomic.Uint64

// Freeze promises that v, a flat vector, stays as it is until it is next reset. A dictionary that serves
// many batches is frozen so that its readers can keep what they work out for each entry.
func (v *Vector) Freeze() { v.generation = generations.Add(1) }

// Generation identifies the contents of a frozen vector. It is 0 for any other.
func (v *Vector) Generation() uint64 { return v.generation }

// Resolve returns the flat vector and the row of it that hold row i of v.
func (v *Vector) Resolve(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes[i])
	}
	return v, i
}

// IsConstant reports whether v is known to repeat one value, which is then row 0 of v.Dict.
func (v *Vector) IsConstant() bool { return v.Dict != nil && v.Dict.Len == 1 }

// MayHaveNulls reports whether any row can be NULL.
func (v *Vector) MayHaveNulls() bool {
	return len(v.Nulls) > 0 || v.Dict != nil && len(v.Dict.Nulls) > 0
}

// IsNull reports whether row i is NULL. Like the other row readers, it works on either shape.
func (v *Vector) IsNull(i int) bool {
	v, i = v.Resolve(i)
	return len(v.Nulls) > 0 && v.Nulls[i]
}

// Int returns row i of an integer layout whose type is not wide, or a union's tag.
func (v *Vector) Int(i int) int64 {
	v, i = v.Resolve(i)
	return v.Ints[i]
}

// Int128 returns row i of any integer layout.
func (v *Vector) Int128(i int) types.Int128 {
	v, i = v.Resolve(i)
	if len(v.Highs) == 0 {
		return types.Widen(v.Ints[i])
	}
	return types.Int128{Hi: v.Highs[i], Lo: uint64(v.Ints[i])}
}

// Float returns row i of a float layout.
func (v *Vector) Float(i int) float64 {
	v, i = v.Resolve(i)
	return v.Floats[i]
}

// Bytes returns row i of a bytes layout, without copying it.
func (v *Vector) Bytes(i int) []byte {
	v, i = v.Resolve(i)
	span := v.Spans[i]
	return v.Data[span.Start:][:span.Len:span.Len]
}

// Text is [Vector.Bytes] as a string. It is valid only as long as v is: clone it to keep it.
func (v *Vector) Text(i int) string {
	bytes := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(bytes), len(bytes))
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) types.Value {
	value := types.Value{Type: v.Type, Null: v.IsNull(i)}
	if value.Null {
		return value
	}
	v, i = v.Resolve(i)
	switch v.Type.Layout() {
	case types.LayoutInteger:
		value.Int = v.Int128(i)
	case types.LayoutFloat:
		value.Float = v.Floats[i]
	case types.LayoutBytes:
		value.Bytes = string(v.Bytes(i))
	case types.LayoutList:
		for k := range v.Spans[i].Len {
			for _, child := range v.Children {
				value.Items = append(value.Items, child.Value(int(v.Spans[i].Start+k)))
			}
		}
	case types.LayoutStruct:
		for _, child := range v.Children {
			value.Items = append(value.Items, child.Value(i))
		}
	case types.LayoutUnion:
		value.Int, value.Items = v.Int128(i), []types.Value{v.Children[v.Ints[i]].Value(i)}
	}
	return value
}

// Size returns the bytes that v's own buffers take.
func (v *Vector) Size() int64 {
	data := v.Data
	if v.borrowsData {
		data = v.ownData
	}
	size := int64(cap(v.Nulls) + 8*(cap(v.Ints)+cap(v.Highs)+cap(v.Floats)+cap(v.Spans)) + cap(data) + 4*cap(v.ownCodes))
	for _, child := range v.ownChildren {
		size += child.Size()
	}
	if v.ownDict != nil {
		size += v.ownDict.Size()
	}
	return size + int64(unsafe.Sizeof(*v))
}
