package avro

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/types"
)

// This file turns schemas into columns and columns into schemas, as Hive does.

// maxParts limits the types that a schema spells out to, which named types can make exponential in its length.
const maxParts = 1 << 18

var errTooManyParts = hiveerr.New(hiveerr.Limit, "an Avro schema may spell out to at most %d types", maxParts)

func columnsOf(record *node) ([]types.Field, error) {
	row, err := new(speller).typeOf(record)
	return row.Fields, err
}

type speller struct {
	parts     int
	enclosing []*node
}

func (s *speller) typeOf(n *node) (t types.Type, err error) {
	n = n.values()
	switch s.parts++; {
	case s.parts > maxParts:
		return t, errTooManyParts
	case slices.Contains(s.enclosing, n):
		return t, unsupported("the Avro schema is recursive, which no Hive type is")
	case len(s.enclosing) > types.MaxDepth:
		return t, hiveerr.New(hiveerr.Limit, "the types of an Avro schema may nest at most %d deep", types.MaxDepth)
	}
	s.enclosing = append(s.enclosing, n)
	defer func() { s.enclosing = s.enclosing[:len(s.enclosing)-1] }()
	switch n.kind {
	case kindArray:
		t, err = s.typeOf(n.item)
		return types.Array(t), err
	case kindMap:
		t, err = s.typeOf(n.item)
		return types.Map(types.String, t), err
	case kindRecord:
		return s.structOf(n)
	case kindUnion:
		var alternatives []types.Type
		for _, branch := range n.alternatives() {
			if t, err = s.typeOf(branch); err != nil {
				return t, err
			}
			alternatives = append(alternatives, t)
		}
		if alternatives == nil {
			return types.Void, nil
		}
		return types.Union(alternatives...), nil
	}
	return n.hive, nil
}

func (s *speller) structOf(record *node) (t types.Type, err error) {
	fields, seen := make([]types.Field, len(record.fields)), map[string]bool{}
	for i, f := range record.fields {
		name := strings.ToLower(f.name)
		if seen[name] {
			return t, unsupported("the Avro schema has two fields named %s, in different letter cases", name)
		}
		seen[name], fields[i].Name = true, name
		if fields[i].Type, err = s.typeOf(f.node); err != nil {
			return t, err
		}
	}
	return types.Struct(fields...), nil
}

func checkKeys(t types.Type) *hiveerr.Error {
	if t.Kind == types.KindMap && t.Key().Kind != types.KindString {
		return unsupported("the keys of a map in Avro must be STRING, not %s", t.Key())
	}
	for _, part := range t.Fields {
		if err := checkKeys(part.Type); err != nil {
			return err
		}
	}
	return nil
}

// object is an object in the JSON of a schema.
type object = map[string]any

// deriveSchema returns the schema of a table that states none. Every value may be null.
func deriveSchema(columns []types.Field) (*schema, error) {
	var records int
	text, err := json.Marshal(describe(types.Struct(columns...), &records))
	if err == nil {
		_, err = avro.Parse(string(text)) // strictly, or Hive could not read the names
	}
	if err != nil {
		return nil, unsupported("the columns have no Avro schema: %w", err)
	}
	return parseSchema(string(text), true)
}

var simpleNames = map[types.Kind]string{
	types.KindBoolean: "boolean", types.KindTinyInt: "int", types.KindSmallInt: "int", types.KindInt: "int", types.KindBigInt: "long",
	types.KindFloat: "float", types.KindDouble: "double", types.KindString: "string", types.KindBinary: "bytes", types.KindVoid: "null",
}

// describe returns the JSON of the values of t that are not NULL. Records are numbered as Hive does it, which matches them by name.
func describe(t types.Type, records *int) any {
	switch t.Kind {
	case types.KindDecimal:
		return object{"type": "bytes", "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}
	case types.KindVarchar, types.KindChar:
		return object{"type": "string", "logicalType": t.Kind.String(), "maxLength": t.Length}
	case types.KindDate:
		return object{"type": "int", "logicalType": "date"}
	case types.KindTimestamp:
		return object{"type": "long", "logicalType": "timestamp-millis"}
	case types.KindArray:
		return object{"type": "array", "items": describeNullable(t.Element(), records)}
	case types.KindMap:
		return object{"type": "map", "values": describeNullable(t.Element(), records)}
	case types.KindStruct:
		fields := []object{}
		for _, f := range t.Fields {
			fields = append(fields, object{"name": f.Name, "type": describeNullable(f.Type, records), "default": nil})
		}
		*records++
		return object{"type": "record", "name": "record_" + strconv.Itoa(*records-1), "fields": fields}
	}
	if name, simple := simpleNames[t.Kind]; simple {
		return name
	}
	return t.String() // which the parser refuses
}

func describeNullable(t types.Type, records *int) any {
	branches := []any{"null"}
	switch t.Kind {
	case types.KindVoid:
		return "null"
	case types.KindUnion:
		for _, alternative := range t.Fields {
			branches = append(branches, describe(alternative.Type, records))
		}
		return branches
	}
	return append(branches, describe(t, records))
}
