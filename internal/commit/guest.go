package commit

import (
	"context"
	"time"
)

// guestStay is how long replaced files are kept for a guest: a process that reads local files but may not write claims.
// It can only show that it is there, by a shared lock on the trash folder, and not which version it reads.
const guestStay = 15 * time.Minute

// visit takes a guest's lock, if it can. The caller holds the pins' publishing gate.
func (l *Log) visit(ctx context.Context) {
	if !l.place.Load().local {
		return
	}
	lock := lockOn(l.path(trashFolder))
	ctx, cancel := context.WithTimeout(ctx, tidyPatience) // others hold it only to see whether they can
	defer cancel()
	if locked, _ := lock.TryRLockContext(ctx, time.Millisecond); !locked {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil {
		_ = lock.Close()
		return
	}
	l.pins.guest = lock
	l.startKeepers(keeperPeriod)
}

// leave gives a guest's lock up. The caller holds the publishing gate.
func (p *pins) leave() {
	if p.guest != nil {
		_ = p.guest.Close()
		p.guest = nil
	}
}

func (l *Log) hasGuests() bool {
	if !l.place.Load().local {
		return false
	}
	lock := lockOn(l.path(trashFolder))
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil
}
