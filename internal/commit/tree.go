package commit

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hivedriver/hive/catalog/overlay"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/storage"
)

// tree is a transaction's file system: its snapshot, with changes laid over it that touch nothing real.
type tree struct {
	tx     *Tx
	frozen bool
	*memo

	mu       sync.RWMutex
	top      node                         // its children are file systems, such as "file://"
	detached map[string]*storage.FileInfo // what has been removed or renamed, by its path in the snapshot
}

// memo remembers listings, so that what is overwritten is what was read, whatever other engines add meanwhile.
type memo struct {
	listing  sync.Mutex
	listings map[string]*listing
}

type listing struct {
	done, absent bool
	entries      []storage.FileInfo
}

type nodeKind uint8

const (
	kept    nodeKind = iota // a folder of the snapshot, which leads to changes
	removed                 // nothing is there
	made                    // a new folder, which holds only its children
	staged                  // a new file, at source
	moved                   // what the snapshot has at source
)

type node struct {
	kind     nodeKind
	source   string
	info     storage.FileInfo // without a path; unset if kept or removed
	children map[string]*node
}

// names takes a canonical path apart.
func names(key string) []string {
	start := strings.Index(key, "://") + len("://")
	parts := strings.Split(key[start:], "/")
	parts[0] = key[:start] + parts[0]
	return parts
}

// resolve returns the node at a path, if there is one, and the path in the snapshot that shows there, if one does.
func (t *tree) resolve(key string) (n *node, base string) {
	n = &t.top
	for i, name := range names(key) {
		if n != nil {
			n = n.children[name]
		}
		switch {
		case i == 0:
			base = name
		case n != nil && n.kind == moved:
			base = n.source
		case n != nil && n.kind != kept:
			base = ""
		case base != "":
			base += "/" + name
		}
	}
	return n, base
}

// put sets the node at a path whose folder exists, in a way that can be taken back.
func (t *tree) put(key string, n *node) {
	at, parts := &t.top, names(key)
	for i, name := range parts {
		child := at.children[name]
		if last := i == len(parts)-1; last || child == nil {
			replacement := n
			if !last {
				replacement = &node{}
			}
			if at.children == nil {
				at.children = map[string]*node{}
			}
			replace(t, at.children, name, replacement)
		}
		at = at.children[name]
	}
}

func replace[T any](t *tree, m map[string]*T, key string, value *T) {
	old := m[key]
	m[key] = value
	t.tx.Changed(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if m[key] = old; old == nil {
			delete(m, key)
		}
	})
}

// folders returns what has been listed so far.
func (t *memo) folders() map[string]*listing {
	t.listing.Lock()
	defer t.listing.Unlock()
	return maps.Clone(t.listings)
}

func (t *memo) remembered(base string) (listing, bool) {
	t.listing.Lock()
	defer t.listing.Unlock()
	if known := t.listings[base]; known != nil && known.done {
		return *known, true
	}
	return listing{}, false
}

// remember keeps the first finished listing of a folder, and returns that.
func (t *memo) remember(base string, found listing) listing {
	t.listing.Lock()
	defer t.listing.Unlock()
	if known := t.listings[base]; known == nil || !known.done {
		t.listings[base] = &found
	}
	return *t.listings[base]
}

func (t *tree) listBase(ctx context.Context, base string) (listing, error) {
	if known := t.remember(base, listing{}); known.done { // from now on, a change to it holds the snapshot back
		return known, nil
	}
	entries, err := t.tx.snapshot.Files().List(ctx, spelt(base))
	if err != nil && !missing(err) {
		return listing{}, err
	}
	return t.remember(base, listing{done: true, absent: err != nil, entries: entries}), nil
}

