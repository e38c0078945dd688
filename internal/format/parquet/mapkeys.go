package parquet

import (
	"slices"

	"github.com/hivedriver/hive/vector"
)

// keyDeduplicator removes the repeated keys that a file's maps may have.
type keyDeduplicator struct {
	order              []uint32
	keyRows, valueRows []uint32
	keys, values       vector.Vector
}

// keepLast leaves each key of a map where it first stands, with the last of its values.
func (d *keyDeduplicator) keepLast(maps *vector.Vector) {
	keys := maps.Children[0]
	if !slices.ContainsFunc(maps.Spans, func(span vector.Span) bool { return d.hasRepeats(keys, span) }) {
		return
	}
	const dropped = ^uint32(0)
	d.keyRows, d.valueRows = d.keyRows[:0], d.valueRows[:0]
	for i, span := range maps.Spans {
		sources := make([]uint32, span.Len) // the row of each entry's value
		var first uint32
		for k, row := range d.sorted(keys, span) {
			if k == 0 || vector.Compare(keys, int(first), keys, int(row)) != 0 {
				first = row
			}
			sources[row-span.Start] = dropped
			sources[first-span.Start] = row
		}
		start := len(d.keyRows)
		for k, source := range sources {
			if source != dropped {
				d.keyRows, d.valueRows = append(d.keyRows, span.Start+uint32(k)), append(d.valueRows, source)
			}
		}
		maps.Spans[i] = vector.Span{Start: uint32(start), Len: uint32(len(d.keyRows) - start)}
	}
	d.keys.Select(keys, d.keyRows)
	d.values.Select(maps.Children[1], d.valueRows)
	maps.Children[0], maps.Children[1] = &d.keys, &d.values
}

func (d *keyDeduplicator) hasRepeats(keys *vector.Vector, span vector.Span) bool {
	order := d.sorted(keys, span)
	for k := 1; k < len(order); k++ {
		if vector.Compare(keys, int(order[k-1]), keys, int(order[k])) == 0 {
			return true
		}
	}
	return false
}

// sorted returns the rows of a map in order of key, and then of row.
func (d *keyDeduplicator) sorted(keys *vector.Vector, span vector.Span) []uint32 {
	d.order = d.order[:0]
	for k := range span.Len {
		d.order = append(d.order, span.Start+k)
	}
	slices.SortStableFunc(d.order, func(a, b uint32) int { return vector.Compare(keys, int(a), keys, int(b)) })
	return d.order
}
