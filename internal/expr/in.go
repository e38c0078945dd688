package expr

import (
	"slices"

	"github.com/hivedriver/hive/internal/keytable"
	"github.com/hivedriver/hive/internal/loops"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

func isConstant(e *Expr) bool { return e.Op == OpConstant }

func allConstant(exprs []*Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *Expr) bool { return !isConstant(e) })
}

// withConstantList turns the entries of an IN list that are not constants into comparisons.
func withConstantList(in *Expr) *Expr {
	if allConstant(in.Args[1:]) {
		return in
	}
	var alternatives []*Expr
	constants := in.Args[:1:1]
	for _, entry := range in.Args[1:] {
		if isConstant(entry) {
			constants = append(constants, entry)
		} else {
			alternatives = append(alternatives, Predicate(Equal, in.Args[0], entry))
		}
	}
	if len(constants) > 1 {
		alternatives = append(alternatives, in.withArgs(constants...))
	}
	return Or(alternatives...)
}

// membership is IN with a list of constants.
type membership struct {
	*node
	finder  *keytable.Finder
	hasNull bool
	ids     []uint32
	out     vector.Vector
}

func newMembership(n *node) *membership {
	m, list := &membership{node: n}, vector.New(n.expr.Args[1].Type)
	for _, entry := range n.expr.Args[1:] {
		if entry.Value.Null {
			m.hasNull = true
		} else {
			list.AppendValue(entry.Value)
		}
	}
	table := keytable.New([]types.Type{list.Type})
	if list.Len > 0 {
		m.ids = table.Insert([]*vector.Vector{list}, list.Len, nil)
	}
	m.finder = table.NewFinder()
	return m
}

func (m *membership) compute() (*vector.Vector, error) {
	args, err := m.flatArgs()
	if err != nil {
		return nil, err
	}
	m.ids = m.finder.Find(args, m.rows(), m.ids)
	m.out.Allocate(types.Boolean, m.rows())
	m.out.Nulls = uniteNulls(m.out.Nulls, args[0].Nulls)
	for i, id := range m.ids {
		m.out.Ints[i] = int64(loops.Bit(id != keytable.Absent))
	}
	if m.hasNull {
		nulls := m.out.NullMask()
		for i, id := range m.ids {
			nulls[i] = id == keytable.Absent
		}
	}
	return &m.out, nil
}
