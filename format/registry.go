package format

import (
	"strings"
	"sync"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
)

// Classes are the Java class names by which a catalog records a format.
type Classes struct{ InputFormat, OutputFormat, SerDe string }

const (
	hiveIO         = "org.apache.hadoop.hive.ql.io."
	hiveSerDe      = "org.apache.hadoop.hive.serde2."
	textInput      = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput     = hiveIO + "HiveIgnoreKeyTextOutputFormat"
	delimitedSerDe = hiveSerDe + "lazy.LazySimpleSerDe"
)

var named = map[string]Classes{
	"parquet":      {hiveIO + "parquet.MapredParquetInputFormat", hiveIO + "parquet.MapredParquetOutputFormat", hiveIO + "parquet.serde.ParquetHiveSerDe"},
	"orc":          {hiveIO + "orc.OrcInputFormat", hiveIO + "orc.OrcOutputFormat", hiveIO + "orc.OrcSerde"},
	"avro":         {hiveIO + "avro.AvroContainerInputFormat", hiveIO + "avro.AvroContainerOutputFormat", hiveSerDe + "avro.AvroSerDe"},
	"textfile":     {textInput, textOutput, delimitedSerDe},
	"jsonfile":     {textInput, textOutput, hiveSerDe + "JsonSerDe"},
	"sequencefile": {"org.apache.hadoop.mapred.SequenceFileInputFormat", hiveIO + "HiveSequenceFileOutputFormat", delimitedSerDe},
	"rcfile":       {hiveIO + "RCFileInputFormat", hiveIO + "RCFileOutputFormat", hiveSerDe + "columnar.LazyBinaryColumnarSerDe"},
}

var synonyms = strings.NewReplacer("parquetfile", "parquet", "orcfile", "orc", "avrofile", "avro")

// Named returns the classes that STORED AS name stands for. The names, in any letter case, are
// parquet, orc, avro, textfile, jsonfile, sequencefile and rcfile.
func Named(name string) (Classes, bool) {
	classes, known := named[synonyms.Replace(strings.ToLower(name))]
	return classes, known
}

type classPair struct{ inputFormat, serDe string }

var (
	registryLock sync.RWMutex
	registry     = map[classPair]Factory{}
)

// Register makes factory the format of tables and partitions that have this input format and SerDe,
// in place of any earlier one. Importing package scan registers the built-in formats.
func Register(inputFormat, serDe string, factory Factory) {
	registryLock.Lock()
	defer registryLock.Unlock()
	registry[classPair{inputFormat, serDe}] = factory
}

// For returns the factory that is registered for a storage descriptor, or an Unsupported error.
func For(descriptor catalog.StorageDescriptor) (Factory, error) {
	registryLock.RLock()
	defer registryLock.RUnlock()
	if factory := registry[classPair{descriptor.InputFormat, descriptor.SerDe}]; factory != nil {
		return factory, nil
	}
	return nil, hiveerr.New(hiveerr.Unsupported, "input format %q with SerDe %q is not supported", descriptor.InputFormat, descriptor.SerDe)
}
