package aggregate

import (
	"slices"

	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/internal/keytable"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

func init() {
	declare("collect_list array_agg", "x", "An array of the values that are not NULL.", collect(false))
	declare("collect_set", "x", "An array of the distinct values that are not NULL.", collect(true))
	declare("listagg string_agg", "x[, separator]", "The values that are not NULL as one string, or NULL if there are none.", resolveListagg)
	declare("approx_count_distinct approx_distinct", "x", "The number of distinct values that are not NULL. It is exact.",
		func(args []*expr.Expr) (*Func, []*expr.Expr, error) {
			return collectorFunc(args[0].Type, types.BigInt, true, func(_ *collector, entries []uint32, out *vector.Vector) {
				out.AppendInt(int64(len(entries)))
			}), args, nil
		})
}

func collect(distinct bool) resolver {
	return func(args []*expr.Expr) (*Func, []*expr.Expr, error) {
		return collectorFunc(args[0].Type, types.Array(args[0].Type), distinct, (*collector).appendList), args, nil
	}
}

func resolveListagg(args []*expr.Expr) (_ *Func, _ []*expr.Expr, err error) {
	var separator types.Value
	if args[0].Type.IsNested() {
		return nil, nil, nil
	}
	if len(args) > 1 {
		if separator, err = constantAs(args[1], types.String, "a list's separator"); err != nil {
			return nil, nil, err
		}
	}
	return collectorFunc(types.String, types.String, false, func(c *collector, entries []uint32, out *vector.Vector) {
		if len(entries) == 0 {
			out.AppendNull()
			return
		}
		joined := append(out.Data, c.values.Bytes(int(entries[0]))...)
		for _, entry := range entries[1:] {
			joined = append(append(joined, separator.Bytes...), c.values.Bytes(int(entry))...)
		}
		out.AppendSpan(out.Extend(joined))
	}), []*expr.Expr{expr.Cast(args[0], types.String)}, nil
}

// finisher appends the result for one group's entries, which it may reorder, to out.
type finisher func(c *collector, entries []uint32, out *vector.Vector)

func collectorFunc(element, result types.Type, distinct bool, finish finisher) *Func {
	state := []types.Type{types.Array(element), types.Array(types.BigInt)}
	return &Func{Result: result, State: state, New: func() Accumulator {
		c := &collector{state: state, result: result, finish: finish, values: vector.New(element)}
		if distinct {
			c.distinct = keytable.New([]types.Type{types.BigInt, element})
			c.values = c.distinct.Keys()[1]
		}
		return c
	}}
}

// collector keeps each group's values that are not NULL, as a chain of entries in order of arrival.
type collector struct {
	state    []types.Type
	result   types.Type
	finish   finisher
	distinct *keytable.Table // of group and value; if it is nil, each row is an entry

	values   *vector.Vector // by entry
	counts   []int64        // by entry, if distinct
	previous []uint32       // by entry: the one before it in its group, plus one
	last     []uint32       // by group: its last entry, plus one

	owners, view vector.Vector
	rows, ids    []uint32
}

func (c *collector) Grow(n int) { c.last = extend(c.last, n) }

func (c *collector) Reset() {
	c.counts, c.previous, c.last = c.counts[:0], c.previous[:0], c.last[:0]
	c.values.Reset(c.values.Type)
	if c.distinct != nil {
		c.distinct.Reset()
	}
}

func (c *collector) Size() int64 {
	size := int64(8*cap(c.counts) + 4*cap(c.previous) + 4*cap(c.last))
	if c.distinct != nil {
		return size + c.distinct.Size()
	}
	return size + c.values.Size()
}

func (c *collector) Add(groups Groups, args []*vector.Vector) error {
	c.owners.Reset(types.BigInt)
	c.rows = c.rows[:0]
	for row, group := range groups.Of {
		if !args[0].IsNull(row) {
			c.owners.AppendInt(int64(group))
			c.rows = append(c.rows, uint32(row))
		}
	}
	c.add(args[0], func(uint32) int64 { return 1 })
	return nil
}

// add gives c.rows of values to the groups in c.owners.
func (c *collector) add(values *vector.Vector, count func(row uint32) int64) {
	if len(c.rows) == 0 {
		return
	}
	if c.distinct == nil {
		c.values.Append(values, c.rows)
	} else {
		c.view.Select(values, c.rows)
		c.ids = c.distinct.Insert([]*vector.Vector{&c.owners, &c.view}, len(c.rows), c.ids)
		c.counts = extend(c.counts, c.distinct.Len())
		for i, entry := range c.ids {
			c.counts[entry] += count(c.rows[i])
		}
	}
	owners := c.owners.Ints
	if c.distinct != nil {
		owners = c.distinct.Keys()[0].Ints[len(c.previous):]
	}
	for _, group := range owners {
		c.previous = append(c.previous, c.last[group])
		c.last[group] = uint32(len(c.previous))
	}
}

func (c *collector) entriesOf(group uint32, entries []uint32) []uint32 {
	entries = entries[:0]
	for entry := c.last[group]; entry != 0; entry = c.previous[entry-1] {
		entries = append(entries, entry-1)
	}
	slices.Reverse(entries)
	return entries
}

func (c *collector) appendList(entries []uint32, out *vector.Vector) {
	start := out.Children[0].Len
	if len(entries) > 0 {
		out.Children[0].Append(c.values, entries)
	}
	out.AppendList(start)
}

func (c *collector) Save(groups []uint32, state []*vector.Vector) {
	values, counts := state[0], state[1]
	values.Reset(c.state[0])
	counts.Reset(c.state[1])
	var entries []uint32
	for _, group := range groups {
		entries = c.entriesOf(group, entries)
		start := counts.Children[0].Len
		c.appendList(entries, values)
		for i := 0; c.distinct != nil && i < len(entries); i++ {
			counts.Children[0].AppendInt(c.counts[entries[i]])
		}
		counts.AppendList(start)
	}
}

func (c *collector) Merge(groups []uint32, state []*vector.Vector) error {
	if len(groups) == 0 {
		return nil
	}
	c.owners.Reset(types.BigInt)
	c.rows = c.rows[:0]
	for i, group := range groups {
		lists, row := state[0].Resolve(i)
		for k := range lists.Spans[row].Len {
			c.owners.AppendInt(int64(group))
			c.rows = append(c.rows, lists.Spans[row].Start+k)
		}
	}
	// Both lists were made and copied in step, so their elements have the same positions.
	values, _ := state[0].Resolve(0)
	counts, _ := state[1].Resolve(0)
	c.add(values.Children[0], func(row uint32) int64 { return counts.Children[0].Int(int(row)) })
	return nil
}

func (c *collector) Combine(into, from []uint32) error { return combineSaved(c, c.state, into, from) }

// combineSaved is [Accumulator.Combine] by way of partial results.
func combineSaved(a Accumulator, stateTypes []types.Type, into, from []uint32) error {
	state := vector.NewBatch(stateTypes...).Columns
	for i := range into {
		a.Save(from[i:i+1], state)
		if err := a.Merge(into[i:i+1], state); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) Finish(groups []uint32, out *vector.Vector) error {
	out.Reset(c.result)
	var entries []uint32
	for _, group := range groups {
		entries = c.entriesOf(group, entries)
		c.finish(c, entries, out)
	}
	return nil
}
