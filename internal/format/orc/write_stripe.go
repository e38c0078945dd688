package orc

import (
	"slices"

	"github.com/hivedriver/hive/internal/codec"
)

// compress appends data in chunks. If there is a list of starts, it gets the offset that follows each chunk.
func (c compression) compress(dst, data []byte, starts *[]int) []byte {
	if c.codec == codec.None {
		return append(dst, data...)
	}
	first := len(dst)
	for block := range slices.Chunk(data, c.blockSize) {
		at := len(dst) + chunkHeaderSize
		dst = append(dst, 0, 0, 0)
		const leastWorthTrying = 64
		if len(block) >= leastWorthTrying {
			dst = must(c.codec.Compress(dst, block))
		}
		// A slight saving is not worth the time that every reader would spend on it.
		stored := len(dst) == at || len(dst)-at > len(block)-len(block)/8-1
		if stored {
			dst = append(dst[:at], block...)
		}
		header := (len(dst)-at)<<1 | bit(stored)
		dst[at-3], dst[at-2], dst[at-1] = byte(header), byte(header>>8), byte(header>>16)
		if starts != nil {
			*starts = append(*starts, len(dst)-first)
		}
	}
	return dst
}

// section is the index streams or the data streams of a stripe.
type section struct {
	data    []byte
	streams message // for the stripe's footer
}

func (s *section) add(c compression, column int, kind streamKind, data []byte, starts *[]int) {
	before := len(s.data)
	s.data = c.compress(s.data, data, starts)
	var scratch [32]byte
	s.streams = s.streams.withBytes(1,
		message(scratch[:0]).withNumber(1, int64(kind)).withNumber(2, int64(column)).withNumber(3, int64(len(s.data)-before)))
}

func (w *writer) writeStripe() {
	if w.stripeRows == 0 {
		return
	}
	if w.groupRows > 0 {
		w.endGroup()
	}
	var index, data section
	var encodings, statistics message
	for _, c := range w.columns {
		encodings = encodings.withBytes(2, w.writeColumn(c, &index, &data))
		statistics = statistics.withBytes(1, c.stripe.encode(c.typ))
		c.file.merge(&c.stripe, c.typ.Layout())
		c.stripe.reset()
	}
	footer := w.compress(nil, slices.Concat(index.streams, data.streams, encodings).withBytes(3, []byte(writtenZone)), nil)
	w.stripes = w.stripes.withBytes(3, message(nil).withNumber(1, max(w.offset, int64(len(magic)))).
		withNumber(2, int64(len(index.data))).withNumber(3, int64(len(data.data))).withNumber(4, int64(len(footer))).
		withNumber(5, int64(w.stripeRows)))
	w.stripeStatistics = w.stripeStatistics.withBytes(1, statistics)
	w.emit(index.data, data.data, footer)
	w.fileRows, w.stripeRows = w.fileRows+int64(w.stripeRows), 0
}

// writeColumn adds a column's streams to the sections, and returns its encoding.
func (w *writer) writeColumn(c *columnWriter, index, data *section) message {
	streams, encoding := c.finish()
	positions := make([][]int64, len(c.groups))
	for _, s := range streams {
		starts := []int{0}
		data.data = reserve(data.data, len(s.data))
		data.add(w.compression, c.id, s.kind, s.data, &starts)
		for group := range s.ends {
			positions[group] = w.appendPosition(positions[group], s, group, starts)
		}
		s.reset()
	}
	if w.stride > 0 {
		var entries, entry message
		for group, statistics := range c.groups {
			if entry = entry[:0]; len(positions[group]) > 0 {
				entry = entry.withPacked(1, positions[group]...)
			}
			entry = entry.withBytes(2, statistics)
			entries = entries.withBytes(1, entry)
		}
		index.add(w.compression, c.id, indexStream, entries, nil)
	}
	c.groups = c.groups[:0]
	return encoding
}

// appendPosition appends where a row group starts in a stream whose chunks have the starts.
func (c compression) appendPosition(position []int64, s *output, group int, starts []int) []int64 {
	offset := 0
	if group > 0 {
		offset = s.ends[group-1]
	}
	switch {
	case c.codec == codec.None:
		position = append(position, int64(offset))
	case offset == len(s.data):
		position = append(position, int64(starts[len(starts)-1]), 0)
	default:
		position = append(position, int64(starts[offset/c.blockSize]), int64(offset%c.blockSize))
	}
	if s.levels > 0 {
		position = append(position, 0)
	}
	if s.levels > 1 {
		position = append(position, int64(s.bits[group]))
	}
	return position
}
