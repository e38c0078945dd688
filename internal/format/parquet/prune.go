package parquet

import (
	"context"
	"math"

	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/pushdown"
	"github.com/hivedriver/hive/types"
)

// smallDictionary is the size up to which a dictionary is searched for a wanted value.
// A larger one is seldom without any, and costs as much to search as its chunk does to filter.
const smallDictionary = 1024

// minIndexedRows is the size of row group below which its page index is not worth reading.
const minIndexedRows = 256

// pruner finds the rows of a row group that may be wanted.
type pruner struct {
	in         format.Input
	conditions []condition
	impossible bool // NULL is not wanted of a column that the file lacks
	decoder    boundsDecoder
	owned      [1]rowRange
}

// condition is the values that are wanted of a column whose statistics can be trusted.
type condition struct {
	*column
	domain   *pushdown.Domain
	wantsNaN bool
	// cutAt is the length of a VARCHAR, which a file does not record. A longer value is read as
	// a prefix that has at least so many bytes, so what the file says of shorter ones still holds.
	cutAt int
}

func (p *pruner) reset(in format.Input, fields []*field, domains []*pushdown.Domain) {
	p.in, p.conditions, p.impossible = in, p.conditions[:0], false
	for i, domain := range domains {
		switch f := fields[i]; {
		case domain == nil:
		case f.node == nil:
			p.impossible = p.impossible || !domain.Null
		case !f.typ.IsNested() && f.typ.Within(f.want.Type):
			wantsNaN := f.typ.IsFloating() && domain.Contains(types.DoubleValue(math.NaN()))
			p.conditions = append(p.conditions, condition{f.column, domain, wantsNaN, math.MaxInt})
		case f.typ.IsText() && f.want.Type.Kind == types.KindVarchar:
			p.conditions = append(p.conditions, condition{f.column, domain, false, int(f.want.Type.Length)})
		}
	}
}

func (p *pruner) mayMatch(c *condition, b bounds) bool {
	if len(b.min) > c.cutAt {
		b.min = b.min[:c.cutAt]
	}
	return c.wantsNaN && !b.noNaN && !b.noValues || c.domain.MayMatch(p.decoder.stats(&c.convert, b))
}

// keptRows consults statistics, Bloom filters and page indexes, in the order of their cost.
func (p *pruner) keptRows(ctx context.Context, group *rowGroup, owned rowRange) ([]rowRange, error) {
	if p.impossible {
		return nil, nil
	}
	for i := range p.conditions {
		if c := &p.conditions[i]; !p.mayMatch(c, group.chunks[c.leaf.leaf].bounds) {
			return nil, nil
		}
	}
	p.owned[0] = owned
	kept := p.owned[:]
	for i := 0; i < len(p.conditions) && len(kept) > 0; i++ {
		c := &p.conditions[i]
		chunk := &group.chunks[c.leaf.leaf]
		if absent, err := p.bloomExcludes(ctx, c, chunk); absent || err != nil {
			return nil, err
		}
		if chunk.columnIndex.Length > 0 && group.rows >= minIndexedRows && !p.wantsAll(c, chunk.bounds) {
			pages, err := p.keptPages(ctx, c, chunk)
			if err != nil {
				return nil, err
			}
			kept = intersect(kept, pages)
		}
	}
	return kept, nil
}

// wantsAll reports whether the condition is known to take in all values of a chunk, so that its index is of little use.
func (p *pruner) wantsAll(c *condition, b bounds) bool {
	all := p.decoder.stats(&c.convert, b).Range
	if len(c.domain.Ranges) != 1 || !all.Low.Limited || !all.High.Limited {
		return false
	}
	return c.domain.Contains(all.Low.Value) && c.domain.Contains(all.High.Value)
}

// checkDictionaries returns kept, or nothing if a column's dictionary has no wanted value. The columns have been started.
func (p *pruner) checkDictionaries(ctx context.Context, kept []rowRange) ([]rowRange, error) {
	for _, c := range p.conditions {
		if !c.chunk.allDictionary || c.chunk.distinct > smallDictionary || c.domain.Null && !c.chunk.bounds.noNulls {
			continue
		}
		if err := c.ready(ctx); err != nil {
			return nil, inColumn(err, c.leaf.name)
		}
		found := c.dictionarySize < 0 || c.dictionarySize > smallDictionary
		for i := 0; i < c.dictionarySize && !found; i++ {
			value := c.dictionary.Value(i)
			found = len(value.Bytes) > c.cutAt || c.domain.Contains(value)
		}
		if !found {
			return nil, nil
		}
	}
	return kept, nil
}

// intersect returns the rows that are in both lists of ranges.
func intersect(a, b []rowRange) (both []rowRange) {
	for len(a) > 0 && len(b) > 0 {
		if a[0].end > b[0].end {
			a, b = b, a
		}
		if start := max(a[0].start, b[0].start); start < a[0].end {
			both = append(both, rowRange{start, a[0].end})
		}
		a = a[1:]
	}
	return both
}
