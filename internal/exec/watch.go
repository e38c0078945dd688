package exec

import (
	"cmp"
	"sync"

	"github.com/hivedriver/hive/scan"
	"github.com/hivedriver/hive/trace"
)

// Watch follows the executions of one statement. It is safe for concurrent use, and a nil one follows nothing.
type Watch struct {
	mu      sync.Mutex
	sources []*scan.Source
	rows    int64
	late    int64
	err     error
}

func (w *Watch) follow(source *scan.Source) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sources = append(w.sources, source)
	}
}

func (w *Watch) noteLate(rows int) {
	if w != nil && rows > 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.late += int64(rows)
	}
}

// Note counts rows of the result, and keeps the first error. It returns err.
func (w *Watch) Note(rows int64, err error) error {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.rows, w.err = w.rows+rows, cmp.Or(w.err, err)
	}
	return err
}

// Err returns the first error that was noted.
func (w *Watch) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Counters sums up what has been done so far.
func (w *Watch) Counters() trace.Counters {
	w.mu.Lock()
	defer w.mu.Unlock()
	total := trace.Counters{Rows: w.rows, LateRows: w.late}
	for _, source := range w.sources {
		p := source.Progress()
		total.PartitionsRead += p.PartitionsRead
		total.PartitionsSkipped += p.PartitionsSkipped
		total.FilesRead += p.FilesRead
		total.FilesSkipped += p.FilesSkipped
		total.RowGroupsRead += p.RowGroupsRead
		total.RowGroupsSkipped += p.RowGroupsSkipped
		total.BytesRead += p.BytesRead
		total.BytesSkipped += p.BytesSkipped
		total.BadCells += p.BadCells
	}
	return total
}
