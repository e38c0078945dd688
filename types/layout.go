package types

// Layout is how values of a type are held in a [Value] or a column vector.
// Types share layouts so that comparing, hashing and copying are each written a few times only.
type Layout uint8

// The layouts.
const (
	// LayoutInteger is a signed integer: 0 or 1 for BOOLEAN, the unscaled value for DECIMAL, days since
	// 1970-01-01 for DATE, wall-clock nanoseconds since then for TIMESTAMP (both proleptic Gregorian),
	// and months or nanoseconds for intervals. Only types that are [Type.IsWide] pass 64 bits.
	LayoutInteger Layout = iota
	// LayoutFloat is a float64. A FLOAT is held as the exact float64 of its float32.
	LayoutFloat
	// LayoutBytes is a byte string. A CHAR is held without its trailing spaces.
	LayoutBytes
	// LayoutList is a run of elements (ARRAY) or of keys and values (MAP).
	LayoutList
	// LayoutStruct is one value for each field.
	LayoutStruct
	// LayoutUnion is a tag and the value of the alternative that it picks.
	LayoutUnion
)

// Layout returns the layout of t's values.
func (t Type) Layout() Layout {
	switch t.Kind {
	case KindFloat, KindDouble:
		return LayoutFloat
	case KindString, KindVarchar, KindChar, KindBinary:
		return LayoutBytes
	case KindArray, KindMap:
		return LayoutList
	case KindStruct:
		return LayoutStruct
	case KindUnion:
		return LayoutUnion
	default:
		return LayoutInteger
	}
}

// IsWide reports whether a value of t can need more than 64 bits.
func (t Type) IsWide() bool {
	return t.Kind == KindDecimal && t.Precision > 18 || t.Kind == KindTimestamp || t.Kind == KindIntervalDayTime
}
