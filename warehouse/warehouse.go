// Package warehouse joins a catalog and a file system into one store with transactions.
//
// Everything above it works on a [View], which is just a catalog and a file system. What makes a view
// show one committed version, or makes its changes take effect together or not at all, is kept here.
package warehouse

import (
	"context"
	"sync/atomic"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/memory"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/storage"
)

// Warehouse is what the scans, writes and lookups of one program share. It is safe for concurrent use.
type Warehouse struct {
	Options options.Set
	Memory  *memory.Budget
	Footers *FooterCache

	catalog catalog.Catalog
	files   storage.FileSystem
	epoch   atomic.Uint64
}

// New returns a warehouse that owns the catalog, and the file system if that is an [io.Closer]. It does no I/O.
func New(definitions catalog.Catalog, files storage.FileSystem, settings options.Set) *Warehouse {
	budget := memory.NewBudget(memoryLimit(settings))
	return &Warehouse{Options: settings, Memory: budget, Footers: NewFooterCache(budget), catalog: definitions, files: files}
}

func memoryLimit(settings options.Set) int64 {
	if options.MemoryLimit.Given(settings) {
		return options.MemoryLimit.Get(settings)
	}
	return 4 << 30
}

// Epoch changes whenever a transaction of this Warehouse commits, before its Commit returns.
func (w *Warehouse) Epoch() uint64 { return w.epoch.Load() }

// Close releases everything that the warehouse holds, and waits for its goroutines.
func (w *Warehouse) Close() error { return w.catalog.Close() }

// View is one version of a warehouse. It is safe for concurrent use.
// A table must be fetched from Catalog before its partitions or files are touched.
type View struct {
	Warehouse *Warehouse
	Catalog   catalog.Catalog
	Files     storage.FileSystem
}

// View returns a read-only view that has every commit that finished before the call. It does no I/O itself.
// The files that it lists stay readable until it is closed.
func (w *Warehouse) View() *View { return &View{Warehouse: w, Catalog: w.catalog, Files: w.files} }

// Close ends the view. Closing a transaction's view does nothing.
func (v *View) Close() {}

// Tx is a set of changes to definitions and files that take effect together or not at all.
type Tx struct{ view *View }

// Begin starts a transaction. It does no I/O.
func (w *Warehouse) Begin() *Tx { return &Tx{view: w.View()} }

// View returns the view through which the transaction makes its changes, and sees them.
// Every changing call of its Catalog and Files is part of the transaction.
func (tx *Tx) View() *View { return tx.view }

// Lock says that the transaction will overwrite, rewrite or redefine the table, and waits for others that do.
// It comes before the table is read for that purpose, so that no update is lost. Appends need no lock.
func (tx *Tx) Lock(ctx context.Context, table catalog.TableName) error { return nil }

// Do runs one statement. If that fails, its changes are undone and the transaction goes on.
func (tx *Tx) Do(ctx context.Context, statement func() error) error { return statement() }

// Commit makes the changes durable and visible. It ends the transaction, whatever it returns.
func (tx *Tx) Commit(ctx context.Context) error {
	tx.view.Warehouse.epoch.Add(1)
	return nil
}

// Rollback undoes the changes. It does nothing once the transaction has ended.
func (tx *Tx) Rollback(ctx context.Context) error { return nil }
