package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

var insertWorkloads = []workload{
	{"prepared-in-transaction", func(e *engines) (ours, theirs task, err error) {
		const create = "CREATE TABLE events (id BIGINT, name STRING, amount DOUBLE, seen TIMESTAMP)"
		return inserts(e.ours, 200_000), inserts(e.duck, 5000), cmp.Or(execute(e.ours, create), execute(e.duck, create))
	}},
	partitionedSelect("partitioned-select", "year(l_shipdate) * 100 + month(l_shipdate)"),
	partitionedSelect("500-partitions", "CAST(l_suppkey % 500 AS INT)"),
}

func inserts(db *sql.DB, count int) task {
	insert := func(count int) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // after a commit it does nothing
		statement, err := tx.Prepare("INSERT INTO events VALUES (?, ?, ?, ?)")
		names := []string{"opened", "paid", "shipped"}
		for i := 0; err == nil && i < count; i++ {
			_, err = statement.Exec(i, names[i%len(names)], float64(i)/4, time.Unix(1_700_000_000+int64(i), 0).UTC())
		}
		if err != nil {
			return err
		}
		return tx.Commit()
	}
	return task{operations: count, timed: func() error { return insert(count) }, check: func() (table, error) {
		if err := insert(1000); err != nil {
			return nil, err
		}
		return fetch(db, "SELECT * FROM events")
	}}
}

// partitionedSelect writes lineitem as Snappy Parquet, with a partition for each value of a key.
func partitionedSelect(name, key string) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		return writePartitions(e, "SELECT *, "+key+" AS shipped FROM lineitem")
	}}
}

func writePartitions(e *engines, rows string) (ours, theirs task, err error) {
	const summary = "SELECT shipped, count(*), sum(l_extendedprice), max(l_comment), min(l_receiptdate) FROM %s GROUP BY shipped"
	columns, err := e.columns("FROM lineitem")
	ourFolder, theirFolder := filepath.Join(e.scratch, "ours"), filepath.Join(e.scratch, "theirs")
	err = cmp.Or(err, execute(e.ours, "DROP TABLE IF EXISTS monthly", "CREATE TABLE monthly ("+columns+") PARTITIONED BY (shipped INT) STORED AS PARQUET LOCATION "+quote(ourFolder)))
	side := func(engine string, db *sql.DB, write, written, folder string) task {
		return task{timed: func() error { return execute(db, write) }, check: func() (table, error) {
			if err := execute(db, write); err != nil {
				return nil, err
			}
			size, err := sizeOf(folder)
			fmt.Printf("  (%s wrote %.1f MB)\n", engine, float64(size)/1e6)
			result, readErr := fetch(e.duck, fmt.Sprintf(summary, written))
			return result, cmp.Or(err, readErr)
		}}
	}
	filesIn := func(folder string) string {
		return "read_parquet(" + quote(folder+"/shipped=*/[!_.]*") + ", hive_partitioning = true)"
	}
	return side("hive", e.ours, "INSERT OVERWRITE TABLE monthly "+rows, filesIn(ourFolder), ourFolder),
		side("DuckDB", e.duck, "COPY ("+rows+") TO "+quote(theirFolder)+" (FORMAT parquet, PARTITION_BY shipped, OVERWRITE)", filesIn(theirFolder), theirFolder), err
}

func sizeOf(folder string) (size int64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
