package main

import (
	"database/sql"
	"runtime"
)

var coreWorkloads = []workload{
	onOneCore("scan", "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%carefully%deposits%' AND l_quantity < 30"),
	onOneCore("few-groups", "SELECT l_returnflag, l_linestatus, sum(l_extendedprice * l_discount), count(*) FROM lineitem GROUP BY 1, 2"),
	onOneCore("many-groups", "SELECT count(*), max(total) FROM (SELECT l_orderkey, sum(l_quantity) AS total FROM lineitem GROUP BY l_orderkey) t"),
	onOneCore("text-groups", "SELECT count(*), max(n) FROM (SELECT l_comment, count(*) AS n FROM lineitem GROUP BY l_comment) t"),
	onOneCore("dimension-join", "SELECT p_brand, sum(l_extendedprice) FROM lineitem JOIN part ON l_partkey = p_partkey GROUP BY p_brand"),
	onOneCore("large-join", "SELECT o_orderpriority, sum(l_extendedprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY o_orderpriority"),
}

// onOneCore compares the driver with itself, when it has one worker and Go runs on one core.
func onOneCore(name, text string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		single, err := e.peer("one core", func() (*sql.DB, error) { return sql.Open("hive", e.scratch+"/warehouse?threads=1") })
		theirs = query(single, text)
		theirs.timed = func() error {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			return drain(single, text)
		}
		return query(e.ours, text), theirs, err
	}}
}
