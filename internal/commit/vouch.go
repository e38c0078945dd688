package commit

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/storage"
)

// Undoing a commit deletes and moves files with the rights of whoever does it, as its journal says.
// This file keeps another user's journal to the folders of the tables that it names.

// home is a table, or a partition outside its table's folder, that has some of a commit's files.
type home struct {
	Table     catalog.TableName `json:"table"`
	Partition []string          `json:"partition,omitempty"`
}

// named returns the tables that a commit changes.
func (e *entry) named() []catalog.TableName {
	names := map[catalog.TableName]bool{}
	for name := range e.before.Tables {
		names[name] = true
	}
	for _, h := range e.Homes {
		names[h.Table] = true
	}
	return slices.Collect(maps.Keys(names))
}

// vouchedEntry returns the journal of a commit that the session may undo.
func (l *Log) vouchedEntry(ctx context.Context, s *session, v version) (*entry, error) {
	e, err := l.readEntry(ctx, v)
	if err != nil {
		return nil, err
	}
	journal, err := l.files.Stat(ctx, l.path(journalFolder, v.fileName()))
	if err != nil || journal.Owner == s.user {
		return e, err
	}
	b := bounds{place: l.place.Load(), folders: map[string]*struct{}{}, databases: map[string]string{}}
	b.allow(l.path(stateFolder))
	if err := b.gather(ctx, l.catalog, e); err != nil {
		return nil, err
	}
	if path := b.trespass(e, v); path != "" {
		return nil, hiveerr.New(hiveerr.Permission, "only its own user, %s, may undo it, as it reaches %s, outside the folders of its tables", journal.Owner, path)
	}
	return e, nil
}

// bounds is where the catalog, and never a journal, says that a commit's tables are or would usually be.
type bounds struct {
	*place
	folders   map[string]*struct{}
	databases map[string]string // their folders
}

func (b bounds) allow(location string) {
	if location != "" {
		b.folders[b.canonical(location)] = &struct{}{}
	}
}

func isPlainName(name string) bool { return name != "" && !strings.ContainsAny(name, `./\`) }

func (b bounds) gather(ctx context.Context, definitions catalog.Catalog, e *entry) error {
	names := slices.Collect(maps.Keys(e.before.Databases))
	for _, table := range e.named() {
		names = append(names, table.Database)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if database, err := definitions.Database(ctx, name); err == nil {
			b.databases[name] = b.canonical(database.Location)
		} else if !hiveerr.Is(err, hiveerr.NotFound) {
			return err
		} else if isPlainName(name) {
			b.databases[name] = storage.Join(b.root, name+".db")
		}
	}
	for _, name := range e.named() {
		if folder := b.databases[name.Database]; folder != "" && isPlainName(name.Table) && name.Table != logFolder {
			b.allow(storage.Join(folder, name.Table))
		}
		if err := b.gatherTable(ctx, definitions, e, name); err != nil && !hiveerr.Is(err, hiveerr.NotFound) {
			return err
		}
	}
	return nil
}

func (b bounds) gatherTable(ctx context.Context, definitions catalog.Catalog, e *entry, name catalog.TableName) error {
	table, err := definitions.Table(ctx, name)
	if err != nil {
		return err
	}
	b.allow(table.Storage.Location)
	var names []string
	if image := e.before.Tables[name]; image != nil {
		for name, partition := range image.Partitions {
			if partition != nil && !b.holds(partition.Storage.Location) {
				names = append(names, name)
			}
		}
	}
	for _, h := range e.Homes {
		if h.Table == name && len(h.Partition) > 0 && len(h.Partition) == len(table.PartitionKeys) {
			names = append(names, catalog.PartitionName(table.PartitionKeys, h.Partition))
		}
	}
	if len(names) == 0 {
		return nil
	}
	partitions, err := definitions.Partitions(ctx, name, names)
	for _, partition := range partitions {
		b.allow(partition.Storage.Location)
	}
	return err
}

func (b bounds) holds(location string) bool { return covering(b.folders, b.canonical(location)) != nil }

func (b bounds) isDatabase(key string) bool {
	return slices.Contains(slices.Collect(maps.Values(b.databases)), key)
}

// trespass returns a path that the journal has no business with, or "".
func (b bounds) trespass(e *entry, v version) string {
	inside := func(key string) bool { return key == b.canonical(key) && b.holds(key) }
	numbered := func(slot string) bool {
		_, err := strconv.ParseUint(storage.Base(slot), 10, 64)
		return err == nil && slot == b.canonical(slot)
	}
	trash, slots := map[string]bool{}, map[string]*detach{}
	for _, dir := range e.Trash {
		if trash[dir] = true; storage.Base(dir) != trashPrefix+v.ID {
			return dir
		}
	}
	for i, d := range e.Detached {
		if slots[d.Slot] = &e.Detached[i]; !inside(d.Path) && !b.isDatabase(d.Path) {
			return d.Path
		} else if !numbered(d.Slot) || !trash[parent(d.Slot)] || !within(d.Path, parent(parent(d.Slot))) {
			return d.Slot
		}
	}
	for _, a := range e.Attached {
		stage := parent(a.Slot)
		if carried := slots[stage]; carried != nil {
			stage = carried.Path
		}
		switch {
		case !inside(a.Path) && (a.Slot != "" || !b.isDatabase(a.Path)):
			return a.Path
		case a.Slot == "":
		case a.Staged && (!numbered(a.Slot) || !strings.HasPrefix(storage.Base(stage), stagePrefix)), !a.Staged && slots[a.Slot] == nil:
			return a.Slot
		}
	}
	return b.misplaced(e)
}

// misplaced returns a location that restoring the definitions would bring within bounds for a later journal, or "".
func (b bounds) misplaced(e *entry) string {
	for name, database := range e.before.Databases {
		if database != nil && (database.Name != name || b.canonical(database.Location) != b.databases[name]) {
			return database.Location + "/"
		}
	}
	for name, table := range e.before.Tables {
		if definition := table.Definition; definition != nil {
			if location := definition.Storage.Location; definition.Name != name || location != "" && !b.holds(location) {
				return location + "/"
			}
		}
		for _, partition := range table.Partitions {
			if partition != nil && !b.holds(partition.Storage.Location) {
				return partition.Storage.Location + "/"
			}
		}
	}
	return ""
}
