package parquet

import (
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/hivedriver/hive/internal/keytable"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

const (
	pageSize             = 1 << 20
	maxDictionaryEntries = 1 << 16
	maxDictionarySize    = 1 << 20
)

// chunkWriter encodes one leaf's part of a row group, and keeps its pages until the group ends.
type chunkWriter struct {
	file *writer
	leaf *node
	typ  types.Type

	// The page that is being filled.
	entries, rows            int
	definitions, repetitions []byte // no definitions are kept while every entry has a value
	codes                    []uint32
	plain                    []byte
	pageStats                extremes

	dictionary *keytable.Table
	coding     bool // values go to the dictionary

	pages      []writtenPage
	pagesSize  int64
	codedPages int
	stats      extremes
}

type writtenPage struct {
	data             []byte // with its header
	uncompressedSize int
	entries, rows    int
	min, max         string
	nulls            int64
}

func newChunkWriter(file *writer, leaf *node, t types.Type) *chunkWriter {
	c := &chunkWriter{file: file, leaf: leaf, typ: t}
	c.reset()
	return c
}

// reset starts a new chunk, after the last page of the one before.
func (c *chunkWriter) reset() {
	clear(c.pages)
	c.pages, c.pagesSize, c.codedPages, c.stats = c.pages[:0], 0, 0, extremes{}
	if c.coding = c.leaf.physical != spec.Boolean; c.dictionary != nil {
		c.dictionary.Reset()
	}
}

// add takes whole rows, whose entries point at the values of v that are not NULL.
func (c *chunkWriter) add(v *vector.Vector, e entries) (err error) {
	n := e.len()
	if defined := byte(c.leaf.definition); len(e.rows) < n {
		c.definitions = append(appendRepeated(c.definitions, defined, c.entries-len(c.definitions)), e.definitions...)
	}
	c.entries, c.repetitions = c.entries+n, append(c.repetitions, e.repetitions...)
	if c.pageStats.nulls += int64(n - len(e.rows)); len(e.rows) == 0 {
		return nil
	}
	scratch := c.file.scratch
	if len(e.rows) < v.Len || !vector.IsSequence(e.rows) {
		scratch.selected.Select(v, e.rows)
		v = &scratch.selected
	}
	isBytes := c.leaf.physical == spec.ByteArray
	if !isBytes {
		v = v.Flatten(&scratch.flat)
	}
	if c.typ.Kind == types.KindDate || c.typ.Kind == types.KindTimestamp {
		if v, err = c.file.toFileCalendar(v, &scratch.rebased); err != nil {
			return err
		}
	}
	if !isBytes || !c.coding {
		c.pageStats.observe(v)
	}
	if c.coding {
		c.addCodes(v)
	} else {
		c.plain = appendPlain(c.plain, c.leaf, v)
	}
	return nil
}

func (c *chunkWriter) addCodes(values *vector.Vector) {
	scratch := c.file.scratch
	if c.typ.IsFloating() { // by their bits, which tell -0 from 0
		scratch.bits = vector.Vector{Type: types.BigInt, Len: values.Len, Ints: unsafecast.Slice[int64](values.Floats)}
		values = &scratch.bits
	}
	if c.dictionary == nil {
		c.dictionary = keytable.New([]types.Type{values.Type})
	}
	scratch.key[0] = values
	scratch.codes = c.dictionary.Insert(scratch.key[:], values.Len, scratch.codes)
	c.codes = append(c.codes, scratch.codes...)

	// Among n values drawn from d, about n²/2d are repeats, so few repeats foretell a dictionary that is too large.
	n, repeats := min(len(c.codes), 1<<14), len(c.codes)-c.dictionary.Len()
	if len(c.pages) == 0 && n >= vector.BatchSize && repeats*maxDictionaryEntries < n*n {
		c.stopCoding()
	}
}

// keys returns the dictionary's values.
func (c *chunkWriter) keys() *vector.Vector {
	keys := c.dictionary.Keys()[0]
	if c.typ.IsFloating() {
		return &vector.Vector{Type: c.typ, Len: keys.Len, Floats: unsafecast.Slice[float64](keys.Ints)}
	}
	return keys
}

// stopCoding makes the page that is being filled, and the rest of the chunk, plain.
func (c *chunkWriter) stopCoding() {
	if len(c.codes) > 0 {
		values := &c.file.scratch.selected
		if values.SetEncoded(c.keys(), c.codes); c.leaf.physical == spec.ByteArray {
			c.pageStats.observe(values)
		} else {
			values = values.Flatten(&c.file.scratch.flat)
		}
		c.plain = appendPlain(c.plain, c.leaf, values)
	}
	if c.coding, c.codes = false, nil; c.codedPages == 0 {
		c.dictionary = nil
	}
}

// dictionaryPays judges by the first page. If new values still come as fast as at its start, it will not.
func (c *chunkWriter) dictionaryPays() bool {
	n, distinct := len(c.codes), c.dictionary.Len()
	if n < 4 || 8*distinct <= n {
		return n >= 4
	}
	late := distinct - 1 - int(slices.Max(c.codes[:n*3/4]))
	return 5*late < distinct
}

func (c *chunkWriter) dictionaryIsFull() bool {
	return c.coding && c.dictionary != nil &&
		(c.dictionary.Len() > maxDictionaryEntries || len(c.dictionary.Keys()[0].Data) > maxDictionarySize)
}

// endRows follows the adding of n rows. It ends the page if that is full, or must end.
func (c *chunkWriter) endRows(n int, mustEnd bool) error {
	c.rows += n
	full := c.dictionaryIsFull()
	if c.rows == 0 || !mustEnd && !full && len(c.plain) < pageSize && c.entries < pageSize/4 {
		return nil
	}
	if len(c.codes) > 0 && c.codedPages == 0 && !c.dictionaryPays() {
		c.stopCoding()
	}
	err := c.endPage()
	if full {
		c.stopCoding()
	}
	return err
}

// observeCodes gives the page the statistics of the byte arrays that it uses, looking at each once.
func (c *chunkWriter) observeCodes() {
	scratch := c.file.scratch
	used := vector.Resize(scratch.used, c.dictionary.Len())
	clear(used)
	for _, code := range c.codes {
		used[code] = true
	}
	scratch.used, scratch.codes = used, scratch.codes[:0]
	for code, isUsed := range used {
		if isUsed {
			scratch.codes = append(scratch.codes, uint32(code))
		}
	}
	scratch.selected.SetEncoded(c.keys(), scratch.codes)
	c.pageStats.observe(&scratch.selected)
}

// size returns the bytes of memory in use.
func (c *chunkWriter) size() int64 {
	size := c.pagesSize + int64(cap(c.definitions)+cap(c.repetitions)+4*cap(c.codes)+cap(c.plain)) + 1<<10
	if c.dictionary != nil {
		size += c.dictionary.Size()
	}
	return size
}
