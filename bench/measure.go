package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"syscall"
	"time"
)

// suite is workloads on one generator's tables.
type suite struct {
	name, generator string
	peer            string // DuckDB if empty
	workloads       []workload
	mean            bool // print the geometric mean of the ratios
}

// workload prepares what the two engines are to do.
type workload struct {
	name    string
	prepare func(e *engines) (ours, theirs task, err error)
}

// task is one engine's side of a workload.
type task struct {
	// check does the work once, and returns what is compared with the other engine's.
	check func() (table, error)
	timed func() error
	// reset, if not nil, undoes timed. It runs before that, and is not timed.
	reset func() error
	// operations is how many lookups or rows timed handles, if its time is shown for one.
	operations int
	explain    func() (table, error)
}

func (t task) restart() error {
	if t.reset == nil {
		return nil
	}
	return t.reset()
}

// query is the task of reading all rows of a query.
func query(db *sql.DB, text string) task {
	return task{
		check:   func() (table, error) { return fetch(db, text) },
		timed:   func() error { return drain(db, text) },
		explain: func() (table, error) { return fetch(db, "EXPLAIN ANALYZE "+text) },
	}
}

func drain(db *sql.DB, query string) error {
	rows, err := db.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	targets := make([]any, len(columns))
	for i := range targets {
		targets[i] = new(any)
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
	}
	return cmp.Or(err, rows.Err())
}

type timing struct {
	wall, cpu time.Duration
	peak      string
}

var untimed = timing{math.MaxInt64, math.MaxInt64, "-"}

// cpuTime includes that of the programs that have been run.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only on bad arguments
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// improve runs the task once more, and keeps the best times.
func (best *timing) improve(t task) error {
	if err := t.restart(); err != nil {
		return err
	}
	start, startCPU := time.Now(), cpuTime()
	err := t.timed()
	each := time.Duration(max(1, t.operations))
	best.wall, best.cpu = min(best.wall, time.Since(start)/each), min(best.cpu, (cpuTime()-startCPU)/each)
	return err
}

func (w workload) measure(s settings, e *engines, oursOnly bool) (ours, theirs timing, err error) {
	ourTask, theirTask, err := w.prepare(e)
	if err != nil {
		return ours, theirs, err
	}
	if s.explain && ourTask.explain != nil {
		lines, _ := ourTask.explain() // the check reports any error
		for _, line := range lines {
			fmt.Println(line[0].text)
		}
	}
	if !oursOnly {
		ourRows, err := ourTask.check()
		theirRows, theirErr := theirTask.check()
		if err = cmp.Or(err, theirErr, difference(ourRows, theirRows)); err != nil {
			return ours, theirs, err
		}
	}
	ours, theirs = untimed, untimed
	if s.peak && !oursOnly {
		if err := ourTask.restart(); err != nil {
			return ours, theirs, err
		}
		if ours.peak, err = peakOf(ourTask.timed); err == nil {
			theirs.peak, err = peakOf(theirTask.timed)
		}
	}
	for run := 0; err == nil && run < max(1, s.runs); run++ {
		if err = ours.improve(ourTask); err == nil && !oursOnly {
			err = theirs.improve(theirTask)
		}
	}
	if oursOnly {
		theirs = ours
	}
	return ours, theirs, err
}

// brief gives a time to three digits.
func brief(d time.Duration) string {
	return d.Round(time.Duration(math.Pow10(max(0, int(math.Log10(float64(max(d, 1))))-2)))).String()
}
