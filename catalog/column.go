package catalog

import (
	"cmp"

	"github.com/hivedriver/hive/types"
)

// NewColumn returns a column whose type is given as the metastore spells it.
// A type that the driver does not know is kept in UnsupportedType.
func NewColumn(name, typeText, comment string) Column {
	parsed, err := types.Parse(typeText)
	if err != nil {
		return Column{Name: name, Comment: comment, UnsupportedType: typeText}
	}
	return Column{Name: name, Type: parsed, Comment: comment}
}

// TypeText gives the column's type as the metastore spells it, whether or not the driver knows it.
func (c Column) TypeText() string { return cmp.Or(c.UnsupportedType, c.Type.String()) }

// Equal reports whether two columns have the same name, type and comment.
func (c Column) Equal(other Column) bool {
	return c.Name == other.Name && c.Comment == other.Comment && c.UnsupportedType == other.UnsupportedType && c.Type.Equal(other.Type)
}
