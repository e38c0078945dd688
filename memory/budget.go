// Package memory keeps the one budget that a connector's queries, writers and caches share.
package memory

import (
	"sync/atomic"

	"github.com/hivedriver/hive/hiveerr"
)

// Budget counts bytes in use against a limit. It is safe for concurrent use. A nil Budget has no limit.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 {
	if b == nil {
		return 1 << 62
	}
	return b.limit
}

// Used returns the bytes that are reserved now.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used.Load()
}

// Reserve returns an empty reservation.
func (b *Budget) Reserve() Reservation { return Reservation{budget: b} }

// Reservation is one holder's part of a budget. It is not safe for concurrent use.
type Reservation struct {
	budget *Budget
	size   int64
}

// Size returns the bytes reserved.
func (r *Reservation) Size() int64 { return r.size }

// Resize sets the reservation to size bytes. If that would pass the limit it changes nothing and
// returns false, and the holder should spill, flush or evict. Shrinking always succeeds.
func (r *Reservation) Resize(size int64) bool {
	if change := size - r.size; r.budget != nil && change != 0 {
		if r.budget.used.Add(change) > r.budget.limit && change > 0 {
			r.budget.used.Add(-change)
			return false
		}
	}
	r.size = size
	return true
}

// Require is [Reservation.Resize] for a holder that cannot make do with less; what names it in the error.
func (r *Reservation) Require(size int64, what string) error {
	if r.Resize(size) {
		return nil
	}
	return hiveerr.New(hiveerr.Limit, "%s needs %d MB, which does not fit in what is left of memory_limit (%d MB)",
		what, size>>20+1, r.budget.limit>>20)
}

// Release gives all of the reservation back.
func (r *Reservation) Release() { r.Resize(0) }