// stat returns nil if nothing has the path. The caller holds mu.
func (t *tree) stat(ctx context.Context, key string) (*storage.FileInfo, error) {
	n, base := t.resolve(key)
	switch {
	case n != nil && n.kind == kept:
		return &storage.FileInfo{IsDir: true}, nil
	case n != nil && n.kind != removed:
		return &n.info, nil
	case base == "":
		return nil, nil
	}
	if own, known := t.remembered(base); known && own.absent {
		return nil, nil
	}
	if folder, known := t.remembered(parent(base)); known {
		i, found := slices.BinarySearchFunc(folder.entries, base, func(info storage.FileInfo, path string) int { return strings.Compare(info.Path, path) })
		if !found {
			return nil, nil
		}
		return &folder.entries[i], nil
	}
	info, err := t.tx.snapshot.Files().Stat(ctx, spelt(base))
	if err != nil {
		return nil, unlessMissing(err)
	}
	return &info, nil
}

func (t *tree) list(ctx context.Context, key, dir string) ([]storage.FileInfo, error) {
	n, base := t.resolve(key)
	found := listing{absent: n == nil || n.kind != made}
	if n != nil && n.kind == staged {
		return nil, storage.Error(&fs.PathError{Op: "list", Path: dir, Err: syscall.ENOTDIR}, dir)
	} else if base != "" {
		var err error
		if found, err = t.listBase(ctx, base); err != nil {
			return nil, err
		}
	}
	if found.absent {
		return nil, notFound(dir)
	}
	if n == nil {
		n = &node{}
	}
	entries := make([]storage.FileInfo, 0, len(found.entries)+len(n.children))
	add := func(name string, info storage.FileInfo) {
		info.Path = storage.Join(dir, name)
		entries = append(entries, info)
	}
	for _, info := range found.entries {
		if child := n.children[storage.Base(info.Path)]; child == nil || child.kind == kept {
			add(storage.Base(info.Path), info)
		}
	}
	for name, child := range n.children {
		if child.kind != kept && child.kind != removed {
			add(name, child.info)
		}
	}
	sortByPath(entries)
	return entries, nil
}

