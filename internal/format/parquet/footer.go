package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/format/fetch"
)

const (
	trailerSize   = 8 // the footer's length, and the magic
	maxFooterSize = 256 << 20
	maxGroupRows  = 1 << 40
)

// footer is what readers need of a file's metadata. It is shared, and never changed.
type footer struct {
	root   *node
	groups []rowGroup
	clock  writerClock
	size   int64
}

type rowGroup struct {
	rows   int64
	middle int64 // the offset that decides which byte range owns the group
	chunks []chunk
}

// chunk is one leaf's part of a row group.
type chunk struct {
	fetch.Range
	entries                  int64 // values, NULLs and empty lists
	uncompressed             int64
	distinct                 int64 // 0 if unknown
	bounds                   bounds
	columnIndex, offsetIndex fetch.Range // empty if there is no page index to trust
	bloomOffset              int64
	codec                    spec.CompressionCodec
	allDictionary            bool // every value is in the dictionary
	encrypted                bool
}

// bounds is the statistics of a chunk or a page, with plain values that are known to be in their type's order.
type bounds struct {
	min, max                 string
	known                    bool
	noNulls, noValues, noNaN bool
}

func (f *footer) Size() int64 { return f.size }

func loadFooter(ctx context.Context, in format.Input) (*footer, error) {
	metadata, err := in.Metadata.Load("parquet footer", func() (format.Metadata, error) {
		data, err := readFooter(ctx, in)
		if err != nil {
			return nil, err
		}
		return parseFooter(data, in.Info.Size)
	})
	if err != nil {
		return nil, err
	}
	return metadata.(*footer), nil
}

func readFooter(ctx context.Context, in format.Input) ([]byte, error) {
	tail, err := fetch.Tail(ctx, in)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasSuffix(tail, []byte("PARE")):
		return nil, unsupported("encrypted Parquet files are not supported")
	case len(tail) < len(magic)+trailerSize || !bytes.HasSuffix(tail, []byte(magic)):
		return nil, hiveerr.New(hiveerr.Corrupt, "not a Parquet file, or a truncated one: it does not end in %s", magic)
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:]))
	if size > in.Info.Size-int64(len(magic))-trailerSize {
		return nil, corrupt("the footer is said to have %d bytes, which is more than the file", size)
	}
	if size > maxFooterSize {
		return nil, hiveerr.New(hiveerr.Limit, "the Parquet footer has %d MB, and the limit is %d MB", size>>20, maxFooterSize>>20)
	}
	if tail, err = fetch.ExtendTail(ctx, in, tail, size+trailerSize); err != nil {
		return nil, err
	}
	return bytes.Clone(tail[:size]), nil // the footer's strings keep this in memory
}

func parseFooter(data []byte, fileSize int64) (*footer, error) {
	var metadata fileMetadata
	if _, err := new(thriftDecoder).decode(data, &metadata); err != nil {
		return nil, corrupt("the footer cannot be read: %v", err)
	}
	root, leaves, err := parseSchema(metadata.Schema)
	if err != nil {
		return nil, err
	}
	f := &footer{root: root, clock: clockOf(&metadata), groups: make([]rowGroup, 0, len(metadata.RowGroups))}
	f.size = int64(len(data) + len(metadata.Schema)*int(unsafe.Sizeof(node{})+48) + int(unsafe.Sizeof(*f)))
	writer := quirksOf(metadata.CreatedBy)
	for _, group := range metadata.RowGroups {
		if group.Rows < 0 || group.Rows > maxGroupRows || len(group.Chunks) != len(leaves) {
			return nil, corrupt("a row group has %d rows and %d of the schema's %d columns", group.Rows, len(group.Chunks), len(leaves))
		}
		if group.Rows == 0 {
			continue
		}
		chunks, start, size := make([]chunk, len(leaves)), fileSize, int64(0)
		for i, leaf := range leaves {
			typeOrder := i < len(metadata.ColumnOrders) && metadata.ColumnOrders[i].Value != nil
			if chunks[i], err = writer.parseChunk(&group.Chunks[i], leaf, group.Rows, typeOrder, fileSize); err != nil {
				return nil, inColumn(err, leaf.name)
			}
			start, size = min(start, chunks[i].Offset), size+chunks[i].Length
		}
		f.groups = append(f.groups, rowGroup{rows: group.Rows, middle: min(start+size/2, fileSize-1), chunks: chunks})
		f.size += int64(unsafe.Sizeof(rowGroup{})) + int64(len(chunks))*int64(unsafe.Sizeof(chunk{}))
	}
	return f, nil
}

