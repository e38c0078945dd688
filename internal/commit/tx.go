package commit

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/catalog/overlay"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/grace"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/storage"
)

// Tx is a snapshot with changes laid over it. Its catalog and files are safe for concurrent use.
type Tx struct {
	log      *Log
	id       string
	snapshot *Snapshot
	changes  *overlay.Changes
	files    tree
	drafts   atomic.Uint64
	ended    atomic.Bool

	decided   chan struct{} // closed once it has ended, and the fields below are final
	committed version
	placed    map[string]string // where the commit put each staged file
	unsettled bool              // the commit could not be undone at once

	locking gate
	locks   map[catalog.TableName]string // their claims

	staging sync.Mutex
	stages  []stage
	stageOf map[string]string

	mu        sync.Mutex
	session   *session
	holders   int                        // of the snapshot and the staged files: the transaction until it ends, and its frozen views
	count     int                        // of changes
	undo      []func()                   // for those since the first mark
	depth     int                        // of marks
	fetched   map[catalog.TableName]bool // whether their partitions were too
	locations map[string]*home           // of those tables, and of their partitions that are elsewhere
}

// Begin starts a transaction, which must be committed or rolled back. It does no I/O.
func (l *Log) Begin() *Tx {
	tx := &Tx{
		log: l, id: newID(), snapshot: l.Snapshot(), locking: newGate(), locks: map[catalog.TableName]string{},
		decided: make(chan struct{}), placed: map[string]string{}, holders: 1,
		stageOf: map[string]string{}, fetched: map[catalog.TableName]bool{}, locations: map[string]*home{},
	}
	tx.changes = overlay.NewChanges(watchedCatalog{tx.snapshot.Catalog(), tx}, tx)
	tx.files.tx, tx.files.detached, tx.files.memo = tx, map[string]*storage.FileInfo{}, &memo{listings: map[string]*listing{}}
	return tx
}

// Catalog returns the definitions as the transaction has made them.
func (tx *Tx) Catalog() catalog.Catalog { return tx.changes }

// Files returns the files as the transaction has made them.
func (tx *Tx) Files() storage.FileSystem { return &tx.files }

// ErrEnded is the error of a transaction that has been committed or rolled back.
var ErrEnded = hiveerr.New(hiveerr.Invalid, "the transaction has ended")

// Created reports whether the file at path is one that the transaction has written.
func (tx *Tx) Created(path string) bool {
	tx.files.mu.RLock()
	defer tx.files.mu.RUnlock()
	if p := tx.log.place.Load(); p != nil {
		n, _ := tx.files.resolve(p.canonical(path))
		return n != nil && n.kind == staged
	}
	return false
}

// BeforeRead implements [overlay.Watcher].
func (tx *Tx) BeforeRead(context.Context) error {
	if tx.ended.Load() {
		return ErrEnded
	}
	return nil
}

// AfterRead implements [overlay.Watcher].
func (tx *Tx) AfterRead(context.Context) error { return nil }

// BeforeChange implements [overlay.Owner].
func (tx *Tx) BeforeChange(ctx context.Context) error {
	if tx.log.readOnly {
		return hiveerr.New(hiveerr.Permission, "nothing can be changed, as option %s is set", options.ReadOnly.Key)
	}
	if err := tx.BeforeRead(ctx); err != nil {
		return err
	}
	return tx.snapshot.BeforeRead(ctx)
}

// Changed implements [overlay.Owner].
func (tx *Tx) Changed(undo func()) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.count++; tx.depth > 0 {
		tx.undo = append(tx.undo, undo)
	}
}

// HasChanges reports whether there is anything to commit.
func (tx *Tx) HasChanges() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.count > 0
}

// Do runs a statement, and takes its changes back if it fails or panics. Calls may nest, but not overlap otherwise.
func (tx *Tx) Do(statement func() error) (err error) {
	mark := tx.Mark()
	defer func() {
		if err != nil {
			tx.UndoTo(mark)
		}
		tx.Unmark()
	}()
	defer hiveerr.Recover(&err)
	return statement()
}

// Mark returns a point that [Tx.UndoTo] can go back to, until the matching [Tx.Unmark].
func (tx *Tx) Mark() int {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.depth++
	return len(tx.undo)
}

// Unmark gives up the latest mark.
func (tx *Tx) Unmark() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.depth--; tx.depth == 0 {
		tx.undo = nil
	}
}

