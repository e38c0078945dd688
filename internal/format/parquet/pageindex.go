package parquet

import (
	"context"
	"strconv"
	"unsafe"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/internal/format/fetch"
)

// pageIndex is the rows and the statistics of each page of a chunk.
type pageIndex struct {
	pages []indexedPage
	size  int64
}

type indexedPage struct {
	rowRange
	bounds
}

func (x *pageIndex) Size() int64 { return x.size }

// keptPages returns the rows of the pages that may match.
func (p *pruner) keptPages(ctx context.Context, c *condition, chunk *chunk, rows int64) (kept []rowRange, err error) {
	name := "parquet page index " + strconv.FormatInt(chunk.Offset, 10)
	index, err := p.in.Metadata.Load(name, func() (format.Metadata, error) { return readPageIndex(ctx, p.in, chunk, rows) })
	if err != nil {
		return nil, inColumn(err, c.leaf.name)
	}
	for _, page := range index.(*pageIndex).pages {
		switch last := len(kept) - 1; {
		case !p.mayMatch(c, page.bounds):
		case last >= 0 && kept[last].end == page.start:
			kept[last].end = page.end
		default:
			kept = append(kept, page.rowRange)
		}
	}
	return kept, nil
}

func readPageIndex(ctx context.Context, in format.Input, chunk *chunk, rows int64) (*pageIndex, error) {
	var stats columnIndex
	var offsets spec.OffsetIndex
	if err := readIndex(ctx, in, chunk.columnIndex, &stats); err != nil {
		return nil, err
	}
	if err := readIndex(ctx, in, chunk.offsetIndex, &offsets); err != nil {
		return nil, err
	}
	n := len(offsets.PageLocations)
	if n == 0 || offsets.PageLocations[0].FirstRowIndex != 0 || len(stats.NullPages) != n || len(stats.Mins) != n || len(stats.Maxes) != n {
		return nil, corrupt("the two halves of a page index do not agree")
	}
	index := &pageIndex{pages: make([]indexedPage, 0, n), size: chunk.columnIndex.Length + int64(n)*int64(unsafe.Sizeof(indexedPage{}))}
	for i, location := range offsets.PageLocations {
		page := indexedPage{rowRange{location.FirstRowIndex, rows}, bounds{min: stats.Mins[i], max: stats.Maxes[i], noNaN: chunk.bounds.noNaN}}
		if i+1 < n {
			page.end = offsets.PageLocations[i+1].FirstRowIndex
		}
		if page.end < page.start || page.end > rows {
			return nil, corrupt("the rows of a page index are out of order")
		}
		counted := len(stats.Nulls) == n
		page.known = !stats.NullPages[i]
		page.noNulls = chunk.bounds.noNulls || page.known && counted && stats.Nulls[i] == 0
		// Writers that keep no statistics have been known to call every page a page of NULLs.
		page.noValues = !page.known && !page.noNulls && counted && stats.Nulls[i] == page.end-page.start
		if page.start < page.end {
			index.pages = append(index.pages, page)
		}
	}
	return index, nil
}

func readIndex(ctx context.Context, in format.Input, place fetch.Range, target any) error {
	if place.Length > maxFooterSize {
		return corrupt("a page index is said to have %d bytes", place.Length)
	}
	data, err := fetch.Read(ctx, in, place)
	if err != nil {
		return err
	}
	if _, err := new(thriftDecoder).decode(data, target); err != nil {
		return corrupt("a page index cannot be read: %v", err)
	}
	return nil
}
