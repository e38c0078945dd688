// Package scan reads tables: it prunes partitions, cuts files into splits and decodes them in parallel.
package scan

import (
	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/types"
)

// Table is a table that can be read exactly, with its true columns.
type Table struct {
	Definition *catalog.Table
	// Columns holds the stored columns and then the partition keys. They are the definition's,
	// unless the table keeps its schema elsewhere, as Avro and Spark tables do.
	Columns       []types.Field
	PartitionKeys int // how many of Columns, at the end
}

// FileName is the virtual STRING column that holds the path of each row's file.
const FileName = "input__file__name"

// BucketSample picks the rows of TABLESAMPLE(BUCKET x OUT OF y ON columns).
type BucketSample struct {
	Bucket, OutOf int      // Bucket counts from 1
	Columns       []string // the table's bucket columns, if empty
}