// quirks are the known ways of the program that wrote a file.
type quirks struct {
	badByteBounds bool // PARQUET-251: the bounds of byte arrays were overwritten
	orderedInt96  bool // the bounds of INT96 values, whose order is otherwise undefined, are in order of time
	shortChunks   bool // PARQUET-816: a chunk's size leaves out its dictionary's header
}

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)\.(\d+)`)

// versionIn returns the first version number in text, or zeros.
func versionIn(text string) []int {
	version := make([]int, 3)
	if match := versionPattern.FindStringSubmatch(text); match != nil {
		for i, part := range match[1:] {
			version[i], _ = strconv.Atoi(part)
		}
	}
	return version
}

func quirksOf(createdBy string) quirks {
	if !strings.HasPrefix(createdBy, "parquet-mr") {
		return quirks{badByteBounds: createdBy == "", orderedInt96: strings.HasPrefix(createdBy, application+" ")}
	}
	version := versionIn(createdBy)
	return quirks{
		badByteBounds: slices.Compare(version, []int{1, 8, 0}) < 0,
		shortChunks:   slices.Compare(version, []int{1, 2, 9}) < 0,
	}
}

func (q quirks) parseChunk(metadata *chunkMetadata, leaf *node, rows int64, typeOrder bool, fileSize int64) (chunk, error) {
	column := &metadata.Column
	switch {
	case metadata.FilePath != "":
		return chunk{}, unsupported("the Parquet file keeps its data in another file, %s", metadata.FilePath)
	case metadata.Encryption.Valid:
		return chunk{encrypted: true}, nil
	case column.Type != leaf.physical:
		return chunk{}, corrupt("a chunk has type %v, but the schema says %v", column.Type, leaf.physical)
	case column.Entries < rows || leaf.repetition == 0 && column.Entries != rows:
		return chunk{}, corrupt("a chunk has %d values for %d rows", column.Entries, rows)
	}
	typeOrder = typeOrder && (leaf.physical != spec.Int96 || q.orderedInt96)
	c := chunk{
		Range:         fetch.Range{Offset: column.DataOffset, Length: column.CompressedSize},
		entries:       column.Entries,
		uncompressed:  max(column.UncompressedSize, 0),
		distinct:      min(max(column.Statistics.Distinct, 0), rows),
		bounds:        q.parseBounds(column, leaf, typeOrder),
		bloomOffset:   column.BloomOffset,
		codec:         column.Codec,
		allDictionary: isAllDictionary(column),
	}
	if column.DictionaryOffset > 0 && column.DictionaryOffset < c.Offset {
		c.Offset = column.DictionaryOffset
	}
	if err := c.Check(fileSize); err != nil {
		return chunk{}, err
	}
	if q.shortChunks {
		c.Length = min(c.Length+100, fileSize-c.Offset)
	}
	if typeOrder && metadata.ColumnIndexLength > 0 && metadata.OffsetIndexLength > 0 {
		c.columnIndex = fetch.Range{Offset: metadata.ColumnIndexOffset, Length: int64(metadata.ColumnIndexLength)}
		c.offsetIndex = fetch.Range{Offset: metadata.OffsetIndexOffset, Length: int64(metadata.OffsetIndexLength)}
	}
	return c, nil
}

func (q quirks) parseBounds(column *columnMetadata, leaf *node, typeOrder bool) bounds {
	stats := &column.Statistics
	b := bounds{
		noNulls: leaf.definition == 0 || stats.Nulls.Valid && stats.Nulls.V == 0,
		noNaN:   stats.NaNs.Valid && stats.NaNs.V == 0,
	}
	b.noValues = !b.noNulls && stats.Nulls.V == column.Entries
	isBytes := leaf.physical == spec.ByteArray || leaf.physical == spec.FixedLenByteArray
	integer, _ := leaf.logical.(*spec.IntType)
	signedOrder := !isBytes && leaf.physical != spec.Int96 && (integer == nil || integer.IsSigned)
	switch {
	case isBytes && q.badByteBounds, leaf.physical == spec.Int96 && !typeOrder:
	case stats.Min.Valid && stats.Max.Valid && (typeOrder || signedOrder):
		b.min, b.max, b.known = stats.Min.V, stats.Max.V, true
	case stats.SignedMin.Valid && stats.SignedMax.Valid && (signedOrder || stats.SignedMin == stats.SignedMax):
		b.min, b.max, b.known = stats.SignedMin.V, stats.SignedMax.V, true
	}
	return b
}

func isDictionary(encoding spec.Encoding) bool {
	return encoding == spec.PlainDictionary || encoding == spec.RLEDictionary
}

func isAllDictionary(column *columnMetadata) bool {
	if !slices.ContainsFunc(column.Encodings, isDictionary) {
		return false
	}
	if len(column.PageEncodings) > 0 {
		return !slices.ContainsFunc(column.PageEncodings, func(pages spec.PageEncodingStats) bool {
			return pages.PageType != spec.DictionaryPage && !isDictionary(pages.Encoding)
		})
	}
	return !slices.ContainsFunc(column.Encodings, func(encoding spec.Encoding) bool {
		return !isDictionary(encoding) && encoding != spec.RLE && encoding != spec.BitPacked
	})
}
