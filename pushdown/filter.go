package pushdown

import "github.com/hivedriver/hive/vector"

// Filter is one condition that rows must meet. A source applies each filter exactly.
type Filter struct {
	// Columns names the table's columns that the condition reads.
	Columns []string
	// Domains holds, by column name, values outside which no row matches. It may allow more than the condition.
	Domains map[string]Domain
	// NewMatcher returns the condition itself, for one goroutine. If it is nil, the domains are the condition.
	NewMatcher func() (Matcher, error)
	// CanFail says that the matcher may return an error for some value, so it must see only rows
	// that passed the filters before it.
	CanFail bool
	// Optional says that the result is right without the filter, as for one that a join sends to its
	// other side. A source may stop applying it when it rejects too few rows to pay its way.
	Optional bool
	// Text describes the condition for people.
	Text string
}

// Matcher tests rows against a condition.
type Matcher interface {
	// Match returns, in order, those of rows for which the condition is true. The batch has the filter's
	// Columns, in that order, and may hold anything in other rows. Rows is in order and never nil; all rows
	// are [vector.Sequence]. The result is read-only, and valid until the next call.
	Match(batch *vector.Batch, rows []uint32) ([]uint32, error)
}
