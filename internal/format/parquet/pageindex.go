package parquet

import (
	"context"
	"sort"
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

// pageOffsets is where each page of a chunk is. Only those of chunks outside lists are used, where entries are rows.
type pageOffsets []spec.PageLocation

func (o pageOffsets) Size() int64 { return int64(len(o)) * int64(unsafe.Sizeof(spec.PageLocation{})) }

func (o pageOffsets) rows(page int, chunk *chunk) rowRange {
	if page+1 < len(o) {
		return rowRange{o[page].FirstRowIndex, o[page+1].FirstRowIndex}
	}
	return rowRange{o[page].FirstRowIndex, chunk.entries}
}

func readOffsets(ctx context.Context, in format.Input, chunk *chunk) (pageOffsets, error) {
	var index spec.OffsetIndex
	if err := readIndex(ctx, in, chunk.offsetIndex, &index); err != nil {
		return nil, err
	}
	offsets := pageOffsets(index.PageLocations)
	ordered := len(offsets) > 0 && offsets[0].FirstRowIndex == 0
	for i := range offsets {
		rows := offsets.rows(i, chunk)
		ordered = ordered && rows.start <= rows.end
	}
	if !ordered {
		return nil, corrupt("the rows of a page index are out of order")
	}
	return offsets, nil
}

// farRows is the distance from which finding a page in the index beats reading the headers on the way.
const farRows = 1 << 16

// canJump is false on a server, where the pages on the way are read in any case.
func (c *column) canJump(in format.Input, chunk *chunk) bool {
	return c.leaf.repetition == 0 && chunk.offsetIndex.Length > 0 && !fetch.IsRemote(in)
}

// jump moves to the start of the page that has the row, unless that is the current one.
func (c *column) jump(ctx context.Context, row int64) error {
	name := "parquet page offsets " + strconv.FormatInt(c.chunk.Offset, 10)
	cached, err := c.in.Metadata.Load(name, func() (format.Metadata, error) { return readOffsets(ctx, *c.in, c.chunk) })
	if err == nil {
		err = c.ready(ctx) // for the dictionary
	}
	if err != nil {
		return err
	}
	offsets := cached.(pageOffsets)
	page := sort.Search(len(offsets), func(i int) bool { return offsets[i].FirstRowIndex > row }) - 1
	rows := offsets.rows(page, c.chunk)
	if rows.start <= c.row {
		return nil
	}
	c.row, c.end, c.left, c.unseen = rows.start, offsets[page].Offset, 0, c.chunk.entries-rows.start
	if err = c.ready(ctx); err == nil && int64(c.left) != rows.end-rows.start {
		err = corrupt("a page does not have the rows that its index says")
	}
	return err
}

// keptPages returns the rows of the pages that may match.
func (p *pruner) keptPages(ctx context.Context, c *condition, chunk *chunk) (kept []rowRange, err error) {
	name := "parquet page index " + strconv.FormatInt(chunk.Offset, 10)
	index, err := p.in.Metadata.Load(name, func() (format.Metadata, error) { return readPageIndex(ctx, p.in, chunk) })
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

func readPageIndex(ctx context.Context, in format.Input, chunk *chunk) (*pageIndex, error) {
	var stats columnIndex
	if err := readIndex(ctx, in, chunk.columnIndex, &stats); err != nil {
		return nil, err
	}
	offsets, err := readOffsets(ctx, in, chunk)
	if err != nil {
		return nil, err
	}
	n := len(offsets)
	if len(stats.NullPages) != n || len(stats.Mins) != n || len(stats.Maxes) != n {
		return nil, corrupt("the two halves of a page index do not agree")
	}
	index := &pageIndex{pages: make([]indexedPage, 0, n), size: chunk.columnIndex.Length + int64(n)*int64(unsafe.Sizeof(indexedPage{}))}
	for i := range offsets {
		page := indexedPage{offsets.rows(i, chunk), bounds{min: stats.Mins[i], max: stats.Maxes[i], noNaN: chunk.bounds.noNaN}}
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
