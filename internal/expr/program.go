package expr

import (
	"encoding/binary"
	"slices"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/vector"
)

// Program evaluates expressions on batches, for one goroutine. What they have in common is computed once.
type Program struct {
	scope
	roots   []*node
	results []*vector.Vector
	columns []*node // those that the expressions read
	common  map[string]*node
	nodes   int

	batch *vector.Batch
	round uint64       // counts batches, so that nodes know when their results are stale
	view  vector.Batch // of some rows
}

// scope is what an expression's columns and parameters refer to.
type scope struct {
	input []ColumnID
	env   *Env
}

// Compile prepares expressions for batches whose columns are input.
func Compile(exprs []*Expr, input []ColumnID, env *Env) (*Program, error) {
	s := scope{input, env}
	folded := make([]*Expr, len(exprs))
	for i, e := range exprs {
		folded[i] = Fold(e, env)
		if err := s.check(folded[i]); err != nil {
			return nil, err
		}
	}
	return s.compile(folded...), nil
}

// check makes sure that a folded expression needs nothing that the scope lacks.
func (s scope) check(e *Expr) (err error) {
	e.Any(func(e *Expr) bool {
		switch {
		case e.Op == OpColumn && !slices.Contains(s.input, e.Column):
			err = hiveerr.New(hiveerr.Internal, "column %s is not among an expression's inputs", e)
		case e.Op == OpParameter:
			err = hiveerr.New(hiveerr.Invalid, "parameter %s has no value of type %s", e, e.Type).At(e.Position)
		case e.Op == OpCall && e.Func.UsesEnv && s.env == nil:
			err = hiveerr.New(hiveerr.Invalid, "%s cannot be used here", e).At(e.Position)
		}
		return err != nil
	})
	return err
}

func (s scope) compile(exprs ...*Expr) *Program {
	p := &Program{scope: s, roots: make([]*node, len(exprs)), results: make([]*vector.Vector, len(exprs))}
	for i, e := range exprs {
		p.roots[i] = p.add(e)
	}
	return p
}

// add returns the node for e, which is shared with any equal expression that is not volatile.
func (p *Program) add(e *Expr) *node {
	switch e.Op {
	case OpColumn:
		return p.addColumn(e)
	case OpIn:
		e = withConstantList(e)
	}
	n := &node{expr: e, program: p, volatile: e.Op == OpCall && e.Func.Volatile}
	key := e.appendHead(make([]byte, 0, 64))
	eager := eagerArgs(e)
	for _, arg := range e.Args[:eager] {
		child := p.add(arg)
		n.args, key = append(n.args, child), binary.AppendUvarint(key, uint64(child.id))
		n.dependOn(child)
	}
	for _, arg := range e.Args[eager:] {
		key = arg.appendKey(key)
		arg.EachColumn(func(column *Expr) { n.dependOn(p.addColumn(column)) })
		n.volatile = n.volatile || arg.IsVolatile()
	}
	if known := p.common[string(key)]; known != nil && !n.volatile {
		return known
	}
	if p.common == nil {
		p.common = map[string]*node{}
	}
	p.nodes++
	n.id, p.common[string(key)] = p.nodes, n
	return n
}

// eagerArgs returns how many of e's first arguments are evaluated for every row.
func eagerArgs(e *Expr) int {
	switch e.Op {
	case OpCase:
		return 0
	case OpAnd, OpOr, OpCoalesce, OpIn:
		return 1
	case OpRowIn:
		return e.Index
	}
	return len(e.Args)
}

func (p *Program) addColumn(e *Expr) *node {
	for _, n := range p.columns {
		if n.expr.Column == e.Column {
			return n
		}
	}
	p.nodes++
	n := &node{expr: e, program: p, id: p.nodes, slot: slices.Index(p.input, e.Column)}
	n.source, p.columns = n, append(p.columns, n)
	return n
}

// Eval returns a vector of either shape for each expression. They are valid while the batch is, and until the next call.
func (p *Program) Eval(batch *vector.Batch) ([]*vector.Vector, error) {
	p.start(batch)
	for i, root := range p.roots {
		var err error
		if p.results[i], err = root.value(); err != nil {
			return nil, err
		}
	}
	return p.results, nil
}

func (p *Program) start(batch *vector.Batch) { p.batch, p.round = batch, p.round+1 }

// startAt makes some rows of a batch, which are in order, the input. It returns the node of the first expression.
func (p *Program) startAt(batch *vector.Batch, rows []uint32) *node {
	if len(rows) < batch.Len {
		if p.view.Columns == nil {
			p.view.Columns = make([]*vector.Vector, len(p.input))
			for _, column := range p.columns {
				p.view.Columns[column.slot] = &vector.Vector{}
			}
		}
		for _, column := range p.columns {
			p.view.Columns[column.slot].Select(batch.Columns[column.slot], rows)
		}
		p.view.Len, batch = len(rows), &p.view
	}
	p.start(batch)
	return p.roots[0]
}

// branch is an expression that only some rows need. It is compiled when one first does.
type branch struct {
	expr    *Expr
	program *Program
}

func (b *branch) startAt(s scope, batch *vector.Batch, rows []uint32) *node {
	if b.program == nil {
		b.program = s.compile(b.expr)
	}
	return b.program.startAt(batch, rows)
}

func branches(exprs []*Expr) []branch {
	list := make([]branch, len(exprs))
	for i, e := range exprs {
		list[i].expr = e
	}
	return list
}
