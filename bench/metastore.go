package main

import (
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// The table has a partition for each of 100 shops on each of 200 days.
const days, shops = 200, 100

// runOnMetastore times queries of one partition among 20,000. DuckDB has no metastore to compare with.
func runOnMetastore(s settings) error {
	if s.dsn == "" {
		return nil
	}
	db, err := sql.Open("hive", s.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, w := range []struct{ name, condition string }{
		{"metastore/one-of-20000", "day = '2024-03-01' AND shop = 42"},
		{"metastore/by-expression", "month(day) = 3 AND dayofmonth(day) = 1 AND shop = 42"}, // which needs every name
	} {
		if !s.only.MatchString(w.name) {
			continue
		}
		if err := makePartitions(db); err != nil {
			return err
		}
		point := query(db, "SELECT amount FROM hive_bench.sales WHERE "+w.condition)
		if rows, err := point.check(); err != nil || len(rows) != 1 || rows[0][0].number != 7 {
			return fmt.Errorf("%s gave %v: %w", w.name, rows, err)
		}
		best := untimed
		for range max(1, s.runs) {
			if err := best.improve(point); err != nil {
				return err
			}
		}
		fmt.Printf(lineFormat, w.name, brief(best.wall), "-", "-", brief(best.cpu), "-", "-", "-")
	}
	return nil
}

// makePartitions adds what an earlier run has not. All of them take the metastore some minutes.
func makePartitions(db *sql.DB) error {
	err := execute(db, "CREATE DATABASE IF NOT EXISTS hive_bench",
		"CREATE TABLE IF NOT EXISTS hive_bench.sales (amount INT) PARTITIONED BY (day STRING, shop INT)")
	if err != nil {
		return err
	}
	existing, err := fetch(db, "SHOW PARTITIONS hive_bench.sales")
	for day := len(existing) / shops; err == nil && day < days; day++ {
		var partitions strings.Builder
		for shop := range shops {
			fmt.Fprintf(&partitions, " PARTITION (day = '%s', shop = %d)", time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), shop)
		}
		err = execute(db, "ALTER TABLE hive_bench.sales ADD IF NOT EXISTS"+partitions.String())
	}
	if err != nil {
		return err
	}
	return execute(db, "INSERT OVERWRITE hive_bench.sales PARTITION (day = '2024-03-01', shop = 42) VALUES (7)")
}
