package hive

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"reflect"
	"strings"

	"github.com/hivedriver/hive/types"
)

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = (*rows)(nil)

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.result.Columns[i].Type.Kind.String())
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	t := r.result.Columns[i].Type
	if t.Kind == types.KindString || t.Kind == types.KindBinary {
		return math.MaxInt64, true
	}
	return int64(t.Length), t.Length > 0
}

// ColumnTypeNullable says that any column may be NULL: other engines do not enforce NOT NULL.
func (r *rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.result.Columns[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == types.KindDecimal
}

// ColumnTypeScanType returns a type that can take every value of the column, NULL included.
func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.result.Columns[i].Type; {
	case t.IsInteger():
		return reflect.TypeFor[sql.NullInt64]()
	case t.IsFloating():
		return reflect.TypeFor[sql.NullFloat64]()
	case t.Kind == types.KindBoolean:
		return reflect.TypeFor[sql.NullBool]()
	case t.Kind == types.KindBinary:
		return reflect.TypeFor[[]byte]()
	case t.Kind == types.KindDate, t.Kind == types.KindTimestamp:
		return reflect.TypeFor[sql.NullTime]()
	}
	return reflect.TypeFor[sql.NullString]()
}
