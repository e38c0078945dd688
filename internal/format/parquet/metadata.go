package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// These are the structs of parquet.thrift whose forms in package spec do not serve: those cannot tell
// a missing count or checksum from zero, and decode much that no reader needs.

type fileMetadata struct {
	Version      int32                            `thrift:"1,required"`
	Schema       thrift.Slice[spec.SchemaElement] `thrift:"2,required"`
	Rows         int64                            `thrift:"3,required"`
	RowGroups    thrift.Slice[rowGroupMetadata]   `thrift:"4,required"`
	Properties   thrift.Slice[property]           `thrift:"5,optional"`
	CreatedBy    string                           `thrift:"6,optional"`
	ColumnOrders thrift.Slice[spec.ColumnOrder]   `thrift:"7,optional"`
}

type property struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional,writezero"`
}

type rowGroupMetadata struct {
	Chunks           thrift.Slice[chunkMetadata] `thrift:"1,required"`
	UncompressedSize int64                       `thrift:"2,required"`
	Rows             int64                       `thrift:"3,required"`
	Offset           int64                       `thrift:"5,optional"`
	CompressedSize   int64                       `thrift:"6,optional"`
}

type chunkMetadata struct {
	FilePath          string                `thrift:"1,optional"`
	FileOffset        int64                 `thrift:"2,optional,writezero"`
	Column            columnMetadata        `thrift:"3,optional"`
	OffsetIndexOffset int64                 `thrift:"4,optional"`
	OffsetIndexLength int32                 `thrift:"5,optional"`
	ColumnIndexOffset int64                 `thrift:"6,optional"`
	ColumnIndexLength int32                 `thrift:"7,optional"`
	Encryption        thrift.Null[struct{}] `thrift:"8,optional"`
}

type columnMetadata struct {
	Type             spec.Type                            `thrift:"1,required"`
	Encodings        thrift.Slice[spec.Encoding]          `thrift:"2,required"`
	Path             thrift.Slice[string]                 `thrift:"3,required"`
	Codec            spec.CompressionCodec                `thrift:"4,required"`
	Entries          int64                                `thrift:"5,required"`
	UncompressedSize int64                                `thrift:"6,required"`
	CompressedSize   int64                                `thrift:"7,required"`
	DataOffset       int64                                `thrift:"9,required"`
	DictionaryOffset int64                                `thrift:"11,optional"`
	Statistics       statistics                           `thrift:"12,optional"`
	PageEncodings    thrift.Slice[spec.PageEncodingStats] `thrift:"13,optional"`
	BloomOffset      int64                                `thrift:"14,optional"`
}

type statistics struct {
	SignedMax thrift.Null[string] `thrift:"1,optional"`
	SignedMin thrift.Null[string] `thrift:"2,optional"`
	Nulls     thrift.Null[int64]  `thrift:"3,optional"`
	Distinct  int64               `thrift:"4,optional"`
	Max       thrift.Null[string] `thrift:"5,optional"`
	Min       thrift.Null[string] `thrift:"6,optional"`
	NaNs      thrift.Null[int64]  `thrift:"9,optional"`
}

type columnIndex struct {
	NullPages thrift.Slice[bool]   `thrift:"1,required"`
	Mins      thrift.Slice[string] `thrift:"2,required"`
	Maxes     thrift.Slice[string] `thrift:"3,required"`
	Order     spec.BoundaryOrder   `thrift:"4,required"`
	Nulls     thrift.Slice[int64]  `thrift:"5,optional"`
}

type pageHeader struct {
	Type             spec.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                  `thrift:"2,required"`
	CompressedSize   int32                                  `thrift:"3,required"`
	Checksum         thrift.Null[int32]                     `thrift:"4,optional"`
	V1               thrift.Null[pageHeaderV1]              `thrift:"5,optional"`
	Dictionary       thrift.Null[spec.DictionaryPageHeader] `thrift:"7,optional"`
	V2               thrift.Null[pageHeaderV2]              `thrift:"8,optional"`
}

type pageHeaderV1 struct {
	Entries            int32         `thrift:"1,required"`
	Encoding           spec.Encoding `thrift:"2,required"`
	DefinitionEncoding spec.Encoding `thrift:"3,required"`
	RepetitionEncoding spec.Encoding `thrift:"4,required"`
}

type pageHeaderV2 struct {
	Entries        int32             `thrift:"1,required"`
	Encoding       spec.Encoding     `thrift:"4,required"`
	DefinitionSize int32             `thrift:"5,required"`
	RepetitionSize int32             `thrift:"6,required"`
	IsCompressed   thrift.Null[bool] `thrift:"7,optional"`
}
