package vector

import "github.com/hivedriver/hive/types"

// BatchSize is the number of rows that readers and operators aim to handle at once:
// enough to spread the cost of a call, and few enough to stay in the processor's cache.
// It is not a limit; whatever takes a batch takes one of any length.
const BatchSize = 2048

// Batch is a run of rows. It may have no columns, as when rows are only counted.
type Batch struct {
	Len     int
	Columns []*Vector
}

// NewBatch returns an empty batch with a flat column of each type.
func NewBatch(columns ...types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(t)
	}
	return b
}

// Reset empties a batch that owns its columns.
func (b *Batch) Reset() {
	b.Len = 0
	for _, column := range b.Columns {
		column.Reset(column.Type)
	}
}

// Append copies the selected rows of src to the end of b.
func (b *Batch) Append(src *Batch, rows []uint32) {
	for i, column := range b.Columns {
		column.Append(src.Columns[i], rows)
	}
	if rows == nil {
		b.Len += src.Len
	}
	b.Len += len(rows)
}

// Select makes b, which owns its columns, a view of rows of src, as [Vector.Select] does.
func (b *Batch) Select(src *Batch, rows []uint32) {
	for len(b.Columns) < len(src.Columns) {
		b.Columns = append(b.Columns, &Vector{})
	}
	b.Len, b.Columns = len(rows), b.Columns[:len(src.Columns)]
	for i, column := range b.Columns {
		column.Select(src.Columns[i], rows)
	}
}

// Types returns the type of each column.
func (b *Batch) Types() []types.Type {
	columns := make([]types.Type, len(b.Columns))
	for i, column := range b.Columns {
		columns[i] = column.Type
	}
	return columns
}

// Clone returns a flat copy of b that shares no memory with it.
func (b *Batch) Clone() *Batch {
	clone := NewBatch(b.Types()...)
	clone.Append(b, nil)
	return clone
}

// Size returns the bytes that the columns' own buffers take.
func (b *Batch) Size() (size int64) {
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

const sharedLen = 4 * BatchSize

var (
	zeros    [sharedLen]uint32
	sequence = count(sharedLen)
)

func count(n int) []uint32 {
	rows := make([]uint32, n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// Sequence returns the read-only selection 0, 1, ..., n-1.
func Sequence(n int) []uint32 {
	if n > sharedLen {
		return count(n)
	}
	return sequence[:n:n]
}

// IsSequence reports, in constant time, whether rows is known to be 0, 1, 2, ....
func IsSequence(rows []uint32) bool { return len(rows) > 0 && &rows[0] == &sequence[0] }

// Zeros returns the read-only selection that repeats row 0 n times.
func Zeros(n int) []uint32 {
	if n > sharedLen {
		return make([]uint32, n)
	}
	return zeros[:n:n]
}

// Slice returns n rows of b from start, as [Vector.Slice] does.
func (b *Batch) Slice(start, n int) *Batch {
	part := &Batch{Len: n, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		part.Columns[i] = column.Slice(start, n)
	}
	return part
}

// AppendValues appends a row that has one value for each column.
func (b *Batch) AppendValues(values ...types.Value) {
	for i, value := range values {
		b.Columns[i].AppendValue(value)
	}
	b.Len++
}
