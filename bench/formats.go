package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// formatQuery reads a column of each kind: an integer, decimals, a date, text with few values and text with many.
const formatQuery = "SELECT l_shipmode, count(*), max(l_partkey), sum(l_extendedprice * l_discount), max(l_shipdate), sum(length(l_comment)) FROM %s GROUP BY l_shipmode"

// DuckDB reads only Parquet and text of these, so it reads its own Parquet where the driver reads another format.
var formatWorkloads = []workload{
	sameQuery("parquet", fmt.Sprintf(formatQuery, "lineitem")),
	{"delimited-text", delimitedText},
	converted("parquet-ours", "STORED AS PARQUET"),
	converted("orc", "STORED AS ORC"),
	converted("orc-snappy", "STORED AS ORC TBLPROPERTIES ('orc.compress' = 'SNAPPY')"),
	converted("parquet-zstd", "STORED AS PARQUET TBLPROPERTIES ('parquet.compression' = 'ZSTD')"),
	converted("parquet-gzip", "STORED AS PARQUET TBLPROPERTIES ('parquet.compression' = 'GZIP')"),
	converted("avro", "STORED AS AVRO"),
	converted("json", "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe' STORED AS TEXTFILE"),
	converted("opencsv", "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' STORED AS TEXTFILE"),
}

func delimitedText(e *engines) (ours, theirs task, err error) {
	folder := filepath.Clean(e.data) + "-text"
	err = once(folder, func(dir string) error {
		return execute(e.duck, "COPY lineitem TO "+quote(dir+"/data.txt")+" (FORMAT csv, DELIMITER '|', HEADER false, QUOTE '')")
	})
	columns, columnsErr := e.columns("FROM lineitem")
	var typed []string
	for column := range strings.SplitSeq(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		typed = append(typed, fmt.Sprintf("'%s': '%s'", name, kind))
	}
	csv := fmt.Sprintf("read_csv(%s, delim = '|', header = false, quote = '', auto_detect = false, columns = {%s})", quote(folder+"/data.txt"), strings.Join(typed, ", "))
	err = cmp.Or(err, columnsErr,
		execute(e.ours, "CREATE EXTERNAL TABLE delimited ("+columns+") ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION "+quote(folder)))
	return query(e.ours, fmt.Sprintf(formatQuery, "delimited")), query(e.duck, fmt.Sprintf(formatQuery, csv)), err
}

// converted has the driver write lineitem in a format, and read that.
func converted(name, storage string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		err = execute(e.ours, "DROP TABLE IF EXISTS converted", "CREATE TABLE converted "+storage+" AS SELECT * FROM lineitem")
		// The casts do nothing, except to the strings that are all that OpenCSVSerde has.
		typed := "(SELECT l_shipmode, l_comment, CAST(l_partkey AS BIGINT) AS l_partkey, CAST(l_shipdate AS DATE) AS l_shipdate, " +
			"CAST(l_extendedprice AS DECIMAL(15,2)) AS l_extendedprice, CAST(l_discount AS DECIMAL(15,2)) AS l_discount FROM converted) t"
		return query(e.ours, fmt.Sprintf(formatQuery, typed)), query(e.duck, fmt.Sprintf(formatQuery, "lineitem")), err
	}}
}
