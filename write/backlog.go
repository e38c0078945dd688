package write

import (
	"context"
	"slices"

	"github.com/hivedriver/hive/internal/parallel"
	"github.com/hivedriver/hive/internal/spill"
	"github.com/hivedriver/hive/memory"
	"github.com/hivedriver/hive/vector"
)

// backlog holds one writer's rows for targets that are not direct, and spills them when memory is short.
type backlog struct {
	sink   *Sink
	memory memory.Reservation
	rows   *vector.Batch
	ids    []uint32 // of each row's target
	groups grouper
}

// heldRows are rows of a backlog that belong to one target.
type heldRows struct {
	batch *vector.Batch
	rows  []uint32
}

func newBacklog(s *Sink) backlog {
	return backlog{sink: s, memory: s.tx.View().Warehouse.Memory.Reserve()}
}

func (b *backlog) add(batch *vector.Batch, rows, ids []uint32, targets []*target) error {
	if len(rows) == 0 {
		return nil
	}
	if b.rows == nil {
		b.rows = vector.NewBatch(b.sink.shape.stored...)
	}
	if len(rows) == batch.Len {
		rows = vector.Sequence(batch.Len) // copies faster, and keeps each target's order as well
	}
	b.rows.Append(batch, rows)
	for _, row := range rows {
		b.ids = append(b.ids, ids[row])
	}
	if size := b.rows.Size() + 8*int64(cap(b.ids)); size <= b.sink.limits.backlog && b.memory.Resize(size) {
		return nil
	}
	defer b.release()
	for _, id := range b.groups.group(b.ids, len(targets)) {
		run := targets[id].spillRun()
		for rows := range slices.Chunk(b.groups.rows(id), vector.BatchSize) {
			if err := run.Write(b.rows, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *target) spillRun() *spill.Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spilled == nil {
		t.spilled = t.sink.spill.NewRun(t.sink.shape.stored)
	}
	return t.spilled
}

func (b *backlog) release() {
	b.rows, b.ids, b.groups = nil, nil, grouper{}
	b.memory.Release()
}

// drain completes the files of the direct targets, and then writes those of the others.
func (s *Sink) drain(ctx context.Context, partitions []*partition) error {
	for _, w := range s.writers {
		b := &w.backlog
		for _, id := range b.groups.group(b.ids, len(w.targets)) {
			w.targets[id].held = append(w.targets[id].held, heldRows{b.rows, b.groups.rows(id)})
		}
	}
	var open []*file
	var waiting []*target
	for _, p := range partitions {
		// Hive picks a bucket's file by its position when there are as many files as buckets, so none may lack one.
		if s.request.Overwrite || p.before.Files == 0 || p.replaced != nil {
			for bucket := range s.shape.buckets {
				s.target(p, bucket)
			}
		}
		for _, t := range p.targets {
			if open = append(open, t.idle...); t.files == 0 {
				waiting = append(waiting, t)
			}
		}
	}
	workers := max(s.limits.workers, int(min(finishingFiles, s.limits.openFiles)))
	if err := parallel.Each(ctx, workers, open, func(_ context.Context, f *file) error { return f.end() }); err != nil {
		return err
	}
	s.filesOpen.Store(int64(workers))
	return parallel.Each(ctx, workers, waiting, func(ctx context.Context, t *target) error { return t.drain(ctx) })
}

// drain writes the rows that waited for the target, or an empty file if there are none.
func (t *target) drain(ctx context.Context) error {
	f := t.tryTake()
	defer f.abort()
	if err := f.begin(); err != nil {
		return err
	}
	write, end := f.write, f.end
	if t.sink.shape.order != nil {
		sorted := newSorter(f)
		defer sorted.memory.Release()
		write, end = sorted.add, sorted.end
	}
	if t.spilled != nil {
		for reader := t.spilled.NewReader(); ; {
			batch, err := reader.Next()
			if batch == nil && err == nil {
				break
			}
			if err == nil {
				err = write(batch)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, held := range t.held {
		if err := writeRows(ctx, held.batch, held.rows, write); err != nil {
			return err
		}
	}
	t.spilled, t.held = nil, nil
	return end()
}

// writeRows writes the selected rows in batches of the usual size.
func writeRows(ctx context.Context, batch *vector.Batch, selected []uint32, write func(*vector.Batch) error) error {
	var view vector.Batch
	for rows := range slices.Chunk(selected, vector.BatchSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		view.Select(batch, rows)
		if err := write(&view); err != nil {
			return err
		}
	}
	return nil
}

// sorter writes the files of a sorted bucket. Rows that do not fit in memory together go to separate files, each in order.
type sorter struct {
	file   *file
	rows   *vector.Batch
	memory memory.Reservation
}

func newSorter(f *file) *sorter {
	s := f.target.sink
	return &sorter{file: f, rows: vector.NewBatch(s.shape.stored...), memory: s.tx.View().Warehouse.Memory.Reserve()}
}

func (s *sorter) add(batch *vector.Batch) error {
	s.rows.Append(batch, nil)
	if size := s.rows.Size(); size <= s.file.target.sink.limits.backlog && s.memory.Resize(size) {
		return nil
	}
	return s.end()
}

func (s *sorter) end() error {
	sink := s.file.target.sink
	order := slices.Clone(vector.Sequence(s.rows.Len))
	slices.SortFunc(order, func(a, b uint32) int {
		for _, key := range sink.shape.order {
			column := s.rows.Columns[key.column]
			if c := vector.Compare(column, int(a), column, int(b)); c != 0 && key.descending {
				return -c
			} else if c != 0 {
				return c
			}
		}
		return 0
	})
	if err := writeRows(sink.ctx, s.rows, order, s.file.write); err != nil {
		return err
	}
	s.rows = vector.NewBatch(sink.shape.stored...)
	s.memory.Release()
	return s.file.end()
}
