package importer

import "github.com/hivedriver/hive/vector"

// form is what a file's own syntax says of a value.
type form uint8

const (
	null       form = iota
	untyped         // a CSV field
	jsonString      // without its quotes and escapes
	jsonScalar      // a number, true or false
	jsonNested
)

type cell struct {
	vector.Span
	form form
}

// block is a batch of records, column by column, as text.
type block struct {
	data    []byte
	lines   []int    // on which each record starts
	names   []string // later blocks of the same splitter may have more
	columns [][]cell
}

// maxCells bounds the memory of a block of many columns.
const maxCells = 1 << 18

func (b *block) text(c cell) []byte { return b.data[c.Start : c.Start+c.Len] }

func (b *block) isFull() bool {
	return len(b.lines) == vector.BatchSize || len(b.lines)*len(b.columns) >= maxCells
}

// flush hands the records over, if there are any, and empties the block.
func (b *block) flush(use func(*block) error) (err error) {
	if len(b.lines) > 0 {
		err = use(b)
	}
	b.lines = b.lines[:0]
	for i := range b.columns {
		b.columns[i] = b.columns[i][:0]
	}
	return err
}

// grammar is the syntax of a text file.
type grammar interface {
	// start returns the offset and line of the first record.
	start() (offset, line int)
	// header returns the names that are known before any record is read.
	header() []string
	// cut returns the bytes that whole records take.
	cut(data []byte) int
	// newSplitter returns a function for one goroutine, which turns a chunk into blocks.
	newSplitter(seen *oddities) func(chunk, func(*block) error) error
}

// oddities is what a splitter has left out or changed, and how the records end.
type oddities struct {
	emptyRow, repeatedHeader, trimmed example
	lastLine                          int
	total                             example // of the record on lastLine, if it looks like a sum of the others
}

func (o *oddities) merge(other oddities) {
	o.emptyRow.merge(other.emptyRow)
	o.repeatedHeader.merge(other.repeatedHeader)
	o.trimmed.merge(other.trimmed)
	if other.lastLine >= o.lastLine {
		o.lastLine, o.total = other.lastLine, other.total
	}
}

func (o *oddities) report(n *notes) {
	if o.emptyRow.seen() && o.emptyRow.line < o.lastLine {
		n.add("left out empty rows, the first on line %d", o.emptyRow.line)
	}
	if o.repeatedHeader.seen() {
		n.add("left out repeats of the header, the first on line %d", o.repeatedHeader.line)
	}
	if o.trimmed.seen() {
		n.add("removed the spaces around unquoted values, first where %v; --keep-spaces keeps them", o.trimmed)
	}
}
