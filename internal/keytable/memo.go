package keytable

import (
	"slices"

	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// memo spares hashing and comparing when each key column has few values, as dictionary codes or as
// a narrow range of integers. Each combination of those has an entry that remembers its key's number.
type memo struct {
	version tableVersion
	axes    []axis
	next    []axis
	entries []uint32 // 0 if unknown, or else the number plus 2, so that Absent is 1
	places  []uint32 // each row's entry
	// With too many combinations for an array, those that occur are numbered by a table of their own.
	combinations vector.Vector
	sparse       *Table
	unknown      []uint32
	flat         []vector.Vector
	rest         int // batches to pass over, since the last one had too many combinations
}

type tableVersion struct{ resets, len int }

// axis is how one column picks among the entries.
type axis struct {
	generation uint64 // of the dictionary; 0 for a range
	base       int64
	sharing    int   // the earlier column whose codes this one has, plus one
	size       int64 // 1 for a column that has the codes of an earlier one; a range's last place is for NULL
}

const (
	maxMemoEntries  = 1 << 18
	maxCombinations = 1 << 62
	minMemoRows     = 32
	memoRestPeriod  = 16
)

// encode finds each row's entry, and reports whether the columns allow that.
func (m *memo) encode(columns []*vector.Vector, n int, version tableVersion) bool {
	if m.rest > 0 {
		m.rest--
		return false
	}
	if n < minMemoRows && len(m.entries) == 0 {
		return false
	}
	total, texts := m.measure(columns)
	dense := total <= maxMemoEntries
	if !dense && (total > maxCombinations || texts < 2) { // one text is compared about as fast as an entry is found
		m.rest = memoRestPeriod
		return false
	}
	if version != m.version || !slices.Equal(m.axes, m.next) || len(m.entries) == 0 || len(m.entries) > 4*maxMemoEntries {
		m.version, m.axes, m.entries, m.sparse = version, append(m.axes[:0], m.next...), m.entries[:0], nil
	}
	if dense {
		m.places = combine(m, columns, vector.Resize(m.places, n))
	} else {
		if m.sparse == nil {
			m.sparse = New([]types.Type{types.BigInt})
		}
		m.combinations.Allocate(types.BigInt, n)
		combine(m, columns, m.combinations.Ints)
		m.places = m.sparse.Insert([]*vector.Vector{&m.combinations}, n, m.places)
		total = int64(m.sparse.Len())
	}
	m.entries = append(m.entries, make([]uint32, int(total)-len(m.entries))...)
	return true
}

// combine sets each row's place among all combinations.
func combine[T uint32 | int64](m *memo, columns []*vector.Vector, places []T) []T {
	clear(places)
	for c, a := range m.axes {
		size := T(a.size)
		switch {
		case size == 1:
		case a.generation != 0:
			for i, code := range columns[c].Codes[:len(places)] {
				places[i] = places[i]*size + T(code)
			}
		default:
			flat := columns[c]
			if flat.Dict != nil {
				flat = &m.flat[c]
			}
			for i, value := range flat.Ints[:len(places)] {
				place := T(value - a.base)
				if len(flat.Nulls) > 0 && flat.Nulls[i] {
					place = size - 1
				}
				places[i] = places[i]*size + place
			}
		}
	}
	return places
}

// measure sets m.next to the axes of the columns, and returns their number of combinations, and how many are text.
func (m *memo) measure(columns []*vector.Vector) (total int64, texts int) {
	if m.flat == nil {
		m.flat = make([]vector.Vector, len(columns))
	}
	m.next, total = m.next[:0], 1
	for c, column := range columns {
		var a axis
		switch dict := column.Dict; {
		case dict != nil && dict.Generation() != 0 && m.withCodesOf(columns[:c], column) >= 0:
			a = axis{generation: dict.Generation(), sharing: m.withCodesOf(columns[:c], column) + 1, size: 1}
		case dict != nil && dict.Generation() != 0 && (dict.Len <= 256 || !isNarrowInteger(dict)):
			a = axis{generation: dict.Generation(), size: int64(dict.Len)}
		case isNarrowInteger(column):
			a = m.rangeOf(c, column.Flatten(&m.flat[c]))
		default:
			return maxCombinations + 1, 0
		}
		if a.size > maxCombinations/max(total, 2) {
			return maxCombinations + 1, 0
		}
		if m.next, total = append(m.next, a), total*a.size; column.Type.Layout() == types.LayoutBytes {
			texts++
		}
	}
	return total, texts
}

func isNarrowInteger(v *vector.Vector) bool {
	return v.Type.Layout() == types.LayoutInteger && !v.Type.IsWide()
}

// withCodesOf returns the earlier dictionary axis that shares column's codes, as those from one side of a join do, or -1.
func (m *memo) withCodesOf(earlier []*vector.Vector, column *vector.Vector) int {
	for c, other := range earlier {
		if m.next[c].generation != 0 && &other.Codes[0] == &column.Codes[0] {
			return c
		}
	}
	return -1
}

// rangeOf returns the column's last axis, widened if its values have left that.
func (m *memo) rangeOf(c int, flat *vector.Vector) axis {
	least, greatest, found := int64(0), int64(0), false
	if c < len(m.axes) && m.axes[c].generation == 0 {
		least, greatest, found = m.axes[c].base, m.axes[c].base+m.axes[c].size-2, true
	}
	for i, value := range flat.Ints[:flat.Len] {
		if (value < least || value > greatest || !found) && (len(flat.Nulls) == 0 || !flat.Nulls[i]) {
			if !found {
				least, greatest, found = value, value, true
			}
			least, greatest = min(least, value), max(greatest, value)
		}
	}
	return axis{base: least, size: int64(min(uint64(greatest-least), maxCombinations)) + 2}
}

// unknownRows sets the ids that are remembered, and returns the other rows.
func (m *memo) unknownRows(ids []uint32) []uint32 {
	entries, unknown := m.entries, m.unknown[:0]
	for i, place := range m.places[:len(ids)] {
		entry := entries[place]
		if ids[i] = entry - 2; entry == 0 {
			unknown = append(unknown, uint32(i))
		}
	}
	m.unknown = unknown
	return unknown
}

func (m *memo) learn(rows, found, ids []uint32) {
	for i, row := range rows {
		ids[row], m.entries[m.places[row]] = found[i], found[i]+2
	}
}
