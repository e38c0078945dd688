// Package types describes Hive's data types and single values of them.
package types

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Numbers come in the order in which they widen.
const (
	KindVoid Kind = iota // the type of an untyped NULL
	KindBoolean
	KindTinyInt
	KindSmallInt
	KindInt
	KindBigInt
	KindDecimal
	KindFloat
	KindDouble
	KindString
	KindVarchar
	KindChar
	KindBinary
	KindDate
	KindTimestamp
	KindIntervalYearMonth
	KindIntervalDayTime
	KindArray
	KindMap
	KindStruct
	KindUnion
)

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "decimal", "float", "double",
	"string", "varchar", "char", "binary", "date", "timestamp", "interval_year_month", "interval_day_time",
	"array", "map", "struct", "uniontype",
}

// String gives the kind's name in Hive, in lower case.
func (k Kind) String() string { return kindNames[k] }

// Limits on types.
const (
	MaxPrecision     = 38
	MaxCharLength    = 255
	MaxVarcharLength = 65535
	MaxDepth         = 100 // of nested types
)

// Type is a Hive data type. The zero Type is [Void]. A Type is never changed once made.
type Type struct {
	Kind      Kind
	Precision uint8 // of a DECIMAL
	Scale     uint8 // of a DECIMAL
	Length    int32 // of a CHAR or VARCHAR, in characters
	// Fields holds an array's element, a map's key and value, a struct's fields or a union's alternatives.
	Fields []Field
}

// Field is a named type: a column, or a part of a nested type.
type Field struct {
	Name string
	Type Type
}

// The types without parameters.
var (
	Void              = Type{Kind: KindVoid}
	Boolean           = Type{Kind: KindBoolean}
	TinyInt           = Type{Kind: KindTinyInt}
	SmallInt          = Type{Kind: KindSmallInt}
	Int               = Type{Kind: KindInt}
	BigInt            = Type{Kind: KindBigInt}
	Float             = Type{Kind: KindFloat}
	Double            = Type{Kind: KindDouble}
	String            = Type{Kind: KindString}
	Binary            = Type{Kind: KindBinary}
	Date              = Type{Kind: KindDate}
	Timestamp         = Type{Kind: KindTimestamp}
	IntervalYearMonth = Type{Kind: KindIntervalYearMonth}
	IntervalDayTime   = Type{Kind: KindIntervalDayTime}
)

// Decimal returns DECIMAL(precision, scale). [Type.Validate] checks the parameters.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: clampToByte(precision), Scale: clampToByte(scale)}
}

// clampToByte keeps a parameter that is out of range out of range.
func clampToByte(n int) uint8 { return uint8(min(uint(n), 255)) }

// Varchar returns VARCHAR(length).
func Varchar(length int) Type { return Type{Kind: KindVarchar, Length: int32(min(length, 1<<30))} }

// Char returns CHAR(length).
func Char(length int) Type { return Type{Kind: KindChar, Length: int32(min(length, 1<<30))} }

// Array returns ARRAY<element>.
func Array(element Type) Type { return Type{Kind: KindArray, Fields: []Field{{Type: element}}} }

// Map returns MAP<key, value>.
func Map(key, value Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{Type: key}, {Type: value}}}
}

// Struct returns STRUCT<fields>.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Union returns UNIONTYPE<alternatives>.
func Union(alternatives ...Type) Type {
	fields := make([]Field, len(alternatives))
	for i, alternative := range alternatives {
		fields[i].Type = alternative
	}
	return Type{Kind: KindUnion, Fields: fields}
}

// Element returns the element type of an array, or the value type of a map.
func (t Type) Element() Type { return t.Fields[len(t.Fields)-1].Type }

// Key returns the key type of a map.
func (t Type) Key() Type { return t.Fields[0].Type }

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= KindTinyInt && t.Kind <= KindBigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is an integer, decimal or floating type.
func (t Type) IsNumeric() bool { return t.Kind >= KindTinyInt && t.Kind <= KindDouble }

// IsText reports whether t is STRING, VARCHAR or CHAR.
func (t Type) IsText() bool { return t.Kind >= KindString && t.Kind <= KindChar }

// IsNested reports whether t is an array, map, struct or union.
func (t Type) IsNested() bool { return t.Kind >= KindArray }

// IntegerRange returns the least and greatest value of an integer type.
func (t Type) IntegerRange() (least, greatest int64) {
	least = -1 << (8<<(t.Kind-KindTinyInt) - 1)
	return least, ^least
}

// Equal reports whether t and other are the same type. Field names match in any letter case.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale && t.Length == other.Length &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
		})
}

// Within reports whether every value of t is also a value of wider, stored the same way,
// so that converting it changes nothing and statistics of one type hold for the other.
func (t Type) Within(wider Type) bool {
	switch {
	case t.IsInteger() && wider.IsInteger(), t.IsFloating() && wider.IsFloating():
		return t.Kind <= wider.Kind
	case t.Kind == KindDecimal && wider.Kind == KindDecimal:
		return t.Scale == wider.Scale && t.Precision <= wider.Precision
	case t.IsText() && wider.Kind == KindString:
		return true
	case t.IsText() && t.Kind == wider.Kind:
		return t.Length <= wider.Length
	}
	return t.Equal(wider)
}

// FieldIndex returns the position of the field with the name, in any letter case, or -1.
func FieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// String gives the type as the metastore spells it, such as "map<string,decimal(10,2)>".
func (t Type) String() string {
	switch {
	case t.Kind == KindDecimal:
		return "decimal(" + strconv.Itoa(int(t.Precision)) + "," + strconv.Itoa(int(t.Scale)) + ")"
	case t.Kind == KindVarchar, t.Kind == KindChar:
		return t.Kind.String() + "(" + strconv.Itoa(int(t.Length)) + ")"
	case !t.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = field.Type.String()
		if t.Kind == KindStruct {
			parts[i] = field.Name + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}
