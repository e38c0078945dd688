package overlay

import (
	"context"
	"maps"
	"slices"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/basicstats"
)

// Restoration puts back what a [Plan] replaced, however many of its calls were made. It may be repeated.
type Restoration struct {
	Target catalog.Catalog
	Before Patch
	// Late says that other engines may have written since, so that old statistics cannot be trusted.
	Late bool
	// Adopted reports whether another engine has put data in a folder that the commit made.
	// A new table or partition that is there stays.
	Adopted func(ctx context.Context, location string) (bool, error)
	// Check may forbid going on.
	Check func(context.Context) error
}

// Run makes the target as it was.
func (r Restoration) Run(ctx context.Context) error {
	var steps []func() error
	for _, exists := range []bool{true, false} { // databases are there before their tables, and go after them
		for _, name := range sortedKeys(r.Before.Databases) {
			if before := r.Before.Databases[name]; (before != nil) == exists {
				steps = append(steps, func() error { return r.database(ctx, name, before) })
			}
		}
		for _, name := range sortedNames(r.Before.Tables) {
			if before := r.Before.Tables[name]; exists && before.Definition != nil {
				steps = append(steps, func() error { return r.oldTable(ctx, before) })
			}
		}
		for _, name := range sortedNames(r.Before.Tables) {
			if exists && r.Before.Tables[name].Definition == nil {
				steps = append(steps, func() error { return r.newTable(ctx, name) })
			}
		}
	}
	for _, step := range steps {
		if err := r.Check(ctx); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r Restoration) database(ctx context.Context, name string, before *catalog.Database) error {
	now, err := orNil(r.Target.Database(ctx, name))
	switch {
	case err != nil, now == nil && before == nil:
		return err
	case now == nil:
		return r.Target.CreateDatabase(ctx, before)
	case before == nil:
		if tables, err := r.Target.Tables(ctx, name); err != nil || len(tables) > 0 { // another engine's
			return err
		}
		return r.Target.DropDatabase(ctx, name)
	case sameDatabase(now, before):
		return nil
	}
	return putDatabase(ctx, r.Target, before)
}

func (r Restoration) newTable(ctx context.Context, name catalog.TableName) error {
	now, err := orNil(r.Target.Table(ctx, name))
	if now == nil {
		return err
	}
	if adopted, err := r.Adopted(ctx, now.Storage.Location); adopted || err != nil {
		return err
	}
	return r.Target.DropTable(ctx, name)
}

func (r Restoration) oldTable(ctx context.Context, before *Table) error {
	want := before.Definition.Clone()
	if r.Late {
		basicstats.Clear(want.Properties)
	}
	now, err := orNil(r.Target.Table(ctx, want.Name))
	if renamed := r.Before.Tables[before.Alias]; now == nil && err == nil && renamed != nil && renamed.Definition == nil {
		now, err = orNil(r.Target.Table(ctx, before.Alias)) // renaming it back keeps what only the catalog knows of it
	}
	switch {
	case err != nil:
		return err
	case now == nil && !before.Whole: // another engine has dropped it
		return nil
	case now == nil:
		if err = r.Target.CreateTable(ctx, want); hiveerr.Is(err, hiveerr.NotFound) { // or its database
			return nil
		}
	case now.Name != want.Name || !SameTable(now, want) || !sameStatistics(now.Properties, before.Definition.Properties):
		err = putTable(ctx, r.Target, now.Name, want)
		if before.Whole && err != nil && !isTransient(err) {
			if err = r.Target.DropTable(ctx, now.Name); err == nil {
				err = r.Target.CreateTable(ctx, want)
			}
		}
	}
	if err != nil {
		return err
	}
	return r.partitions(ctx, before)
}

func isTransient(err error) bool {
	return slices.Contains([]hiveerr.Code{hiveerr.Unavailable, hiveerr.UnknownOutcome, hiveerr.Canceled, hiveerr.IO, hiveerr.Permission},
		hiveerr.From(err, hiveerr.IO).Code)
}

func (r Restoration) partitions(ctx context.Context, before *Table) (err error) {
	table := before.Definition
	var stored map[string]*catalog.Partition
	if before.Whole {
		stored, err = fetchAllPartitions(ctx, r.Target, table)
	} else {
		stored, err = fetchPartitions(ctx, r.Target, table, sortedKeys(before.Partitions))
	}
	if err != nil {
		return err
	}
	all := maps.Clone(stored)
	maps.Copy(all, before.Partitions)
	changes := partitionChanges{keys: table.PartitionKeys}
	for _, name := range sortedKeys(all) {
		now, want := stored[name], before.Partitions[name]
		if now != nil && want == nil {
			if adopted, err := r.Adopted(ctx, now.Storage.Location); err != nil {
				return err
			} else if adopted {
				want = now
			}
		} else if now != nil && samePartition(now, want) && sameStatistics(now.Properties, want.Properties) {
			continue
		}
		changes.note(name, now, want, r.Late)
	}
	for _, call := range changes.calls(r.Target, table.Name) {
		if err := call(ctx); err != nil {
			return err
		}
	}
	return nil
}

// partitionChanges gathers changes to a table's partitions into three calls.
type partitionChanges struct {
	keys    []catalog.Column
	added   []*catalog.Partition
	altered map[string]*catalog.Partition
	dropped []string
}

// note records how to get from now to want, either of which may be nil.
func (c *partitionChanges) note(name string, now, want *catalog.Partition, withoutStatistics bool) {
	if want != nil && withoutStatistics {
		want = want.Clone()
		basicstats.Clear(want.Properties)
	}
	switch {
	case now == nil && want == nil:
	case now == nil:
		c.added = append(c.added, want)
	case want == nil:
		c.dropped = append(c.dropped, name)
	case !samePartition(now, want) || !sameStatistics(now.Properties, want.Properties):
		if c.altered == nil {
			c.altered = map[string]*catalog.Partition{}
		}
		c.altered[name] = want
	}
}

// calls returns calls that may each be repeated.
func (c partitionChanges) calls(target catalog.Catalog, table catalog.TableName) (calls []func(context.Context) error) {
	if len(c.added) > 0 {
		calls = append(calls, func(ctx context.Context) error { return target.AddPartitions(ctx, table, c.added) })
	}
	if len(c.altered) > 0 {
		calls = append(calls, func(ctx context.Context) error {
			return target.AlterPartitions(ctx, table, sortedKeys(c.altered), func(now *catalog.Partition) error {
				want := c.altered[catalog.PartitionName(c.keys, now.Values)].Clone()
				keepTime(want.Properties, now.Properties)
				*now = *want
				return nil
			})
		})
	}
	if len(c.dropped) > 0 {
		calls = append(calls, func(ctx context.Context) error { return target.DropPartitions(ctx, table, c.dropped) })
	}
	return calls
}

func putDatabase(ctx context.Context, target catalog.Catalog, database *catalog.Database) error {
	return target.AlterDatabase(ctx, database.Name, func(now *catalog.Database) error {
		*now = *database.Clone()
		return nil
	})
}

func putTable(ctx context.Context, target catalog.Catalog, name catalog.TableName, table *catalog.Table) error {
	return target.AlterTable(ctx, name, func(now *catalog.Table) error {
		want := table.Clone()
		keepTime(want.Properties, now.Properties)
		*now = *want
		return nil
	})
}

// keepTime leaves the time of the last change to the catalog.
func keepTime(want, now map[string]string) {
	if want[ddlTime] = now[ddlTime]; now[ddlTime] == "" {
		delete(want, ddlTime)
	}
}
