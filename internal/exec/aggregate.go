package exec

import (
	"slices"
	"sync/atomic"

	"github.com/hivedriver/hive/internal/aggregate"
	"github.com/hivedriver/hive/internal/plan"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// grouping describes one pass of aggregation. Its input has the keys first. After them come either the
// calls' arguments, or partial results: the state columns of each function in turn.
type grouping struct {
	keys  []types.Type
	funcs []*aggregate.Func
	calls []callInput // nil if the input is partial results
	// partial says that the output has partial results too.
	partial bool
	level   int // of spilling
	holders int // of memory, beside this pass
}

// callInput holds positions in the input.
type callInput struct {
	args   []int
	filter int // -1 for none
}

func (g grouping) stateTypes() []types.Type {
	columns := slices.Clone(g.keys)
	for _, f := range g.funcs {
		columns = append(columns, f.State...)
	}
	return columns
}

func (l *exprList) addCall(call plan.AggregateCall) callInput {
	input := callInput{filter: -1}
	for _, arg := range call.Args {
		input.args = append(input.args, l.add(arg))
	}
	if call.Filter != nil {
		input.filter = l.add(call.Filter)
	}
	return input
}

func (s *scope) aggregate(n *plan.Aggregate, filters []runtimeFilter) ([]stream, error) {
	var exprs exprList
	for _, group := range n.Groups {
		exprs = append(exprs, group.Expr)
	}
	g := grouping{keys: resultTypes(exprs), calls: []callInput{}, holders: 1}
	for _, call := range n.Calls {
		g.funcs, g.calls = append(g.funcs, call.Func), append(g.calls, exprs.addCall(call))
	}
	if n.Sets == nil {
		return s.group(g, s.computed(n.Input, throughAssignments(filters, n.Groups), exprs))
	}
	// The rows are grouped once, by all keys. Each set is then made from those groups, which are fewer.
	finest := g
	finest.partial = true
	g.keys, g.calls = append(slices.Clip(g.keys), types.BigInt), nil
	return s.group(g, func(s *scope) ([]stream, error) {
		streams, err := s.group(finest, s.computed(n.Input, nil, exprs))
		if len(streams) == 0 {
			streams = []stream{concatenate()}
		}
		for i, next := range streams {
			streams[i] = expandSets(next, n.Sets, finest.keys)
		}
		streams[0] = concatenate(streams[0], inBatches(emptySets(n.Sets, g)))
		return streams, err
	})
}

// expandSets gives each batch once for each set, with NULL for the other keys and the set's number after them.
func expandSets(next stream, sets [][]int, keys []types.Type) stream {
	constants := make([]vector.Vector, len(keys)+1)
	for i, t := range keys {
		constants[i].SetConstant(types.NullValue(t), 0)
	}
	var batch *vector.Batch
	var out vector.Batch
	set := len(sets) - 1
	return func() (_ *vector.Batch, err error) {
		if set = (set + 1) % len(sets); set == 0 {
			batch, err = next()
		}
		if batch == nil || err != nil {
			return nil, err
		}
		constants[len(keys)].SetConstant(types.IntValue(types.BigInt, int64(set)), 0)
		out.Len, out.Columns = batch.Len, out.Columns[:0]
		for i := range constants {
			constants[i].Repeat(batch.Len)
			out.Columns = append(out.Columns, &constants[i])
		}
		for _, key := range sets[set] {
			out.Columns[key] = batch.Columns[key]
		}
		out.Columns = append(out.Columns, batch.Columns[len(keys):]...)
		return &out, nil
	}
}

// emptySets returns a partial result of no rows for each empty set, so that it has a group whatever the input.
func emptySets(sets [][]int, g grouping) *vector.Batch {
	out := vector.NewBatch(g.stateTypes()...)
	keys := len(g.keys)
	for number, set := range sets {
		if len(set) == 0 {
			for _, key := range out.Columns[:keys-1] {
				key.AppendNull()
			}
			out.Columns[keys-1].AppendInt(int64(number))
			out.Len++
		}
	}
	state := out.Columns[keys:]
	for _, f := range g.funcs {
		accumulator := f.New()
		accumulator.Grow(1)
		accumulator.Save(vector.Zeros(out.Len), state[:len(f.State)])
		state = state[len(f.State):]
	}
	return out
}

// group has each worker group its own rows, and then merges their tables: in memory, or if any has
// had to spill, one partition at a time.
func (s *scope) group(g grouping, input source) ([]stream, error) {
	spilled := s.newPartitions(g.stateTypes(), len(g.keys), g.level)
	var tables []*groupTable
	newTable := func() *groupTable {
		table := newGroupTable(g, s.allowance(g.holders*s.workers), spilled)
		s.onClose(table.release)
		tables = append(tables, table)
		return table
	}
	if err := s.consume(input, func() (Sink, error) { return newTable().add, nil }); err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		newTable()
	}
	hasSpilled := func(t *groupTable) bool { return t.hasSpilled }
	for len(tables) > 1 && !slices.ContainsFunc(tables, hasSpilled) {
		slices.SortFunc(tables, func(a, b *groupTable) int { return b.keys.Len() - a.keys.Len() })
		pairs := len(tables) / 2
		err := inParallel(pairs, func() {}, func(i int) error { return tables[i].absorb(s, tables[len(tables)-1-i]) })
		if err != nil {
			return nil, err
		}
		tables = tables[:len(tables)-pairs]
	}
	if !slices.ContainsFunc(tables, hasSpilled) {
		var taken atomic.Int64
		return s.forWorkers(batchesIn(tables[0].keys.Len()), func() stream { return tables[0].groups(&taken, g.partial) }), nil
	}
	err := inParallel(len(tables), func() {}, func(i int) error {
		defer tables[i].release()
		return tables[i].spill()
	})
	g.calls, g.level, g.holders = nil, g.level+1, g.holders*s.workers
	return s.eachPartition(func(inner *scope, part int) ([]stream, error) {
		return inner.group(g, runSource(spilled.runs[part]))
	}), err
}
