package unnest

import (
	"slices"

	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/internal/plan"
)

// Columns is a set of columns.
type Columns map[expr.ColumnID]bool

// ColumnsOf returns the columns of the node's rows.
func ColumnsOf(node plan.Node) Columns {
	columns := node.Columns()
	set := make(Columns, len(columns))
	for _, column := range columns {
		set[column.ID] = true
	}
	return set
}

// ReadBy reports whether e reads one of the columns.
func (s Columns) ReadBy(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && s[e.Column] })
}

// ReadIn reports whether the node, or one beneath it, reads one of the columns.
func (s Columns) ReadIn(node plan.Node) bool {
	return s.readAt(node) || slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return s.ReadIn(*input) })
}

func (s Columns) readAt(node plan.Node) bool {
	return slices.ContainsFunc(node.Exprs(), func(place **expr.Expr) bool { return s.ReadBy(*place) })
}

// cover reports whether e reads no other columns.
func (s Columns) cover(e *expr.Expr) bool {
	return !e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !s[e.Column] })
}

// Rewrite applies change to each expression of the node and of those beneath it.
func Rewrite(node plan.Node, change func(*expr.Expr) *expr.Expr) {
	for _, place := range node.Exprs() {
		*place = change(*place)
	}
	for _, input := range node.Inputs() {
		Rewrite(*input, change)
	}
}

// substitution says what to read in place of some columns.
type substitution map[expr.ColumnID]*expr.Expr

func substitute(from, to []plan.Column) substitution {
	s := make(substitution, len(from))
	for i, column := range from {
		s[column.ID] = to[i].Ref()
	}
	return s
}

func (s substitution) apply(e *expr.Expr) *expr.Expr { return e.Replace(s) }

func (s substitution) applyAt(node plan.Node) {
	for _, place := range node.Exprs() {
		*place = s.apply(*place)
	}
}

// renumber gives columns the IDs of their substitutes wherever the plan defines or reads them.
func (s substitution) renumber(node plan.Node) {
	s.applyAt(node)
	for _, id := range idPlaces(node) {
		if to, found := s[*id]; found {
			*id = to.Column
		}
	}
	for _, input := range node.Inputs() {
		s.renumber(*input)
	}
}

// idPlaces returns where a node holds the ID of a column that it defines.
func idPlaces(node plan.Node) (places []*expr.ColumnID) {
	var columns []plan.Column
	var assignments []plan.Assignment
	switch node := node.(type) {
	case *plan.Scan:
		columns = node.Output
	case *plan.Values:
		columns = node.Output
	case *plan.Read:
		columns = node.Output
	case *plan.Union:
		columns = node.Output
	case *plan.Generate:
		columns, places = node.Output, append(places, &node.Position.ID)
	case *plan.Join:
		places = append(places, &node.Marker.ID)
	case *plan.Project:
		assignments = node.Output
	case *plan.Aggregate:
		assignments, places = node.Groups, append(places, &node.Set.ID)
		for i := range node.Calls {
			places = append(places, &node.Calls[i].ID)
		}
	case *plan.Window:
		for i := range node.Calls {
			places = append(places, &node.Calls[i].ID)
		}
	}
	for i := range columns {
		places = append(places, &columns[i].ID)
	}
	for i := range assignments {
		places = append(places, &assignments[i].ID)
	}
	return places
}

func (u *unnester) copies(columns []plan.Column) []plan.Column {
	copies := make([]plan.Column, len(columns))
	for i, column := range columns {
		copies[i] = u.ids.Column(column.Name, column.Type)
	}
	return copies
}

// Extend returns the projection that adds columns to the input's.
func Extend(input plan.Node, added ...plan.Assignment) *plan.Project {
	return &plan.Project{Input: input, Output: append(plan.Pass(input.Columns()...), added...)}
}

// Refs returns the expressions that read the columns.
func Refs(columns []plan.Column) []*expr.Expr {
	refs := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		refs[i] = column.Ref()
	}
	return refs
}

// IDs returns the IDs of the columns.
func IDs(columns []plan.Column) []expr.ColumnID {
	ids := make([]expr.ColumnID, len(columns))
	for i, column := range columns {
		ids[i] = column.ID
	}
	return ids
}

// Identical returns the conditions that the columns hold the same values, NULLs included.
func Identical(left, right []plan.Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = call(expr.NullSafeEqual, left[i].Ref(), right[i].Ref())
	}
	return conditions
}

// Distinct returns the distinct values of some of the input's columns, under new IDs.
func Distinct(ids *plan.IDs, input plan.Node, columns []plan.Column) *plan.Aggregate {
	distinct := &plan.Aggregate{Input: input}
	for _, column := range columns {
		distinct.Groups = append(distinct.Groups, ids.Assign(column.Name, column.Ref()))
	}
	return distinct
}