// UndoTo takes back the changes since a mark.
func (tx *Tx) UndoTo(mark int) {
	tx.mu.Lock()
	undo := slices.Clone(tx.undo[mark:])
	tx.undo, tx.count = tx.undo[:mark], tx.count-len(undo)
	tx.mu.Unlock()
	for _, undo := range slices.Backward(undo) {
		undo()
	}
}

func (tx *Tx) key(ctx context.Context, path string) (string, error) {
	p, err := tx.log.locate(ctx)
	if err != nil {
		return "", err
	}
	if _, _, name := storage.Split(path); name == "" || name[0] != '/' {
		return "", hiveerr.New(hiveerr.Invalid, "%q is not an absolute path", path)
	}
	return p.canonical(path), nil
}

func (tx *Tx) keyToChange(ctx context.Context, path string) (string, error) {
	if err := tx.BeforeChange(ctx); err != nil {
		return "", err
	}
	return tx.key(ctx, path)
}

// join returns the session under which the transaction makes its claims.
func (tx *Tx) join(ctx context.Context) (*session, error) {
	tx.mu.Lock()
	s := tx.session
	tx.mu.Unlock()
	if s != nil {
		return s, tx.log.confirm(ctx, s)
	}
	s, err := tx.log.join(ctx)
	if err != nil {
		return nil, err
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.session == nil {
		tx.session = s
		s.users.Add(1)
	}
	return tx.session, nil
}

// home returns the folder for our own folders on behalf of a path: its table's, if that is known.
// What is removed belongs to a table that is locked, and never to one that was only read.
func (tx *Tx) home(key string, locked bool) string {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	for dir := parent(key); dir != ""; dir = parent(dir) {
		if known := tx.locations[dir]; known != nil && known.Partition == nil && (!locked || tx.locks[known.Table] != "") {
			return dir
		}
	}
	return parent(key)
}

// homesOf returns the tables and partitions in whose folders a commit changes something.
func (tx *Tx) homesOf(e *entry) (homes []home) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	seen := map[*home]bool{nil: true}
	note := func(path string) {
		if found := covering(tx.locations, path); !seen[found] {
			seen[found], homes = true, append(homes, *found)
		}
	}
	for path := range e.detachedByPath {
		note(path)
	}
	for path := range e.attachedByPath {
		note(path)
	}
	return homes
}

// watchedCatalog notes what a transaction reads of its snapshot.
type watchedCatalog struct {
	catalog.Catalog
	tx *Tx
}

func (c watchedCatalog) note(name catalog.TableName, partitions bool) {
	c.tx.mu.Lock()
	defer c.tx.mu.Unlock()
	c.tx.fetched[name] = c.tx.fetched[name] || partitions
}

func (c watchedCatalog) Table(ctx context.Context, name catalog.TableName) (*catalog.Table, error) {
	c.note(name, false)
	table, err := c.Catalog.Table(ctx, name)
	if err == nil && table.Storage.Location != "" {
		c.tx.mu.Lock()
		defer c.tx.mu.Unlock()
		if key := c.tx.log.place.Load().canonical(table.Storage.Location); c.tx.locations[key] == nil {
			c.tx.locations[key] = &home{Table: table.Name}
		}
	}
	return table, err
}

func (c watchedCatalog) PartitionNames(ctx context.Context, name catalog.TableName, leading ...string) ([]string, error) {
	c.note(name, true)
	return c.Catalog.PartitionNames(ctx, name, leading...)
}

func (c watchedCatalog) Partitions(ctx context.Context, name catalog.TableName, names []string) ([]*catalog.Partition, error) {
	c.note(name, true)
	partitions, err := c.Catalog.Partitions(ctx, name, names)
	c.tx.mu.Lock()
	defer c.tx.mu.Unlock()
	for _, partition := range partitions {
		key := c.tx.log.place.Load().canonical(partition.Storage.Location)
		if known := covering(c.tx.locations, key); known == nil || known.Table != name && c.tx.locations[key] == nil {
			c.tx.locations[key] = &home{name, partition.Values}
		}
	}
	return partitions, err
}

// advance moves the snapshot to the latest version if nothing that was read differs there:
// the transaction then is as if it had begun later.
func (tx *Tx) advance(ctx context.Context) error {
	h, err := tx.snapshot.refresh(ctx)
	tx.mu.Lock()
	reading := tx.holders > 1
	tx.mu.Unlock()
	if err != nil || reading || len(h.finished()) == 0 {
		return err
	}
	tx.files.mu.Lock()
	defer tx.files.mu.Unlock()
	tx.snapshot.mu.Lock()
	defer tx.snapshot.mu.Unlock()
	h = tx.snapshot.history.Load()
	if slices.ContainsFunc(h.finished(), func(r record) bool { return !r.undone && tx.hasRead(r.entry) }) {
		return nil
	}
	_, err = tx.snapshot.rebase(ctx, h.head)
	return err
}

