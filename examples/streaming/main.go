// Command streaming runs a pipeline on an embedded warehouse in a temporary folder. A job follows a table of sales,
// looks up their products and writes hourly totals, and a streaming query prints those as their partitions are committed.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	"golang.org/x/sync/errgroup"

	_ "github.com/hivedriver/hive"
)

const tables = `
	CREATE TABLE products (id INT, name STRING);
	INSERT INTO products VALUES (1, 'anvil'), (2, 'bolt');

	CREATE TABLE sales (product INT, amount DECIMAL(10,2), sold TIMESTAMP, WATERMARK FOR sold AS sold - INTERVAL '5' MINUTE)
	TBLPROPERTIES ('streaming-source.enable' = 'true', 'streaming-source.monitor-interval' = '20 ms');

	CREATE TABLE totals (name STRING, total DECIMAL(20,2)) PARTITIONED BY (hour STRING)
	TBLPROPERTIES ('streaming-source.enable' = 'true', 'streaming-source.monitor-interval' = '20 ms',
		'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 h')`

// Under its name, the job goes on where it stopped whenever it is run again.
const job = `
	INSERT INTO totals /*+ OPTIONS('pipeline.name' = 'hourly totals') */
	SELECT p.name, sum(s.amount), date_format(window_start, 'yyyy-MM-dd HH:mm:ss')
	FROM TABLE(TUMBLE(TABLE sales, DESCRIPTOR(sold), INTERVAL '1' HOUR)) s
	JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON s.product = p.id
	GROUP BY window_start, p.name`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := sql.Open("hive", dir)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(tables); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return sell(ctx, db) })
	group.Go(func() error {
		if _, err := db.ExecContext(ctx, job); !errors.Is(err, context.Canceled) { // it runs until then
			return err
		}
		return nil
	})
	group.Go(func() error {
		err := report(ctx, db)
		if err == nil {
			stop()
		}
		return err
	})
	return group.Wait()
}

func sell(ctx context.Context, db *sql.DB) error {
	for _, sale := range [][]any{
		{1, "89.00", "2024-03-01 10:15:00"},
		{2, "0.25", "2024-03-01 11:02:00"},
		{1, "99.50", "2024-03-01 10:58:00"}, // out of order, but within five minutes
		{2, "0.75", "2024-03-01 11:30:00"},
		{1, "79.00", "2024-03-01 12:10:00"},
	} {
		if _, err := db.ExecContext(ctx, `INSERT INTO sales VALUES (?, ?, ?)`, sale...); err != nil {
			return err
		}
	}
	return nil
}

func report(ctx context.Context, db *sql.DB) error {
	rows, err := db.QueryContext(ctx, `SELECT hour, name, total FROM totals LIMIT 2`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() { // which waits for the next total
		var hour, name, total string
		if err := rows.Scan(&hour, &name, &total); err != nil {
			return err
		}
		fmt.Println(hour, name, total)
	}
	return rows.Err()
}
