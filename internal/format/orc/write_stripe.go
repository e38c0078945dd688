package orc

import "slices"

// section is the index streams or the data streams of a stripe.
type section struct {
	chunks  [][]byte
	size    int64
	streams message // for the stripe's footer
}

func (s *section) add(column int, kind streamKind, chunks ...[]byte) {
	var length int64
	for _, chunk := range chunks {
		length += int64(len(chunk))
	}
	s.chunks, s.size = append(s.chunks, chunks...), s.size+length
	s.streams = s.streams.withBytes(1, make(message, 0, 32).withNumber(1, int64(kind)).withNumber(2, int64(column)).withNumber(3, length))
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
	footer := w.compress(nil, slices.Concat(index.streams, data.streams, encodings).withBytes(3, []byte(writtenZone)))
	w.stripes = w.stripes.withBytes(3, message(nil).withNumber(1, w.offset).
		withNumber(2, index.size).withNumber(3, data.size).withNumber(4, int64(len(footer))).
		withNumber(5, int64(w.stripeRows)))
	w.stripeStatistics = w.stripeStatistics.withBytes(1, statistics)
	w.emit(slices.Concat(index.chunks, data.chunks, [][]byte{footer})...)
	w.fileRows, w.stripeRows = w.fileRows+int64(w.stripeRows), 0
}

// writeColumn adds a column's streams to the sections, and returns its encoding.
func (w *writer) writeColumn(c *columnWriter, index, data *section) message {
	streams, encoding := c.finish()
	positions := make([][]int64, len(c.groups))
	for _, s := range streams {
		s.pack(w.compression, len(s.data))
		data.add(c.id, s.kind, s.chunks...)
		for group := range s.ends {
			positions[group] = s.appendPosition(positions[group], w.compression, group)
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
		index.add(c.id, indexStream, w.compress(nil, entries))
	}
	c.groups = c.groups[:0]
	return encoding
}
