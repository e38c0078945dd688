package scan

import (
	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/internal/format/avro"
	"github.com/hivedriver/hive/internal/format/orc"
	"github.com/hivedriver/hive/internal/format/parquet"
	"github.com/hivedriver/hive/internal/format/text"
)

// This file ties the built-in formats to their class names.
func init() {
	registerNamed("parquet", parquet.New)
	registerNamed("orc", orc.New)
	textFile, _ := format.Named("textfile")
	for _, serDe := range text.SerDes() {
		format.Register(textFile.InputFormat, serDe, text.New)
	}
	registerNamed("avro", avro.New)
}

// registerNamed registers the format that STORED AS name stands for.
func registerNamed(name string, factory format.Factory) {
	classes, _ := format.Named(name)
	format.Register(classes.InputFormat, classes.SerDe, factory)
}
