package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

const lineFormat = "%-32s %10s %10s %7s %10s %10s %10s %10s\n"

// run prints a line for each chosen workload. It returns their ratios, or the suite's mean and worst.
func (u suite) run(s settings, oursOnly bool) (bars []bar, failures int, err error) {
	chosen := slices.DeleteFunc(slices.Clone(u.workloads), func(w workload) bool { return !s.only.MatchString(u.name + "/" + w.name) })
	if len(chosen) == 0 {
		return nil, 0, nil
	}
	e, err := open(s, u.generator)
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	fmt.Printf("\n"+lineFormat, "workload", "hive", cmp.Or(u.peer, "DuckDB"), "ratio", "hive CPU", "peer CPU", "hive peak", "peer peak")
	var wallLogs, cpuLogs float64
	var total time.Duration
	for _, w := range chosen {
		name := u.name + "/" + w.name
		ours, theirs, err := w.measure(s, e, oursOnly)
		if err != nil {
			failures++
			fmt.Printf("%-32s FAILED: %.400s\n", name, err)
			continue
		}
		ratio := float64(theirs.wall) / float64(ours.wall)
		wallLogs, cpuLogs = wallLogs+math.Log(ratio), cpuLogs+math.Log(float64(theirs.cpu)/float64(ours.cpu))
		bars, total = append(bars, bar{name, ratio}), total+ours.wall
		fmt.Printf(lineFormat, name, brief(ours.wall), brief(theirs.wall), fmt.Sprintf("%.2f", ratio), brief(ours.cpu), brief(theirs.cpu), ours.peak, theirs.peak)
	}
	if n := float64(len(bars)); u.mean && n > 1 {
		mean, worst := math.Exp(wallLogs/n), slices.MinFunc(bars, func(a, b bar) int { return cmp.Compare(a.ratio, b.ratio) })
		fmt.Printf("%s: the geometric mean of %g ratios is %.2f (by CPU time, %.2f); the driver took %s in all\n", u.name, n, mean, math.Exp(cpuLogs/n), brief(total))
		bars = []bar{{u.name + ", geometric mean", mean}, {worst.name + ", the worst", worst.ratio}}
	}
	return bars, failures, nil
}
