package exec

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/hivedriver/hive/catalog/overlay"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/internal/outage"
	"github.com/hivedriver/hive/internal/plan"
	"github.com/hivedriver/hive/scan"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// Following runs a [plan.Stream] step by step. Between steps, no row is on its way, so its state is exact.
// It is used by one goroutine, and must be closed.
type Following struct {
	owner   *Execution
	ctx     context.Context
	root    *plan.Stream
	tables  []*followed // in the order of the plan, as are windows
	windows []*openWindows
	stepped bool

	step   *scope
	began  time.Time
	opened map[plan.Node]bool
}

// followed is the state of a [plan.Follow].
type followed struct {
	node      *plan.Follow
	cursor    *scan.Cursor
	eventTime *expr.Program // nil if no watermark is needed

	pull func() (*vector.Batch, error, bool) // nil between polls
	stop func()
	held *vector.Batch // taken from the cursor, for the step that is beginning

	// The watermark catches up with the newest at the end of a poll, so the order of a poll's files makes no row late.
	newest, watermark types.Value
	moved             bool // the watermark, since the last step
}

// shortestStep is how long a step goes on while there are rows.
const shortestStep = time.Second

// Follow starts a stream, from a [Following.Checkpoint] if that is not nil.
func (x *Execution) Follow(ctx context.Context, root *plan.Stream, checkpoint []byte) (_ *Following, err error) {
	f := &Following{owner: x, ctx: ctx, root: root}
	var sources []*scan.Source
	walkStep(root.Input, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Follow:
			f.tables = append(f.tables, &followed{node: n, newest: noTime, watermark: noTime})
		case *plan.Windowed:
			f.windows = append(f.windows, newOpenWindows(x, n))
		}
	})
	for _, table := range f.tables {
		n := table.node
		source, err := scan.New(x.View, n.Input.(*plan.Scan).Request(x.Env))
		if err == nil && n.Watermark != nil {
			table.eventTime, err = expr.Compile([]*expr.Expr{n.Watermark}, plan.IDsOf(n.Columns()), x.Env)
		}
		if err != nil {
			return nil, err
		}
		x.Watch.follow(source)
		sources, table.cursor = append(sources, source), source.Follow()
	}
	if checkpoint != nil {
		if err := guarded(func() error { return f.restore(checkpoint, sources) }); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

var noTime = types.NullValue(types.Timestamp)

// walkStep visits the nodes whose state lasts from step to step, and those between them, parents first.
func walkStep(node plan.Node, visit func(plan.Node)) {
	visit(node)
	if _, ends := node.(*plan.Bounded); !ends {
		for _, input := range node.Inputs() {
			walkStep(*input, visit)
		}
	}
}

// Close frees what the stream holds.
func (f *Following) Close() {
	f.endStep()
	for _, table := range f.tables {
		if table.pull != nil {
			table.stop()
		}
	}
	for _, w := range f.windows {
		w.groups.release()
	}
}

// NextPoll returns when there may be more to do.
func (f *Following) NextPoll() (next time.Time) {
	for i, table := range f.tables {
		if at := table.cursor.NextPoll(); table.pull != nil {
			return time.Time{}
		} else if i == 0 || at.Before(next) {
			next = at
		}
	}
	return next
}

// CaughtUp reports whether every table's last poll has been read to its end.
func (f *Following) CaughtUp() bool {
	return !slices.ContainsFunc(f.tables, func(table *followed) bool { return table.pull != nil })
}

// Watermark returns how far event time has come in all the tables: a TIMESTAMP, or NULL.
func (f *Following) Watermark() types.Value { return f.watermarkOf(f.root.Input) }

func (f *Following) watermarkOf(root plan.Node) types.Value {
	var marks []types.Value
	walkStep(root, func(node plan.Node) {
		if n, is := node.(*plan.Follow); is {
			marks = append(marks, f.table(n).watermark)
		}
	})
	return slices.MinFunc(marks, types.Value.Compare)
}

func (f *Following) table(n *plan.Follow) *followed {
	return f.tables[slices.IndexFunc(f.tables, func(table *followed) bool { return table.node == n })]
}

// Step gives a sink the rows of one step, and reports whether there was anything to do. It never waits for rows.
func (f *Following) Step(sink Sink) (worked bool, err error) {
	defer hiveerr.Recover(&err)
	next, err := f.beginStep()
	if next == nil {
		return false, err
	}
	return true, f.step.drain(next, sink)
}

// beginStep polls the tables whose time has come. It returns the rows of a step, or nil if there is nothing new.
func (f *Following) beginStep() (stream, error) {
	needed := !f.stepped
	for _, table := range f.tables {
		if table.pull == nil && !time.Now().Before(table.cursor.NextPoll()) {
			table.pull, table.stop = iter.Pull2(table.cursor.Poll().Batches(f.ctx))
		}
		if err := table.fetch(); err != nil {
			return nil, err
		}
		needed = needed || table.held != nil || table.moved
	}
	if !needed {
		return nil, nil
	}
	x := f.owner.afresh()
	x.following, f.began, f.opened = f, time.Now(), map[plan.Node]bool{}
	f.step = (&scope{Execution: x, ctx: f.ctx}).child(1) // which keeps the rows in order
	streams, err := f.step.open(f.root.Input, nil)
	if err != nil {
		return nil, err
	}
	return concatenate(append(streams, func() (*vector.Batch, error) { return nil, f.finishStep() })...), nil
}

// finishStep runs what the plan passed over because it could give no rows, as the probe side of an empty join.
func (f *Following) finishStep() (err error) {
	defer f.endStep()
	walkStep(f.root.Input, func(node plan.Node) {
		switch node.(type) {
		case *plan.Follow, *plan.Windowed:
			if err == nil && !f.opened[node] {
				err = f.step.consume(f.step.source(node, nil), func() (Sink, error) { return func(*vector.Batch) error { return nil }, nil })
			}
		}
	})
	for _, table := range f.tables {
		table.moved = false
	}
	f.stepped = true
	return err
}

func (f *Following) endStep() {
	if f.step != nil {
		f.step.close()
		f.step.Close()
		f.step = nil
	}
}

// afresh returns an execution like x on the tables as they are now, and at the time that it is now.
func (x *Execution) afresh() *Execution {
	env, view := *x.Env, x.View.Warehouse.View()
	env.Now = time.Now()
	return &Execution{View: view, Env: &env, Workers: x.Workers, BatchSize: x.BatchSize, Lookups: x.Lookups, Freeing: x.Freeing, AfterClose: []func(){view.Close}}
}

// fetch sets held to the next batch of the poll in progress, if there is one.
func (t *followed) fetch() (err error) {
	if t.held != nil || t.pull == nil {
		return nil
	}
	var more bool
	if t.held, err, more = t.pull(); !more {
		t.pull = nil
		t.advanceWatermark()
	}
	if t.held == nil || t.eventTime == nil {
		return err
	}
	times, err := t.eventTime.Eval(t.held)
	for row := 0; err == nil && row < t.held.Len; row++ {
		if !times[0].IsNull(row) && (t.newest.Null || times[0].Int128(row).Compare(t.newest.Int) > 0) {
			t.newest.Null, t.newest.Int = false, times[0].Int128(row)
		}
	}
	return err
}

func (t *followed) advanceWatermark() {
	t.moved, t.watermark = t.moved || t.newest.Compare(t.watermark) != 0, t.newest
}

// stream opens a [plan.Stream] for a consumer that takes its rows as they come.
func (s *scope) stream(n *plan.Stream) ([]stream, error) {
	f, err := s.Follow(s.ctx, n, nil)
	if err != nil {
		return nil, err
	}
	if s.onClose(f.Close); n.Alone {
		s.View.Close()
	}
	first, err := f.beginStep() // now, which settles where the stream starts
	if err != nil {
		return nil, err
	}
	return []stream{concatenate(first, chain(func() (stream, error) {
		for {
			if err := outage.Sleep(s.ctx, time.Until(f.NextPoll())); err != nil {
				return nil, err
			}
			if next, err := f.beginStep(); next != nil || err != nil {
				return next, err
			}
		}
	}))}, nil
}

// mostOpenGroups is the number of groups from which windows are closed without waiting for the end of a poll.
const mostOpenGroups = 1 << 20

func (s *scope) follow(n *plan.Follow) ([]stream, error) {
	f := s.following
	f.opened[n] = true
	table, crowded := f.table(n), slices.ContainsFunc(f.windows, func(w *openWindows) bool { return w.groups.rows >= mostOpenGroups })
	var end time.Time
	ended := false
	return []stream{func() (batch *vector.Batch, err error) {
		if end.IsZero() { // what each step does again takes at most a fifth of the time
			end = time.Now().Add(max(shortestStep, 4*time.Since(f.began)))
		}
		if ended = ended || table.held == nil && time.Now().After(end); ended {
			if crowded {
				table.advanceWatermark()
			}
			return nil, nil
		}
		err = table.fetch()
		batch, table.held = table.held, nil
		return batch, err
	}}, nil
}

// bounded reads all of its input before it gives a row, so that it can start again after an outage.
func (s *scope) bounded(n *plan.Bounded) ([]stream, error) {
	if n.Once && s.following.stepped {
		return nil, nil
	}
	var rows *store
	err := s.patiently(func() error {
		x := s.afresh()
		defer x.Close()
		if rows != nil {
			rows.release()
		}
		rows = s.newStore(typesOf(n.Columns()))
		if err := checkDefinitions(s.ctx, x, n.Input); err != nil {
			return err
		}
		return x.Run(s.ctx, n.Input, func() (Sink, error) { return rows.Add, nil })
	})
	if s.onClose(rows.release); err != nil {
		return nil, err
	}
	return rows.open(s)
}

// checkDefinitions makes sure that the tables of a plan are still what they were when it was made.
func checkDefinitions(ctx context.Context, x *Execution, root plan.Node) (err error) {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Read:
			if err == nil {
				err = checkDefinitions(ctx, x, n.Shared.Root)
			}
		case *plan.Scan:
			then := n.Table.Definition
			if now, failure := x.View.Catalog.Table(ctx, then.Name); failure != nil {
				err = failure
			} else if !overlay.SameTable(now, then) {
				err = hiveerr.New(hiveerr.Conflict, "table %s was redefined under a streaming query", then.Name)
			}
		}
	})
	return err
}

// patiently runs work that can be done again. In a stream, it waits for a server that is down.
func (s *scope) patiently(work func() error) error {
	if s.following == nil {
		return work()
	}
	return outage.Retry(s.ctx, work)
}
