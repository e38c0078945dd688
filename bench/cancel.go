package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

const cancelWithin = 100 * time.Millisecond

// endless holds queries that are cancelled only in their first second.
var endless = []memoryCheck{
	{name: "nested-loop-join", statement: "SELECT count(*) FROM keys a JOIN keys b ON a.n * 2 + b.n * 2 = 1 WHERE b.n < 100000"},
	{name: "backtracking-regexp", statement: "SELECT count_if(concat(repeat('a', 60), k, '!') RLIKE '^(?=a)(a+)+$') FROM keys"},
	{name: "slow-regexp", statement: "SELECT count_if(repeat(k, 300) RLIKE '([0-9a-f]{1,40}[0-9]){20}z') FROM keys"},
	{name: "sort-by-array", statement: "SELECT n FROM keys WHERE n < 2000000 ORDER BY array(k) OFFSET 1999999"},
}

// checkCancels cancels each query at moments spread over its time, both with room for all its rows and while it spills,
// and measures how long the call then takes to return. By then the query's workers have stopped.
func checkCancels(s settings, warehouse string) (err error) {
	const format = "%-36s %10v %10v %10v\n"
	fmt.Printf("\n"+format, "check", "median", "longest", "most CPU")
	for _, limit := range []string{"256MB", "8GB"} {
		db, openErr := sql.Open("hive", warehouse+"?memory_limit="+limit+"&"+s.options)
		if openErr != nil {
			return openErr
		}
		for _, c := range slices.Concat(memoryChecks, endless) {
			name := "cancel/" + c.name + "/" + limit
			if !s.only.MatchString(name) || c.want == "" && c.copies > 0 || c.copies > 1 {
				continue
			}
			delays, cpu, runErr := c.cancelDelays(db, 2*s.runs)
			if err = errors.Join(err, runErr); len(delays) == 0 {
				continue
			}
			fmt.Printf(format, name, brief(delays[len(delays)/2]), brief(slices.Max(delays)), brief(cpu))
			if slices.Max(delays) > cancelWithin {
				err = errors.Join(err, fmt.Errorf("%s took too long", name))
			}
		}
		err = errors.Join(err, db.Close())
	}
	return err
}

func (c memoryCheck) cancelDelays(db *sql.DB, tries int) (delays []time.Duration, mostCPU time.Duration, err error) {
	whole := time.Second
	if start := time.Now(); c.want != "" {
		err = c.run(db)
		whole = time.Since(start)
	}
	for try := 0; try < tries && err == nil; try++ {
		ctx, cancel := context.WithCancel(context.Background())
		ended := make(chan error, 1)
		go func() { _, err := db.ExecContext(ctx, c.statement); ended <- err }()
		time.Sleep(whole * time.Duration(try+1) / time.Duration(tries+1))
		start, startCPU := time.Now(), cpuTime()
		cancel()
		if err = <-ended; errors.Is(err, context.Canceled) {
			delays, mostCPU, err = append(delays, time.Since(start)), max(mostCPU, cpuTime()-startCPU), nil
		}
	}
	slices.Sort(delays)
	return delays, mostCPU, err
}
