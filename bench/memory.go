package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const keyCount = 20_000_000

// numbers is a subquery whose column n counts from 0 up to a multiple of 1,000.
func numbers(count int) string {
	return fmt.Sprintf("(SELECT CAST(a AS BIGINT) * 1000 + b AS n FROM (SELECT posexplode(split(space(%d), ' ')) AS (a, x)) thousands "+
		"LATERAL VIEW posexplode(split(space(999), ' ')) units AS b, y) numbers", count/1000-1)
}

// memoryCheck is a statement that must give its answer in a process that stays small.
type memoryCheck struct {
	name            string
	limitMB, mostMB int64
	copies          int // that run at once
	statement, want string
}

// The table has keyCount rows: n counts them, and k is 32 bytes and distinct. The answers follow from that.
var (
	createKeys = memoryCheck{"create", 256, 600, 1, "CREATE TABLE keys AS SELECT n, md5(CAST(n AS STRING)) AS k FROM " + numbers(keyCount), ""}
	sumOfN     = int64(keyCount) * (keyCount - 1) / 2
	line       = func(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }

	memoryChecks = []memoryCheck{
		{"group-by", 256, 600, 1, "SELECT count(*), max(c), sum(s) FROM (SELECT k, count(*) c, sum(n) s FROM keys GROUP BY k) g", line(keyCount, 1, sumOfN)},
		{"join", 256, 600, 1, "SELECT count(*), sum(a.n), max(abs(a.n - b.n)) FROM keys a JOIN keys b ON a.k = b.k", line(keyCount, sumOfN, 0)},
		{"join-on-one-key", 256, 600, 1, "SELECT count(*), count(a.k), count(b.k) FROM keys a FULL JOIN keys b ON a.n div 20000000 = b.n div 20000000 + 1", line(2*keyCount, keyCount, keyCount)},
		{"window-by-key", 256, 600, 1, "SELECT sum(r), sum(s) FROM (SELECT row_number() OVER w r, sum(n) OVER w s FROM keys WINDOW w AS (PARTITION BY k ORDER BY n)) x", line(keyCount, sumOfN)},
		{"window-over-all", 256, 600, 1, "SELECT sum(r - 1), count_if(before < k), max(running), sum(sliding), min(whole) FROM (SELECT k, rank() OVER w r, lag(k) OVER w before, sum(n) OVER w running, " +
			"count(*) OVER (w ROWS 999999 PRECEDING) sliding, count(*) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) whole FROM keys WINDOW w AS (ORDER BY k)) x",
			line(sumOfN, keyCount-1, sumOfN, int64(keyCount)*1e6-999_999*1e6/2, keyCount)},
		{"sort", 256, 600, 1, "SELECT substr(k, 1, 5) FROM (SELECT k, n FROM keys ORDER BY k, n OFFSET 19999999) s", "fffff"},
		{"16-at-once", 256, 600, 16, "SELECT count(*), sum(r) FROM (SELECT rank() OVER (PARTITION BY a.k ORDER BY c) r FROM keys a JOIN " +
			"(SELECT k, count(*) c FROM keys WHERE n < 1000000 GROUP BY k) b ON a.k = b.k WHERE a.n < 1000000) x", "1000000 1000000"},
		{"large-values", 64, 200, 1, "SELECT sum(length(md5(repeat(k, 8192)))) FROM keys WHERE n < 4000", "128000"},
		{"10000-partitions", 128, 300, 1, "CREATE TABLE parted PARTITIONED BY (p) AS SELECT k, n, CAST(n % 10000 AS INT) AS p FROM keys WHERE n < 5000000", ""},
	}
)

// checkLimits runs the checks of memory_limit and of cancelling, in a warehouse of their own.
func checkLimits(s settings, profile string) (err error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	warehouse, err := os.MkdirTemp(s.dir, "scratch-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(warehouse)) }()
	const format = "%-28s %10v %10v %10v %10v %10v\n"
	fmt.Printf(format, "check", "limit, MB", "peak, MB", "at most", "time", "CPU")
	for _, c := range slices.Concat([]memoryCheck{createKeys}, memoryChecks) {
		if c != createKeys && !s.only.MatchString("memory/"+c.name) {
			continue
		}
		// A child's peak includes its parent's, which is still small.
		child, start := exec.Command(os.Args[0], "-child", c.name, "-dir", warehouse, "-options", s.options, "-cpuprofile", profile), time.Now()
		if output, childErr := child.CombinedOutput(); childErr != nil {
			err = errors.Join(err, fmt.Errorf("memory/%s: %w: %s", c.name, childErr, output))
			continue
		}
		usage := child.ProcessState
		peak := usage.SysUsage().(*syscall.Rusage).Maxrss >> 10
		if runtime.GOOS == "darwin" { // which counts bytes
			peak >>= 10
		}
		fmt.Printf(format, "memory/"+c.name, c.limitMB, peak, c.mostMB, brief(time.Since(start)), brief(usage.UserTime()+usage.SystemTime()))
		if peak >= c.mostMB {
			err = errors.Join(err, fmt.Errorf("memory/%s took too much", c.name))
		}
	}
	return errors.Join(err, checkCancels(s, warehouse))
}

// runChild does one check, as all that its process does.
func runChild(s settings, name string) error {
	c := createKeys
	if i := slices.IndexFunc(memoryChecks, func(c memoryCheck) bool { return c.name == name }); i >= 0 {
		c = memoryChecks[i]
	}
	db, err := sql.Open("hive", fmt.Sprintf("%s?memory_limit=%dMB&%s", s.dir, c.limitMB, s.options))
	if err != nil {
		return err
	}
	defer db.Close()
	results := make(chan error)
	for range c.copies {
		go func() { results <- c.run(db) }()
	}
	for range c.copies {
		err = cmp.Or(err, <-results)
	}
	return err
}

func (c memoryCheck) run(db *sql.DB) error {
	if c.want == "" {
		return execute(db, c.statement)
	}
	var values []any
	for range strings.Fields(c.want) {
		values = append(values, new(string))
	}
	if err := db.QueryRow(c.statement).Scan(values...); err != nil {
		return err
	}
	for i, value := range values {
		values[i] = *value.(*string)
	}
	if got := line(values...); got != c.want {
		return fmt.Errorf("got %s, want %s", got, c.want)
	}
	return nil
}
