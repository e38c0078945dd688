package parquet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/hivedriver/hive/internal/format/fetch"
)

// quirks are the known ways of the program that wrote a file.
type quirks struct {
	badByteBounds    bool // PARQUET-251: the bounds of byte arrays were overwritten
	badDecimalBounds bool // PARQUET-1655: decimals in bytes were compared wrongly
	orderedInt96     bool // the bounds of INT96 values, whose order is otherwise undefined, are in order of time
	shortChunks      bool // PARQUET-816: a chunk's size leaves out its dictionary's header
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
	before := func(program string, fixed ...int) bool {
		return strings.HasPrefix(createdBy, program) && slices.Compare(versionIn(createdBy), fixed) < 0
	}
	return quirks{
		badByteBounds:    createdBy == "" || before("parquet-mr", 1, 8, 0),
		badDecimalBounds: before("parquet-cpp", 4, 0, 0),
		orderedInt96:     strings.HasPrefix(createdBy, application+" "),
		shortChunks:      before("parquet-mr", 1, 2, 9),
	}
}

// hasBadBounds reports whether no bounds of the leaf can be trusted, whatever their field.
func (q quirks) hasBadBounds(leaf *node) bool {
	_, isDecimal := leaf.logical.(*spec.DecimalType)
	return leaf.isBytes() && (q.badByteBounds || isDecimal && q.badDecimalBounds) || leaf.physical == spec.Int96 && !q.orderedInt96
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
	c.offsetIndex = fetch.Range{Offset: metadata.OffsetIndexOffset, Length: int64(metadata.OffsetIndexLength)}
	if typeOrder && !q.hasBadBounds(leaf) && c.offsetIndex.Length > 0 {
		c.columnIndex = fetch.Range{Offset: metadata.ColumnIndexOffset, Length: int64(metadata.ColumnIndexLength)}
	}
	return c, nil
}

func (q quirks) parseBounds(column *columnMetadata, leaf *node, typeOrder bool) bounds {
	stats := &column.Statistics
	b := bounds{ // a writer that keeps no statistics may still write a count of 0
		noNulls: leaf.definition == 0 || stats.Nulls.Valid && stats.Nulls.V == 0 && (stats.Min.Valid || stats.SignedMin.Valid),
		noNaN:   stats.NaNs.Valid && stats.NaNs.V == 0,
	}
	b.noValues = !b.noNulls && stats.Nulls.V == column.Entries
	integer, _ := leaf.logical.(*spec.IntType)
	signedOrder := !leaf.isBytes() && (integer == nil || integer.IsSigned)
	switch {
	case q.hasBadBounds(leaf):
	case stats.Min.Valid && stats.Max.Valid && (typeOrder || signedOrder):
		b.min, b.max, b.known = stats.Min.V, stats.Max.V, true
	case stats.SignedMin.Valid && stats.SignedMax.Valid && (signedOrder || stats.SignedMin == stats.SignedMax):
		b.min, b.max, b.known = stats.SignedMin.V, stats.SignedMax.V, true
	}
	return b
}

// plainDictionary is the older name of dictionary encoding, and the one that every reader knows.
const plainDictionary spec.Encoding = 2

func isDictionary(encoding spec.Encoding) bool {
	return encoding == plainDictionary || encoding == spec.RLEDictionary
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
