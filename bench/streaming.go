package main

import (
	"fmt"
	"strings"
)

var streamingWorkloads = []workload{
	catchingUp("filter", "SELECT l_orderkey, l_comment FROM shipments~ WHERE l_partkey < 1000"),
	catchingUp("daily-windows", `SELECT window_start, l_shipmode, count(*), sum(l_extendedprice)
		FROM TABLE(TUMBLE(TABLE shipments~, DESCRIPTOR(shipped), INTERVAL '1' DAY)) WHERE shipped < '1998-01-01' GROUP BY window_start, l_shipmode`),
	catchingUp("lookup-and-windows", `SELECT window_start, p_mfgr, sum(l_extendedprice)
		FROM TABLE(TUMBLE(TABLE shipments~, DESCRIPTOR(shipped), INTERVAL '1' DAY)) s JOIN part FOR SYSTEM_TIME AS OF PROCTIME() p ON l_partkey = p_partkey
		WHERE shipped < '1998-01-01' GROUP BY window_start, p_mfgr`),
}

// catchingUp compares a stream that works off all of lineitem with the batch query, whose number of rows is the stream's limit.
func catchingUp(name, text string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		columns, err := e.columns("FROM lineitem")
		if err == nil {
			err = execute(e.ours, "CREATE EXTERNAL TABLE IF NOT EXISTS shipments ("+columns+", shipped AS CAST(l_shipdate AS TIMESTAMP), "+
				"WATERMARK FOR shipped AS shipped) STORED AS PARQUET LOCATION "+quote(e.data+"/lineitem"))
		}
		if err != nil {
			return ours, theirs, err
		}
		batch := strings.ReplaceAll(text, "~", "")
		rows, err := fetch(e.ours, batch)
		stream := fmt.Sprintf("%s LIMIT %d", strings.ReplaceAll(text, "~", " /*+ OPTIONS('streaming-source.enable'='true') */"), len(rows))
		return query(e.ours, stream), query(e.ours, batch), err
	}}
}
