//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql/driver"
	"fmt"
	"hash/crc32"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/hivedriver/hive"
)

// DuckDB's driver has Arrow output only under the build tag duckdb_arrow.
func init() {
	suites = append(suites, suite{name: "arrow", generator: "dbgen", workloads: []workload{
		asArrow("numbers", "SELECT l_orderkey, l_partkey, l_extendedprice, l_shipdate FROM lineitem"),
		asArrow("text", "SELECT l_shipmode, l_shipinstruct, l_comment FROM lineitem"),
		asArrow("all-columns", "SELECT * FROM lineitem"),
		asArrow("join", "SELECT o_orderkey, o_totalprice, c_name FROM orders JOIN customer ON o_custkey = c_custkey WHERE o_orderstatus = 'F'"),
	}})
}

// asArrow takes a query's record batches from each engine, and drops them.
func asArrow(name, text string) workload {
	ctx := context.Background()
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		ours = arrowTask(func(each func(arrow.RecordBatch)) error {
			reader, err := hive.QueryArrow(ctx, e.ours, text)
			if err != nil {
				return err
			}
			return readRecords(reader, each)
		})
		theirs = arrowTask(func(each func(arrow.RecordBatch)) error {
			conn, err := e.duck.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			return conn.Raw(func(raw any) error {
				querier, err := duckdb.NewArrowFromConn(raw.(driver.Conn))
				if err != nil {
					return err
				}
				reader, err := querier.QueryContext(ctx, text)
				if err != nil {
					return err
				}
				return readRecords(reader, each)
			})
		})
		return ours, theirs, nil
	}}
}

func readRecords(reader array.RecordReader, each func(arrow.RecordBatch)) error {
	defer reader.Release()
	for reader.Next() {
		each(reader.RecordBatch())
	}
	return reader.Err()
}

// arrowTask compares the types of the columns, and a sum over the rows that does not depend on their order.
func arrowTask(read func(each func(arrow.RecordBatch)) error) task {
	return task{
		timed: func() error { return read(func(arrow.RecordBatch) {}) },
		check: func() (table, error) {
			var columns []arrow.DataType
			var sum uint64
			err := read(func(record arrow.RecordBatch) {
				hashes := make([]uint32, record.NumRows())
				columns = columns[:0]
				for _, column := range record.Columns() {
					columns = append(columns, column.DataType())
					for i := range hashes {
						hashes[i] = crc32.Update(hashes[i], crc32.IEEETable, valueBytes(column, i))
					}
				}
				for _, hash := range hashes {
					sum += uint64(hash)
				}
			})
			return table{{{text: fmt.Sprint(columns, sum)}}}, err
		},
	}
}

// valueBytes returns the memory of a string or a value of fixed width, or nil for NULL.
func valueBytes(column arrow.Array, i int) []byte {
	if column.IsNull(i) {
		return nil
	}
	if texts, ok := column.(*array.String); ok {
		return []byte(texts.Value(i))
	}
	width := column.DataType().(arrow.FixedWidthDataType).Bytes()
	return column.Data().Buffers()[1].Bytes()[(column.Data().Offset()+i)*width:][:width]
}
