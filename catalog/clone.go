package catalog

import (
	"maps"
	"slices"
)

// Clone returns a copy that may be changed freely. Its Properties are never nil.
func (d *Database) Clone() *Database {
	clone := *d
	clone.Properties = cloneProperties(d.Properties)
	return &clone
}

// Clone returns a copy that may be changed freely. Its maps are never nil.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Storage = t.Storage.Clone()
	clone.PartitionKeys = slices.Clone(t.PartitionKeys)
	clone.Properties = cloneProperties(t.Properties)
	return &clone
}

// Clone returns a copy that may be changed freely. Its maps are never nil.
func (p *Partition) Clone() *Partition {
	clone := *p
	clone.Values = slices.Clone(p.Values)
	clone.Storage = p.Storage.Clone()
	clone.Properties = cloneProperties(p.Properties)
	return &clone
}

// Clone returns a copy that may be changed freely. Its SerDeProperties are never nil.
func (s StorageDescriptor) Clone() StorageDescriptor {
	s.Columns = slices.Clone(s.Columns)
	s.SerDeProperties = cloneProperties(s.SerDeProperties)
	s.BucketColumns = slices.Clone(s.BucketColumns)
	s.SortColumns = slices.Clone(s.SortColumns)
	return s
}

func cloneProperties(properties map[string]string) map[string]string {
	clone := make(map[string]string, len(properties))
	maps.Copy(clone, properties)
	return clone
}
