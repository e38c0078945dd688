package commit

import (
	"context"
	"slices"

	"github.com/hivedriver/hive/catalog"
)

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
