package scan

import (
	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/internal/format/orc"
	"github.com/hivedriver/hive/internal/format/parquet"
)

// This file ties the built-in formats to their class names.
func init() {
	registerNamed("parquet", parquet.New)
	registerNamed("orc", orc.New)
}

// registerNamed registers the format that STORED AS name stands for.
func registerNamed(name string, factory format.Factory) {
	classes, _ := format.Named(name)
	format.Register(classes.InputFormat, classes.SerDe, factory)
}
