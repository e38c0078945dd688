package exec

import (
	"container/heap"

	"github.com/hivedriver/hive/internal/order"
	"github.com/hivedriver/hive/internal/spill"
	"github.com/hivedriver/hive/vector"
)

// mergeRuns merges the sorted runs; in several passes if a batch of each would not fit in memory.
func (s *sorter) mergeRuns(width int) (stream, error) {
	batchBytes := 2 * vector.BatchSize * s.runs[0].Bytes() / max(1, s.runs[0].Rows())
	ways := max(2, int(s.memory.most()/max(1, batchBytes)))
	s.memory.Resize(int64(min(ways, len(s.runs))) * batchBytes)
	for len(s.runs) > ways {
		run, err := s.writeRun(s.merged(s.runs[:ways], len(s.columns)))
		if err != nil {
			return nil, err
		}
		s.runs = append(s.runs[ways:], run)
	}
	return s.merged(s.runs, width), nil
}

// cursor is the next row of a run.
type cursor struct {
	reader *spill.Reader
	batch  *vector.Batch
	leads  []uint64
	row    int
}

type cursorHeap struct {
	keys    []order.Key
	cursors []*cursor
}

func (h *cursorHeap) Len() int      { return len(h.cursors) }
func (h *cursorHeap) Swap(i, j int) { h.cursors[i], h.cursors[j] = h.cursors[j], h.cursors[i] }
func (h *cursorHeap) Push(any)      {} // the heap only shrinks
func (h *cursorHeap) Pop() any      { h.cursors = h.cursors[:len(h.cursors)-1]; return nil }
func (h *cursorHeap) Less(i, j int) bool {
	a, b := h.cursors[i], h.cursors[j]
	if x, y := a.leads[a.row], b.leads[b.row]; x != y {
		return x < y
	}
	return order.Compare(h.keys, a.batch, a.row, b.batch, b.row) < 0
}

// load moves to the run's next batch, and reports whether it has one.
func (c *cursor) load(first order.Key) (found bool, err error) {
	if c.batch, err = c.reader.Next(); c.batch == nil || err != nil {
		return false, err
	}
	c.row, c.leads = 0, vector.Resize(c.leads, c.batch.Len)
	first.Leads(c.batch.Columns[first.Column], vector.Sequence(c.batch.Len), c.leads)
	return true, nil
}

func (s *sorter) merged(runs []*spill.Run, width int) stream {
	h, out := &cursorHeap{keys: s.keys}, vector.NewBatch(s.columns[:width]...)
	return func() (*vector.Batch, error) {
		for ; len(runs) > 0; runs = runs[1:] {
			c := &cursor{reader: runs[0].NewReader()}
			if found, err := c.load(s.keys[0]); err != nil {
				return nil, err
			} else if found {
				h.cursors = append(h.cursors, c)
			}
		}
		heap.Init(h)
		for out.Reset(); out.Len < vector.BatchSize && h.Len() > 0; out.Len++ {
			c := h.cursors[0]
			for i, column := range out.Columns {
				column.AppendRow(c.batch.Columns[i], c.row)
			}
			if c.row++; c.row == c.batch.Len {
				if found, err := c.load(s.keys[0]); err != nil {
					return nil, err
				} else if !found {
					heap.Pop(h)
					continue
				}
			}
			heap.Fix(h, 0)
		}
		if out.Len == 0 {
			return nil, nil
		}
		return out, nil
	}
}
