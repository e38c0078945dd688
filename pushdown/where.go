package pushdown

import (
	"slices"
	"strings"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/cast"
	"github.com/hivedriver/hive/types"
)

// Where returns the filter that keeps the rows whose column has a value of the domain.
func Where(column string, domain Domain) Filter {
	return Filter{Columns: []string{column}, Domains: map[string]Domain{column: domain}, Text: column + " in " + domain.String()}
}

// As returns d as a domain of a column of type t. Its values may be of any type of t's family (numbers,
// text, or dates and timestamps), but it is an Invalid error if t cannot hold one of them exactly.
func (d Domain) As(t types.Type) (Domain, error) {
	converted := Domain{Null: d.Null, Ranges: slices.Clone(d.Ranges)}
	for i := range converted.Ranges {
		for _, bound := range [...]*Bound{&converted.Ranges[i].Low, &converted.Ranges[i].High} {
			from := bound.Value.Type
			if !bound.Limited || from.Within(t) || t.Within(from) { // held the same way
				continue
			}
			value, exact := convertExactly(bound.Value, t)
			if !exact {
				return Domain{}, hiveerr.New(hiveerr.Invalid, "the %s %.100q is not a value of type %s", from, cast.Text(bound.Value), t)
			}
			bound.Value = value
		}
	}
	return converted, nil
}

func convertExactly(v types.Value, t types.Type) (types.Value, bool) {
	isTime := func(t types.Type) bool { return t.Kind == types.KindDate || t.Kind == types.KindTimestamp }
	related := v.Type.IsNumeric() && t.IsNumeric() || v.Type.IsText() && t.IsText() || isTime(v.Type) && isTime(t)
	if !related {
		return v, false
	}
	there, err := cast.Value(v, t, cast.Strict)
	if err != nil {
		return v, false
	}
	back, err := cast.Value(there, v.Type, cast.Strict)
	return there, err == nil && back.Compare(v) == 0
}

// String describes d for people, as in "{1, [5, 9), NULL}". It shows only the first few ranges.
func (d Domain) String() string {
	const most = 8
	var parts []string
	for _, r := range d.Ranges[:min(len(d.Ranges), most)] {
		parts = append(parts, r.String())
	}
	if len(d.Ranges) > most {
		parts = append(parts, "...")
	}
	if d.Null {
		parts = append(parts, "NULL")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// String describes r for people, as in "[5, 9)".
func (r Range) String() string {
	if r.Low.Limited && r.High.Limited && r.Low.Value.Compare(r.High.Value) == 0 {
		return cast.Text(r.Low.Value)
	}
	low, high := "(..", "..)"
	if r.Low.Limited {
		low = "[("[count(r.Low.Exclusive):][:1] + cast.Text(r.Low.Value)
	}
	if r.High.Limited {
		high = cast.Text(r.High.Value) + "])"[count(r.High.Exclusive):][:1]
	}
	return low + ", " + high
}
