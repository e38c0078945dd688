package commit

import (
	"context"
	"slices"

	"github.com/hivedriver/hive/hiveerr"
)

// stuck is an unfinished commit that was set aside, because the user who found it may not undo it. Readers go on
// seeing past it, and commits that have nothing to do with it go ahead. The zero value stands for none.
type stuck struct {
	version
	phase phase
}

func (s stuck) exists() bool { return s.phase != idle }

// progress only grows while the last version stays the same.
func (s stuck) progress() phase {
	if !s.exists() {
		return restoring + 1
	}
	return s.phase
}

func mayNotUndo(err error) bool { return isDenied(err) || hiveerr.Is(err, hiveerr.Permission) }

// setAside frees the head of a commit that the session has found dead, unless someone else has taken it over since.
func (l *Log) setAside(ctx context.Context, s *session, found *head) error {
	h, err := l.readHead(ctx)
	if err != nil || h.id != found.id || h.owner != s.id && h.path != found.path {
		return err
	}
	undone := h.next()
	undone.Undone = true
	if _, err := l.move(ctx, h, head{last: undone, stuck: stuck{h.next(), h.phase}}); err != nil {
		return goneIfMissing(err)
	}
	return l.syncHead(ctx)
}

// unstick undoes the commit that is set aside. The session holds the head, which is returned as it then is, even with an error.
func (l *Log) unstick(ctx context.Context, s *session, h *head) (*head, error) {
	if !h.stuck.exists() {
		return h, nil
	}
	become := func(next stuck) error {
		to := *h
		if to.stuck = next; next != h.stuck {
			moved, err := l.move(ctx, h, to)
			if err != nil {
				return err
			}
			h = moved
		}
		return l.syncHead(ctx)
	}
	v := h.stuck.version
	e, err := l.vouchedEntry(ctx, s, v)
	if err == nil {
		err = l.revert(ctx, s, e, h.stuck.phase, true, func(p phase) error { return become(stuck{v, p}) })
	}
	if err == nil {
		err = become(stuck{})
	}
	if err != nil {
		return h, cannotUndo(err)
	}
	l.untidy.Store(true)
	return h, nil
}

// clearWay waits until no commit is in progress, and undoes the one that is set aside. The caller holds committing.
func (l *Log) clearWay(ctx context.Context, s *session) error {
	own, err := l.acquire(ctx, s)
	if err != nil {
		return err
	}
	own, failure := l.unstick(ctx, s, own)
	if _, err := l.takeOver(ctx, s, own, nil); err != nil {
		return err
	}
	return failure
}

// avoidStuck undoes the commit that is set aside if the transaction changes any of its tables.
// Otherwise it returns that commit's entry, if there is one.
func (a *attempt) avoidStuck(ctx context.Context) (*entry, error) {
	if !a.head.stuck.exists() {
		return nil, nil
	}
	e, err := a.log.readEntry(ctx, a.head.stuck.version)
	if err != nil {
		return nil, err
	}
	for _, name := range e.named() {
		if _, locked := a.tx.locks[name]; locked || a.tx.changes.Touches(name) {
			a.head, err = a.log.unstick(ctx, a.session, a.head)
			return nil, err
		}
	}
	return e, nil
}

// reaches reports whether a commit changes a database, folder or file that holds anything that the other changes.
func (e *entry) reaches(other *entry) bool {
	for name := range e.before.Databases {
		_, both := other.before.Databases[name]
		for _, table := range other.named() {
			both = both || table.Database == name
		}
		if both {
			return true
		}
	}
	return slices.ContainsFunc(other.detachedPaths(), e.covers) || slices.ContainsFunc(other.attachedPaths(), e.covers)
}
