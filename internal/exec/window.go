package exec

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/internal/order"
	"github.com/hivedriver/hive/internal/plan"
	"github.com/hivedriver/hive/internal/window"
	"github.com/hivedriver/hive/vector"
)

// window sorts the rows, and lets the workers take turns at cutting whole partitions off them.
func (s *scope) window(n *plan.Window, filters []runtimeFilter) ([]stream, error) {
	exprs := exprList(references(n.Input.Columns()))
	width := len(exprs)
	spec, err := s.windowSpec(n, &exprs)
	if err != nil {
		return nil, err
	}
	filters = slices.DeleteFunc(slices.Clone(filters), func(filter runtimeFilter) bool {
		return !slices.ContainsFunc(n.PartitionBy, func(key *expr.Expr) bool { return key.Op == expr.OpColumn && key.Column == filter.column })
	})
	columns := resultTypes(exprs)
	sorted, err := s.newSorter(columns, slices.Concat(spec.PartitionBy, spec.OrderBy), math.MaxInt64).sort(s.computed(n.Input, filters, exprs), len(exprs))
	if err != nil {
		return nil, err
	}
	cutter, workers := &partitionCutter{input: sorted, keys: spec.PartitionBy}, s.workers
	if len(spec.PartitionBy) == 0 {
		workers = 1
	}
	return s.forWorkers(workers, func() stream {
		evaluator, rows, memory := window.NewEvaluator(spec), vector.NewBatch(columns...), s.allowance(1)
		s.onClose(memory.Release)
		return chain(func() (stream, error) {
			if err := cutter.cut(s, rows, memory); rows.Len == 0 || err != nil {
				return nil, err
			}
			results, err := evaluator.Evaluate(rows)
			return inBatches(&vector.Batch{Len: rows.Len, Columns: slices.Concat(rows.Columns[:width], results)}), err
		})
	}), nil
}

func (s *scope) windowSpec(n *plan.Window, exprs *exprList) (spec window.Spec, err error) {
	for _, key := range n.PartitionBy {
		spec.PartitionBy = append(spec.PartitionBy, order.Key{Column: exprs.add(key)})
	}
	spec.OrderBy = exprs.addKeys(n.OrderBy)
	for _, call := range n.Calls {
		input := exprs.addCall(call.AggregateCall)
		bounds := [2]window.Bound{}
		for i, bound := range []plan.FrameBound{call.Frame.Start, call.Frame.End} {
			bounds[i] = window.Bound{Unbounded: bound.Unbounded, Key: -1}
			if bound.Offset != nil && call.Frame.Range {
				bounds[i].Key = exprs.add(bound.Offset)
			} else if bound.Offset != nil {
				rows, err := expr.Value(bound.Offset, s.Env)
				if err != nil {
					return spec, err
				}
				bounds[i].Rows = rows.Int64()
			}
		}
		spec.Calls = append(spec.Calls, window.Call{Result: call.Type, Builtin: call.Builtin, Func: call.Func, Args: input.args, Filter: input.filter,
			Distinct: call.Distinct, IgnoreNulls: call.IgnoreNulls, Range: call.Frame.Range, Start: bounds[0], End: bounds[1]})
	}
	return spec, nil
}

type partitionCutter struct {
	mu    sync.Mutex
	input stream
	keys  []order.Key
	rest  *vector.Batch // of the input's last batch
}

// cut fills rows with whole partitions: the rest of a batch, and then the rows that belong with its last.
func (c *partitionCutter) cut(s *scope, rows *vector.Batch, memory *allowance) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for rows.Reset(); ; c.rest = nil {
		if c.rest == nil {
			if c.rest, err = c.input(); c.rest == nil || err != nil {
				return err
			}
		}
		if rows.Len > 0 {
			same := sort.Search(c.rest.Len, func(row int) bool { return order.Compare(c.keys, rows, rows.Len-1, c.rest, row) != 0 })
			if same < c.rest.Len {
				rows.Append(c.rest, vector.Sequence(same))
				c.rest = c.rest.Slice(same, c.rest.Len-same)
				return nil
			}
		}
		rows.Append(c.rest, nil)
		if err := memory.require(rows.Size(), "one partition of a window"); err != nil {
			return err
		}
		if err := s.canceled(); err != nil {
			return err
		}
	}
}
