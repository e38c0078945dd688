package commit

import (
	"context"
	"slices"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/overlay"
	"github.com/hivedriver/hive/storage"
)

// takeOver undoes the commit in progress, whose owner is dead or has given up, or else sets it aside, and returns the head
// afterwards. Own is the commit's entry, if it is being undone at once. The caller holds committing.
//
// Every step may be repeated, so a recovery that is interrupted is simply taken over in turn.
func (l *Log) takeOver(ctx context.Context, s *session, h *head, own *entry) (*head, error) {
	err := l.undo(ctx, s, h, own)
	if mayNotUndo(err) && h.active() && !h.stuck.exists() {
		err = l.setAside(ctx, s, h)
	}
	if err != nil && !isGone(err) {
		return nil, cannotUndo(err)
	}
	return l.readHead(ctx)
}

func cannotUndo(err error) error {
	code := hiveerr.From(err, hiveerr.IO).Code
	if code == hiveerr.NotFound {
		code = hiveerr.Unavailable
	}
	return hiveerr.New(code, "an unfinished commit cannot be undone yet: %w", withoutCause{err})
}

// withoutCause keeps a file that recovery missed from passing for one that its caller named.
type withoutCause struct{ error }

func (e withoutCause) Unwrap() error {
	if missing(e.error) {
		return nil
	}
	return e.error
}

func (l *Log) undo(ctx context.Context, s *session, h *head, e *entry) (err error) {
	if h.phase == held {
		_, err := l.swap(ctx, h, head{last: h.last})
		return goneIfMissing(err)
	}
	late := e == nil
	if late {
		if e, err = l.vouchedEntry(ctx, s, h.next()); err != nil {
			return err
		}
	}
	err = l.revert(ctx, s, e, h.phase, late, func(p phase) (err error) {
		h, err = l.resume(ctx, s, h, p)
		return err
	})
	if err != nil {
		return err
	}
	undone := h.next()
	undone.Undone = true
	if _, err := l.swap(ctx, h, head{last: undone}); err != nil {
		return goneIfMissing(err)
	}
	l.untidy.Store(true)
	return l.syncHead(ctx)
}

// revert takes back what a commit has done by a phase. It announces each phase of that before it begins.
func (l *Log) revert(ctx context.Context, s *session, e *entry, at phase, late bool, announce func(phase) error) error {
	if at == attaching || at == unattaching {
		if err := announce(unattaching); err != nil {
			return err
		}
		if err := inLevels(ctx, l, s, e.Attached, deepestFirst, l.unattach); err != nil {
			return err
		}
		if err := l.syncFolders(ctx, e.attachedPaths()); err != nil {
			return err
		}
	}
	if err := announce(restoring); err != nil {
		return err
	}
	return l.restore(ctx, s, e, late)
}

// resume makes a phase the session's. It fails as gone if someone else has moved the head.
func (l *Log) resume(ctx context.Context, s *session, h *head, phase phase) (*head, error) {
	if h.phase != phase || h.owner != s.id {
		h, err := l.enter(ctx, h, phase, s.id)
		return h, goneIfMissing(err)
	}
	if there, err := l.exists(ctx, h.path); err != nil {
		return nil, err
	} else if !there {
		return nil, errGone
	}
	return h, l.syncHead(ctx)
}

func (l *Log) unattach(ctx context.Context, a attach) error {
	switch {
	case a.Slot == "":
		return l.removeIfEmpty(ctx, a.Path)
	case a.Staged: // the source goes first, so that an owner that was only asleep cannot bring the file back
		if err := l.removeIfThere(ctx, a.Slot); err != nil {
			return err
		}
		return l.removeIfThere(ctx, a.Path)
	}
	if aside, err := l.exists(ctx, a.Slot); aside || err != nil {
		return err
	}
	return unlessMissing(l.rename(ctx, a.Path, a.Slot))
}

func (l *Log) removeIfThere(ctx context.Context, path string) error {
	return l.unlessAbsent(ctx, path, l.files.Remove(ctx, path))
}

// unlessAbsent forgives a failure on a path that is not there, so that a step that failed for lack of permission,
// or for a name that the file system refuses, can be undone.
func (l *Log) unlessAbsent(ctx context.Context, path string, failure error) error {
	if failure == nil || missing(failure) {
		return nil
	}
	if parent(path) == "" {
		return failure
	}
	siblings, err := l.files.List(ctx, spelt(parent(path)))
	if err != nil && l.unlessAbsent(ctx, parent(path), err) != nil ||
		slices.ContainsFunc(siblings, func(info storage.FileInfo) bool { return storage.Base(info.Path) == storage.Base(path) }) {
		return failure
	}
	return nil
}

func (l *Log) removeIfEmpty(ctx context.Context, dir string) error {
	if entries, err := l.files.List(ctx, dir); err != nil || len(entries) > 0 {
		return l.unlessAbsent(ctx, dir, err)
	}
	return l.removeIfThere(ctx, dir)
}

func (l *Log) restore(ctx context.Context, s *session, e *entry, late bool) error {
	err := inLevels(ctx, l, s, e.Detached, shallowestFirst, func(ctx context.Context, d detach) error { return l.putBack(ctx, d.Slot, d.Path) })
	if err != nil {
		return err
	}
	if err := l.syncFolders(ctx, e.detachedPaths()); err != nil {
		return err
	}
	for _, trash := range e.Trash { // without it, an owner that was only asleep can detach nothing more
		if err := l.removeIfThere(ctx, trash); err != nil {
			return err
		}
	}
	return overlay.Restoration{
		Target: l.catalog, Before: e.before, Late: late,
		Check: func(ctx context.Context) error { return l.confirm(ctx, s) },
		Adopted: func(ctx context.Context, location string) (bool, error) {
			key := l.place.Load().canonical(location)
			if made := e.attachedByPath[key]; made == nil || made.Slot != "" || covering(e.detachedByPath, key) != nil {
				return false, nil
			}
			return l.holdsData(ctx, key)
		},
	}.Run(ctx)
}

// putBack returns something from the trash, if it is there. What another engine has put in its place stays too.
func (l *Log) putBack(ctx context.Context, slot, path string) error {
	old, err := l.files.Stat(ctx, slot)
	if err != nil {
		return unlessMissing(err)
	}
	now, err := l.files.Stat(ctx, path)
	if err == nil && now.IsDir {
		if err = l.removeIfEmpty(ctx, path); err == nil {
			now, err = l.files.Stat(ctx, path)
		}
	}
	switch {
	case missing(err):
		if err := l.files.MakeDir(ctx, spelt(parent(path))); err != nil {
			return err
		}
		return l.rename(ctx, slot, path)
	case err != nil:
		return err
	case !old.IsDir || !now.IsDir: // it gets a name that starts and ends as its own does
		return l.rename(ctx, slot, path+"_restored-"+newID()+"-"+storage.Base(path))
	}
	entries, err := l.files.List(ctx, slot)
	for _, info := range entries {
		if err == nil {
			err = l.putBack(ctx, info.Path, storage.Join(path, storage.Base(info.Path)))
		}
	}
	if err != nil {
		return err
	}
	return l.files.Remove(ctx, slot)
}

func (l *Log) holdsData(ctx context.Context, dir string) (bool, error) {
	entries, err := l.files.List(ctx, dir)
	for _, info := range slices.DeleteFunc(entries, func(info storage.FileInfo) bool { return storage.IsHidden(storage.Base(info.Path)) }) {
		if !info.IsDir {
			return true, nil
		} else if holds, err := l.holdsData(ctx, info.Path); holds || err != nil {
			return holds, err
		}
	}
	return false, unlessMissing(err)
}
