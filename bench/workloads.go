package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"time"
)

var suites = []suite{
	{name: "query", generator: "dbgen", workloads: []workload{
		{"rows.Scan", func(e *engines) (ours, theirs task, err error) { return deliver(e.ours), deliver(e.duck), nil }},
		sameQuery("selective-filter", "SELECT l_orderkey, l_comment FROM lineitem WHERE l_partkey = 4242"),
		sameQuery("like", "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%carefully%deposits%'"),
		sameQuery("million-groups", "SELECT count(*), max(total) FROM (SELECT l_orderkey, sum(l_quantity) AS total FROM lineitem GROUP BY l_orderkey) t"),
		sameQuery("million-text-groups", "SELECT count(*), max(n) FROM (SELECT o_comment, count(*) AS n FROM orders GROUP BY o_comment) t"),
		sameQuery("count-distinct", "SELECT l_shipmode, count(DISTINCT l_partkey) FROM lineitem GROUP BY l_shipmode"),
		sameQuery("top-n", "SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 100"),
		sameQuery("dimension-join", "SELECT p_brand, sum(l_extendedprice) FROM lineitem JOIN part ON l_partkey = p_partkey GROUP BY p_brand"),
		sameQuery("window-rank", "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY l_suppkey ORDER BY l_extendedprice) AS r FROM lineitem) t"),
		sameQuery("window-sliding-sum", "SELECT sum(s) FROM (SELECT sum(o_totalprice) OVER (PARTITION BY o_custkey ORDER BY o_orderkey ROWS 3 PRECEDING) AS s FROM orders) t"),
		sameQuery("full-sort", "SELECT l_shipdate, l_extendedprice, l_orderkey FROM lineitem ORDER BY l_shipdate, l_extendedprice, l_orderkey OFFSET 6000000"),
		sameQuery("full-sort-text", "SELECT o_comment, o_orderkey FROM orders ORDER BY o_comment, o_orderkey OFFSET 1499000"),
	}},
	{name: "partitions", generator: "dbgen", workloads: []workload{
		onPartitions("one-of-thousands", "SELECT count(*), sum(o_totalprice) FROM daily WHERE o_orderdate = DATE '1995-06-17'"),
		onPartitions("limit-10", "SELECT count(o_comment) FROM (SELECT * FROM daily LIMIT 10) t"),
		onPartitions("all-small-files", "SELECT o_orderpriority, sum(o_totalprice) FROM daily GROUP BY o_orderpriority"),
	}},
	{name: "function", generator: "dbgen", workloads: functionWorkloads, mean: true},
	{name: "cores", peer: "one core", generator: "dbgen", workloads: coreWorkloads},
	{name: "format", generator: "dbgen", workloads: formatWorkloads},
	{name: "lookup", generator: "dbgen", workloads: lookupWorkloads},
	{name: "lookup-overhead", peer: "idle", generator: "dbgen", workloads: lookupOverheadWorkloads},
	{name: "lookup-cores", peer: "one core", generator: "dbgen", workloads: lookupScalingWorkloads},
	{name: "insert", generator: "dbgen", workloads: insertWorkloads},
	{name: "library", peer: "by hand", generator: "dbgen", workloads: libraryWorkloads},
	{name: "stream", peer: "batch", generator: "dbgen", workloads: streamingWorkloads},
	{name: "cli", generator: "dbgen", workloads: commandWorkloads},
	{name: "change", generator: "dbgen", workloads: changeWorkloads},
	{name: "tpch", generator: "dbgen", workloads: standardQueries("tpch_queries", 22, besideDuckDB), mean: true},
	{name: "tpcds", generator: "dsdgen", workloads: standardQueries("tpcds_queries", 99, besideDuckDB), mean: true},
}

func sameQuery(name, text string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) { return query(e.ours, text), query(e.duck, text), nil }}
}

// deliver reads all of lineitem's rows of five columns into Go variables.
func deliver(db *sql.DB) task {
	read := func() (table, error) {
		rows, err := db.Query("SELECT l_orderkey, l_partkey, CAST(l_extendedprice AS DOUBLE), l_shipdate, l_shipmode FROM lineitem")
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		var order, part, checksum int64
		var price float64
		var shipped time.Time
		var mode string
		for err == nil && rows.Next() {
			err = rows.Scan(&order, &part, &price, &shipped, &mode)
			checksum += order ^ part ^ int64(price) ^ shipped.Unix() ^ int64(len(mode))
		}
		return table{{{text: fmt.Sprint(checksum)}}}, cmp.Or(err, rows.Err())
	}
	return checked(read, 0)
}

// checked is the task that does the same whether it is compared or timed.
func checked(work func() (table, error), operations int) task {
	return task{check: work, operations: operations, timed: func() error { _, err := work(); return err }}
}

// onPartitions runs a query on orders, partitioned by its 2,406 days.
func onPartitions(name, text string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		folder := filepath.Clean(e.data) + "-daily"
		err = once(folder, func(dir string) error {
			return execute(e.duck, "COPY (FROM orders ORDER BY o_orderdate) TO "+quote(dir)+" (FORMAT parquet, PARTITION_BY o_orderdate)")
		})
		columns, columnsErr := e.columns("SELECT * EXCLUDE o_orderdate FROM orders")
		err = cmp.Or(err, columnsErr,
			execute(e.duck, "CREATE OR REPLACE VIEW daily AS FROM read_parquet("+quote(folder+"/*/*.parquet")+", hive_partitioning = true)"),
			execute(e.ours, "CREATE EXTERNAL TABLE IF NOT EXISTS daily ("+columns+") PARTITIONED BY (o_orderdate DATE) STORED AS PARQUET LOCATION "+quote(folder),
				"MSCK REPAIR TABLE daily"))
		return query(e.ours, text), query(e.duck, text), err
	}}
}
