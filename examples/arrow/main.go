// Command arrow moves Arrow record batches in and out of an embedded warehouse in a temporary folder.
// It writes a batch to a partitioned table, and sends a query's result through Arrow's IPC format, as a service would.
package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/write"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	config, err := hive.ParseDSN(dir)
	if err != nil {
		return err
	}
	connector, err := hive.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()

	if _, err := db.ExecContext(ctx, "CREATE TABLE readings (sensor STRING, celsius DOUBLE) PARTITIONED BY (day DATE)"); err != nil {
		return err
	}
	if err := load(ctx, connector); err != nil {
		return err
	}
	var wire bytes.Buffer
	if err := send(ctx, db, &wire); err != nil {
		return err
	}
	return receive(&wire)
}

// load writes a record batch. Its rows go to the partitions of their days.
func load(ctx context.Context, connector *hive.Connector) error {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "sensor", Type: arrow.BinaryTypes.String},
		{Name: "celsius", Type: arrow.PrimitiveTypes.Float64},
		{Name: "day", Type: arrow.FixedWidthTypes.Date32},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"sensor": "attic", "celsius": 12.0, "day": "2024-06-30"},
		{"sensor": "attic", "celsius": 24.5, "day": "2024-07-01"},
		{"sensor": "attic", "celsius": 27.5, "day": "2024-07-02"},
		{"sensor": "cellar", "celsius": 11.5, "day": "2024-07-02"}]`))
	if err != nil {
		return err
	}
	defer record.Release()

	w, err := connector.Warehouse(ctx)
	if err != nil {
		return err
	}
	tx := w.Begin()
	defer tx.Rollback(ctx) //nolint:errcheck // it does nothing after Commit
	sink, err := write.Into(tx, catalog.TableName{Database: "default", Table: "readings"}).Build(ctx)
	if err != nil {
		return err
	}
	defer sink.Abort()
	if err := sink.NewWriter().WriteRecord(ctx, record); err != nil {
		return err
	}
	if _, err := sink.Finish(ctx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// send writes a query's batches as an IPC stream.
func send(ctx context.Context, db *sql.DB, to io.Writer) error {
	reader, err := hive.QueryArrow(ctx, db, "SELECT sensor, avg(celsius) AS mean FROM readings WHERE day >= ? GROUP BY sensor ORDER BY sensor", "2024-07-01")
	if err != nil {
		return err
	}
	defer reader.Release()
	stream := ipc.NewWriter(to, ipc.WithSchema(reader.Schema()))
	for reader.Next() {
		if err := stream.Write(reader.RecordBatch()); err != nil {
			return err
		}
	}
	if err := reader.Err(); err != nil {
		return err
	}
	return stream.Close()
}

// receive is the other end, which knows only Arrow.
func receive(from io.Reader) error {
	reader, err := ipc.NewReader(from)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		for i, column := range reader.RecordBatch().Columns() {
			fmt.Println(reader.Schema().Field(i).Name, column.DataType(), column)
		}
	}
	return reader.Err()
}
