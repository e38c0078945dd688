// Package keytable numbers distinct keys, a batch at a time. Grouping, joins, lookups and
// partitioned writes all rest on it. NULL is a key like any other, -0 equals 0, and NaN equals itself.
package keytable

import (
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// Absent is the number of a key that is not in the table.
const Absent = ^uint32(0)

// Table gives each distinct key the next free number, from 0. It may be changed by one goroutine,
// or searched by many, each through its own [Finder].
type Table struct {
	keys    []*vector.Vector
	len     int
	resets  int
	integer *integerIndex // for one key of at most 64 bits; other keys use hashed
	hashed  hashedIndex
	own     Finder
}

// New returns an empty table. With no key columns, all rows have the same key.
func New(keys []types.Type) *Table {
	t := &Table{keys: vector.NewBatch(keys...).Columns}
	if len(keys) == 1 && keys[0].Layout() == types.LayoutInteger && !keys[0].IsWide() {
		t.integer = &integerIndex{null: Absent}
	}
	t.own.table = t
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.len }

// Keys returns flat columns whose row i is the key numbered i. They are valid until the table changes.
func (t *Table) Keys() []*vector.Vector { return t.keys }

// Size returns the bytes that the table takes.
func (t *Table) Size() int64 {
	size := int64(8*cap(t.hashed.slots) + 4*cap(t.own.memo.entries))
	if sparse := t.own.memo.sparse; sparse != nil {
		size += sparse.Size()
	}
	if t.integer != nil {
		size += t.integer.size()
	}
	for _, key := range t.keys {
		size += key.Size()
	}
	return size
}

// Reset forgets all keys, and keeps the memory.
func (t *Table) Reset() {
	t.len = 0
	t.resets++
	for _, key := range t.keys {
		key.Reset(key.Type)
	}
	clear(t.hashed.slots)
	if t.integer != nil {
		t.integer.reset()
	}
}

// Insert returns the number of the key of each of n rows, adding those that are new. It reuses ids.
// The new keys of one call are not always numbered in the order of their rows.
func (t *Table) Insert(columns []*vector.Vector, n int, ids []uint32) []uint32 {
	return t.own.number(columns, n, ids, true)
}

// Finder searches a table. It is used by one goroutine.
type Finder struct {
	table   *Table
	memo    memo
	hasher  Hasher
	probe   probe
	flat    vector.Vector
	part    vector.Batch
	rows    []uint32
	partIDs []uint32
}

// NewFinder returns a finder for t.
func (t *Table) NewFinder() *Finder { return &Finder{table: t} }

// Find returns the number of the key of each of n rows, or [Absent]. It reuses ids.
func (f *Finder) Find(columns []*vector.Vector, n int, ids []uint32) []uint32 {
	return f.number(columns, n, ids, false)
}

func (f *Finder) number(columns []*vector.Vector, n int, ids []uint32, insert bool) []uint32 {
	ids = vector.Resize(ids, n)
	version := tableVersion{resets: f.table.resets}
	if !insert {
		version.len = f.table.len // what was absent may have been added
	}
	switch {
	case n == 0:
	case f.table.integer == nil && f.memo.encode(columns, n, version):
		if unknown := f.memo.unknownRows(ids); len(unknown) > 0 {
			f.memo.learn(unknown, f.searchRows(columns, unknown, insert), ids)
		}
	case f.table.integer == nil && n > 2*vector.BatchSize:
		for start := 0; start < n; start += vector.BatchSize {
			f.rows = f.rows[:0]
			for row := start; row < min(n, start+vector.BatchSize); row++ {
				f.rows = append(f.rows, uint32(row))
			}
			copy(ids[start:], f.searchRows(columns, f.rows, insert))
		}
	default:
		f.search(columns, ids, insert)
	}
	return ids
}

func (f *Finder) searchRows(columns []*vector.Vector, rows []uint32, insert bool) []uint32 {
	f.part.Select(&vector.Batch{Columns: columns}, rows)
	f.partIDs = vector.Resize(f.partIDs, len(rows))
	f.search(f.part.Columns, f.partIDs, insert)
	return f.partIDs
}

func (f *Finder) search(columns []*vector.Vector, ids []uint32, insert bool) {
	t := f.table
	switch {
	case t.integer == nil:
		f.searchHashed(columns, ids, insert)
	case insert:
		t.integer.insert(columns[0].Flatten(&f.flat), ids, t.keys[0])
		t.len = t.keys[0].Len
	default:
		t.integer.find(columns[0].Flatten(&f.flat), ids)
	}
}

// unify returns the flat vector that holds v's values, and where each of v's first n rows is in it.
func unify(v *vector.Vector, n int) (*vector.Vector, []uint32) {
	if v.Dict != nil {
		return v.Dict, v.Codes[:n]
	}
	return v, vector.Sequence(n)
}