// hasRead reports whether a commit changed something that the transaction has read or changed.
func (tx *Tx) hasRead(e *entry) bool {
	for base := range tx.files.folders() {
		if e.changesFolder(base) {
			return true
		}
	}
	for base := range tx.files.detached {
		if covering(e.detachedByPath, base) != nil {
			return true
		}
	}
	for name, table := range e.before.Tables {
		tx.mu.Lock()
		partitions, fetched := tx.fetched[name]
		tx.mu.Unlock()
		if fetched && slices.Contains(e.Redefined, name) || partitions && len(table.Partitions) > 0 || tx.changes.Touches(name) {
			return true
		}
	}
	return false
}

// MaxState is the greatest size of a state, in bytes.
const MaxState = 16 << 20

const statePrefix = "state-"

func (l *Log) statePath(ctx context.Context, name string) (string, error) {
	if _, err := l.locate(ctx); err != nil {
		return "", err
	}
	if name == "" || len(url.QueryEscape(name)) > 200 {
		return "", hiveerr.New(hiveerr.Invalid, "%.250q cannot name a state: it is empty or too long", name)
	}
	return l.path(stateFolder, statePrefix+url.QueryEscape(name)), nil
}

// State returns what was stored under the name, as the files of a snapshot or transaction have it, or nil.
func (l *Log) State(ctx context.Context, files storage.FileSystem, name string) ([]byte, error) {
	path, err := l.statePath(ctx, name)
	if err == nil { // in a transaction, this makes a later change to the states a change to what was read
		_, err = files.List(ctx, storage.Dir(path))
	}
	var state []byte
	if err == nil {
		state, err = readFile(ctx, files, path, MaxState)
	}
	return state, unlessMissing(err)
}

// States returns the names of the states that start with prefix.
func (l *Log) States(ctx context.Context, files storage.FileSystem, prefix string) (names []string, err error) {
	if _, err := l.locate(ctx); err != nil {
		return nil, err
	}
	entries, err := files.List(ctx, l.path(stateFolder))
	for _, info := range entries {
		if escaped, isState := strings.CutPrefix(storage.Base(info.Path), statePrefix); isState {
			if name, err := url.QueryUnescape(escaped); err == nil && strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	return names, unlessMissing(err)
}

// SetState stores state under the name as part of the transaction, or deletes what is stored if state is nil.
func (tx *Tx) SetState(ctx context.Context, name string, state []byte) error {
	if len(state) > MaxState {
		return hiveerr.New(hiveerr.Limit, "a state may have at most %d MB", MaxState>>20)
	}
	path, err := tx.log.statePath(ctx, name)
	if err != nil {
		return err
	}
	return tx.Do(func() error {
		if err := tx.files.RemoveAll(ctx, path); err != nil || state == nil {
			return err
		}
		return writeFile(ctx, &tx.files, path, state)
	})
}

// Rollback ends the transaction, and frees what it holds. What cannot be freed at once is freed later.
func (tx *Tx) Rollback(ctx context.Context) {
	if tx.ended.CompareAndSwap(false, true) {
		tx.release(ctx)
	}
}

// release frees what an ended transaction holds.
func (tx *Tx) release(ctx context.Context) {
	close(tx.decided)
	for _, path := range tx.locks {
		tx.log.discard(ctx, stage{claim: path})
	}
	tx.letGo(ctx)
}

// letGo frees the snapshot and the staged files, if the caller is the last to hold them.
func (tx *Tx) letGo(ctx context.Context) {
	tx.mu.Lock()
	tx.holders--
	last, s := tx.holders == 0, tx.session
	tx.mu.Unlock()
	if !last {
		return
	}
	tx.snapshot.Close()
	tx.staging.Lock()
	defer tx.staging.Unlock()
	if tx.unsettled {
		tx.log.leaveLitter(tx.stages...)
		tx.log.untidy.Store(true)
	} else {
		tx.log.discard(ctx, tx.stages...)
	}
	if s != nil {
		s.users.Add(-1)
	}
}

// discard removes folders and claims now, or else leaves them to the keeper.
func (l *Log) discard(ctx context.Context, litter ...stage) {
	if len(litter) == 0 {
		return
	}
	ctx, cancel := grace.Context(ctx)
	defer cancel()
	for _, s := range litter {
		if l.removeStage(ctx, s) != nil {
			l.leaveLitter(s)
			l.untidy.Store(true)
		}
	}
}
