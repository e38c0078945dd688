package pushdown

// Stats is what is known for certain of one column in a part of a table: a file, row group, stripe or page.
// The zero Stats knows nothing.
type Stats struct {
	// Range holds every value that is not NULL. A float column that may hold NaN has no High.
	Range    Range
	NoNulls  bool
	NoValues bool // every row is NULL
}

// MayMatch reports whether a part with these statistics can hold a value of d. If not, it can be skipped.
func (d Domain) MayMatch(s Stats) bool {
	return d.Null && !s.NoNulls || !s.NoValues && d.overlaps(s.Range)
}

// Merge returns the statistics of two parts taken together.
func (s Stats) Merge(other Stats) Stats {
	if s.NoValues {
		s, other = other, s
	}
	s.NoNulls = s.NoNulls && other.NoNulls
	if other.NoValues {
		return s
	}
	if compareBounds(other.Range.Low, s.Range.Low, -1) < 0 {
		s.Range.Low = other.Range.Low
	}
	if compareBounds(other.Range.High, s.Range.High, 1) > 0 {
		s.Range.High = other.Range.High
	}
	return s
}

// Estimate guesses the size of a source. It guides plans and never decides an answer.
type Estimate struct {
	Rows, Bytes int64
	Columns     map[string]ColumnEstimate // by name; a column may be missing
}

// ColumnEstimate guesses a column's contents.
type ColumnEstimate struct {
	Range    Range
	Distinct int64 // 0 if unknown
}
