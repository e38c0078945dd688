package ddl

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
)

// This file finds who else has files in a folder that is to be deleted or moved.
//
// No catalog can be searched by location. So each unusual location that this driver gives a table or partition is
// noted in a state of the warehouse, whose name tells where it is. Those of other engines are found by a survey.

// surveyLimit is how many databases and tables, and how many of a table's own partitions, a survey reads.
const surveyLimit = 500

const notePrefix = "folder-"

// fingerprint abbreviates a folder, so that that of a folder inside it starts alike.
func fingerprint(location string) string {
	const deepest = 32
	var text strings.Builder
	names := strings.FieldsFunc(folderOf(location), func(c rune) bool { return c == '/' })
	for _, name := range names[:min(len(names), deepest)] {
		text.WriteString(digest(name)[:4])
	}
	return text.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func noteSuffix(name catalog.TableName) string { return "-" + digest(name.String()) }

// noteFolder records that a table has files in or below a folder.
func (r *runner) noteFolder(name catalog.TableName, folder string) error {
	return r.note(name, notePrefix+fingerprint(folder))
}

func (r *runner) note(name catalog.TableName, place string) error {
	if known, err := r.State(r.ctx, place+noteSuffix(name)); known != nil || err != nil {
		return err
	}
	return r.tx.SetState(r.ctx, place+noteSuffix(name), []byte(name.String()))
}

// noteLocation records a table's location, unless it is the usual one.
func (r *runner) noteLocation(name catalog.TableName, location string) error {
	usual, err := r.defaultLocation(name)
	if err != nil || location == "" || samePlace(usual, location) {
		return err
	}
	return r.noteFolder(name, location)
}

// notePartitions records the partitions that are not in their usual folders. Those of one tree share a note.
func (r *runner) notePartitions(table *catalog.Table, partitions ...*catalog.Partition) error {
	roots := map[string]bool{}
	for _, partition := range partitions {
		if location := partition.Storage.Location; !samePlace(location, usualFolder(table, partition.Values)) {
			roots[path.Join(folderOf(location), strings.Repeat("../", len(partition.Values)))] = true
		}
	}
	for root := range roots {
		if err := r.noteFolder(table.Name, root); err != nil {
			return err
		}
	}
	return nil
}

// passNotes gives a table's notes to its new name, or deletes them if that is nil.
func (r *runner) passNotes(from catalog.TableName, to *catalog.TableName) error {
	notes, err := r.States(r.ctx, notePrefix)
	suffix := noteSuffix(from)
	for i := 0; err == nil && i < len(notes); i++ {
		if place, ours := strings.CutSuffix(notes[i], suffix); ours {
			if err = r.tx.SetState(r.ctx, notes[i], nil); err == nil && to != nil {
				err = r.note(*to, place)
			}
		}
	}
	return err
}

// notedAt returns the tables that are noted to have files at, in or around a folder.
func (r *runner) notedAt(folder string) (map[catalog.TableName]bool, error) {
	notes, err := r.States(r.ctx, notePrefix)
	tables, wanted := map[catalog.TableName]bool{}, fingerprint(folder)
	for i := 0; err == nil && i < len(notes); i++ {
		if place, _, _ := strings.Cut(notes[i][len(notePrefix):], "-"); strings.HasPrefix(place, wanted) || strings.HasPrefix(wanted, place) {
			var text []byte
			if text, err = r.State(r.ctx, notes[i]); err == nil {
				database, table, _ := strings.Cut(string(text), ".")
				tables[catalog.TableName{Database: database, Table: table}] = true
			}
		}
	}
	return tables, err
}

// survey is what a statement has read of the catalog.
type survey struct {
	limit     int
	databases []string // their locations
	tables    []*catalog.Table
}

// unlessHidden drops the error for something that has been dropped meanwhile, or that the user may not see.
func unlessHidden(err error) error {
	return unless(true, hiveerr.NotFound, unless(true, hiveerr.Permission, err))
}

// surveyed reads up to limit definitions, starting with those of a database.
func (r *runner) surveyed(first string, limit int) (*survey, error) {
	if r.survey.limit >= limit {
		return &r.survey, nil
	}
	databases, err := r.Catalog.Databases(r.ctx)
	if err != nil {
		return nil, err
	}
	found := survey{limit: limit}
	var names []catalog.TableName
	for _, name := range append([]string{first}, added([]string{first}, databases)...) {
		if len(found.databases)+len(names) >= limit {
			break
		}
		var tables []string
		database, err := r.Catalog.Database(r.ctx, name)
		if err == nil {
			found.databases = append(found.databases, database.Location)
			tables, err = r.Catalog.Tables(r.ctx, name)
		}
		if err = unlessHidden(err); err != nil {
			return nil, err
		}
		for _, table := range tables[:min(len(tables), limit-len(names))] {
			names = append(names, catalog.TableName{Database: name, Table: table})
		}
	}
	found.tables = make([]*catalog.Table, len(names))
	err = r.inParallel(len(names), func(i int) (err error) {
		found.tables[i], err = r.Catalog.Table(r.ctx, names[i])
		return unlessHidden(err)
	})
	if err != nil {
		return nil, err
	}
	found.tables = slices.DeleteFunc(found.tables, func(table *catalog.Table) bool { return table == nil })
	r.survey = found
	return &r.survey, nil
}

// locationsOf returns a table's location, and the one that Spark may keep apart from it.
func locationsOf(table *catalog.Table) []string {
	return []string{table.Storage.Location, table.Storage.SerDeProperties["path"]}
}

// neighbours holds the folders of others that are at or in a table's folder.
type neighbours struct {
	folderSet
	selfNoted bool // the table may have partitions in unusual folders itself
}

// neighboursOf finds who else has files in a table's folder. A table has its usual folder even inside another's;
// one that LOCATION chose, it has not. With whole, all of the catalog is surveyed for the latter.
func (r *runner) neighboursOf(table *catalog.Table, whole bool) (n neighbours, err error) {
	folder, touches, limit := table.Storage.Location, mayHold, surveyLimit
	if usual, err := r.defaultLocation(table.Name); err != nil {
		return n, err
	} else if !samePlace(usual, folder) {
		if touches = mayOverlap; whole {
			limit = math.MaxInt
		}
	}
	known, err := r.surveyed(table.Name.Database, limit)
	if err != nil {
		return n, err
	}
	noted, err := r.notedAt(folder)
	if err != nil {
		return n, err
	}
	n = neighbours{newFolderSet(), noted[table.Name]}
	for _, location := range known.databases {
		if mayHold(folder, location) {
			n.add(location)
		}
	}
	suspects := maps.Clone(noted) // whether their partitions are too
	for _, other := range known.tables {
		if slices.ContainsFunc(locationsOf(other), func(location string) bool { return touches(folder, location) }) {
			suspects[other.Name] = noted[other.Name]
		}
	}
	delete(suspects, table.Name)
	for name, withPartitions := range suspects {
		locations, err := r.presentLocations(name, withPartitions)
		if err = unlessHidden(err); err != nil {
			return n, err
		}
		for _, location := range locations {
			if touches(folder, location) {
				n.add(location)
			}
		}
	}
	return n, nil
}

func (r *runner) presentLocations(name catalog.TableName, withPartitions bool) ([]string, error) {
	table, err := r.Catalog.Table(r.ctx, name)
	if err != nil {
		return nil, err
	}
	locations := locationsOf(table)
	if !withPartitions {
		return locations, nil
	}
	parts, err := r.parts(table, nil)
	for _, part := range parts {
		locations = append(locations, storageOf(table, part).Location)
	}
	return locations, err
}

// ownsFolder reports whether the table's whole folder is its own to delete or move.
func (r *runner) ownsFolder(table *catalog.Table) (bool, error) {
	folder := table.Storage.Location
	if !ownsFiles(table) || folder == "" || folderOf(folder) == "/" {
		return false, nil
	}
	others, err := r.neighboursOf(table, true)
	return err == nil && !others.overlaps(folder), err
}

// ownedPartitions returns those of some partitions whose folders the table may delete or move:
// those within its own folder that no other table or partition shares.
func (r *runner) ownedPartitions(table *catalog.Table, partitions []*catalog.Partition) ([]*catalog.Partition, error) {
	owned := slices.DeleteFunc(slices.Clone(partitions), func(partition *catalog.Partition) bool {
		rest, inside := below(table.Storage.Location, partition.Storage.Location)
		return !inside || rest == ""
	})
	if !ownsFiles(table) || len(owned) == 0 {
		return nil, nil
	}
	others, err := r.neighboursOf(table, false)
	if err != nil {
		return nil, err
	}
	names, err := r.Catalog.PartitionNames(r.ctx, table.Name)
	if err != nil {
		return nil, err
	}
	leaving := map[string]bool{}
	for _, partition := range partitions {
		leaving[nameOf(table, partition)] = true
	}
	if names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return leaving[name] }); !others.selfNoted {
		names = names[max(len(names)-surveyLimit, 0):] // an alias such as day=latest sorts last
	}
	staying, err := r.Catalog.Partitions(r.ctx, table.Name, names)
	if err != nil {
		return nil, err
	}
	for _, other := range staying {
		others.add(other.Storage.Location)
	}
	return slices.DeleteFunc(owned, func(partition *catalog.Partition) bool { return others.overlaps(partition.Storage.Location) }), nil
}
