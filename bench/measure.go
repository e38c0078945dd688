package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"
)

// suite is workloads on one generator's tables.
type suite struct {
	name, generator string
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
	// operations is how many lookups or rows timed handles, if its time is shown for one.
	operations int
	explain    func() (table, error)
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

type timing struct{ wall, cpu time.Duration }

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// improve runs the task once more, and keeps the best times.
func (best *timing) improve(t task) error {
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
	ours = timing{math.MaxInt64, math.MaxInt64}
	theirs = ours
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

const lineFormat = "%-28s %10s %10s %7s %10s %10s\n"

func printHeading() {
	fmt.Printf(lineFormat, "workload", "hive", "DuckDB", "ratio", "hive CPU", "DuckDB CPU")
}

func (u suite) run(s settings, oursOnly bool) (failures int, err error) {
	chosen := slices.DeleteFunc(slices.Clone(u.workloads), func(w workload) bool { return !s.only.MatchString(u.name + "/" + w.name) })
	if len(chosen) == 0 {
		return 0, nil
	}
	e, err := open(s, u.generator)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	var wallLogs, cpuLogs float64
	for _, w := range chosen {
		name := u.name + "/" + w.name
		ours, theirs, err := w.measure(s, e, oursOnly)
		if err != nil {
			failures++
			fmt.Printf("%-28s FAILED: %.400s\n", name, err)
			continue
		}
		ratio := float64(theirs.wall) / float64(ours.wall)
		wallLogs, cpuLogs = wallLogs+math.Log(ratio), cpuLogs+math.Log(float64(theirs.cpu)/float64(ours.cpu))
		fmt.Printf(lineFormat, name, brief(ours.wall), brief(theirs.wall), fmt.Sprintf("%.2f", ratio), brief(ours.cpu), brief(theirs.cpu))
	}
	if n := float64(len(chosen) - failures); u.mean && n > 1 {
		fmt.Printf("%s: the geometric mean of %g ratios is %.2f (by CPU time, %.2f)\n", u.name, n, math.Exp(wallLogs/n), math.Exp(cpuLogs/n))
	}
	return failures, nil
}

// brief gives a time to three digits.
func brief(d time.Duration) string {
	return d.Round(time.Duration(math.Pow10(max(0, int(math.Log10(float64(max(d, 1))))-2)))).String()
}