func (t *tree) read(ctx context.Context, path string, do func(key string) error) error {
	if !t.frozen && t.tx.ended.Load() {
		return ErrEnded
	}
	key, err := t.tx.key(ctx, path)
	if err != nil {
		return err
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return do(key)
}

func (t *tree) change(ctx context.Context, path string, do func(key string) error) error {
	if t.frozen {
		return overlay.ErrReadOnly
	}
	key, err := t.tx.keyToChange(ctx, path)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return storage.Error(do(key), path)
}

func (t *tree) Stat(ctx context.Context, path string) (info storage.FileInfo, err error) {
	err = t.read(ctx, path, func(key string) error {
		found, err := t.mustStat(ctx, key)
		if err == nil {
			info, info.Path = *found, path
		}
		return err
	})
	return info, err
}

func (t *tree) mustStat(ctx context.Context, key string) (*storage.FileInfo, error) {
	info, err := t.stat(ctx, key)
	if info == nil && err == nil {
		err = notFound(key)
	}
	return info, err
}

func (t *tree) List(ctx context.Context, dir string) (entries []storage.FileInfo, err error) {
	err = t.read(ctx, dir, func(key string) error {
		entries, err = t.list(ctx, key, dir)
		return err
	})
	return entries, err
}

func (t *tree) Open(ctx context.Context, path string) (file storage.File, err error) {
	err = t.read(ctx, path, func(key string) error {
		switch n, base := t.resolve(key); {
		case n != nil && n.kind == staged:
			file, err = t.tx.openStaged(ctx, n.source)
		case base != "":
			file, err = t.tx.snapshot.Files().Open(ctx, base)
		default:
			err = notFound(path)
		}
		return err
	})
	return file, err
}

func (t *tree) mustBeFree(ctx context.Context, key string) error {
	info, err := t.stat(ctx, key)
	if info != nil {
		return hiveerr.New(hiveerr.AlreadyExists, "%s: %w", key, fs.ErrExist)
	}
	return err
}

// Create makes a file that appears when it is closed.
func (t *tree) Create(ctx context.Context, path string) (storage.Writer, error) {
	if err := t.change(ctx, path, func(key string) error { return t.mustBeFree(ctx, key) }); err != nil {
		return nil, err
	}
	draft, err := t.tx.Draft(ctx, path)
	if err != nil {
		return nil, err
	}
	return createdFile{draft, ctx}, nil
}

func (t *tree) add(ctx context.Context, d *Draft) error {
	return t.change(ctx, d.path, func(key string) error {
		if err := t.makeDir(ctx, parent(key)); err != nil {
			return err
		}
		if err := t.mustBeFree(ctx, key); err != nil {
			return err
		}
		t.put(key, &node{kind: staged, source: d.slot, info: storage.FileInfo{Size: d.size, ModTime: time.Now()}})
		return nil
	})
}

func (t *tree) MakeDir(ctx context.Context, dir string) error {
	return t.change(ctx, dir, func(key string) error { return t.makeDir(ctx, key) })
}

func (t *tree) makeDir(ctx context.Context, key string) error {
	if key == "" || parent(key) == "" {
		return nil
	}
	info, err := t.stat(ctx, key)
	switch {
	case err != nil, info != nil && info.IsDir:
		return err
	case info != nil:
		return &fs.PathError{Op: "mkdir", Path: key, Err: syscall.ENOTDIR}
	}
	if err := t.makeDir(ctx, parent(key)); err != nil {
		return err
	}
	if _, base := t.resolve(key); base != "" {
		t.remember(base, listing{done: true, absent: true})
	}
	t.put(key, &node{kind: made, info: storage.FileInfo{IsDir: true, ModTime: time.Now()}})
	return nil
}

// take removes what has a path, and returns a node that can stand for it elsewhere.
func (t *tree) take(key string, info *storage.FileInfo) *node {
	n, base := t.resolve(key)
	if n == nil || n.kind == kept {
		lifted := &node{kind: moved, source: base, info: *info}
		if n != nil {
			lifted.children = n.children
		}
		replace(t, t.detached, base, &lifted.info)
		n = lifted
	}
	t.put(key, &node{kind: removed})
	return n
}

func (t *tree) Rename(ctx context.Context, from, to string) error {
	target, err := t.tx.keyToChange(ctx, to)
	if err != nil {
		return err
	}
	return t.change(ctx, from, func(key string) error {
		info, err := t.mustStat(ctx, key)
		if err != nil || key == target && !info.IsDir {
			return err
		}
		if within(target, key) && key != target || names(key)[0] != names(target)[0] {
			return hiveerr.New(hiveerr.Invalid, "%s cannot be moved to %s, which is inside it or on another file system", from, to)
		}
		if folder, err := t.mustStat(ctx, parent(target)); err != nil {
			return err
		} else if !folder.IsDir {
			return &fs.PathError{Op: "rename to", Path: to, Err: syscall.ENOTDIR}
		}
		replaced, err := t.stat(ctx, target)
		switch {
		case err != nil:
			return err
		case replaced != nil && (replaced.IsDir || info.IsDir):
			return t.mustBeFree(ctx, target)
		case replaced != nil:
			t.take(target, replaced)
		}
		t.put(target, t.take(key, info))
		return nil
	})
}

func (t *tree) Remove(ctx context.Context, path string) error { return t.remove(ctx, path, false) }

func (t *tree) RemoveAll(ctx context.Context, path string) error {
	return unlessMissing(t.remove(ctx, path, true))
}

func (t *tree) remove(ctx context.Context, path string, all bool) error {
	return t.change(ctx, path, func(key string) error {
		info, err := t.mustStat(ctx, key)
		if err != nil {
			return err
		}
		if info.IsDir { // the listing is remembered, and the commit checks that nothing has been added to it
			if entries, err := t.list(ctx, key, path); err != nil {
				return err
			} else if len(entries) > 0 && !all {
				return &fs.PathError{Op: "remove", Path: path, Err: syscall.ENOTEMPTY}
			}
		}
		t.take(key, info)
		return nil
	})
}

// SyncDir does nothing: the commit makes everything durable.
func (t *tree) SyncDir(context.Context, string) error { return nil }
