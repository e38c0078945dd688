package expr

import (
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// Func is a scalar function or operator, resolved for the types of its arguments.
type Func struct {
	Name     string
	Strict   bool // the result is NULL if any argument is
	Volatile bool // the same arguments can give different results
	UsesEnv  bool // the result depends on the Env
	CanFail  bool // some values give an error

	// One of these makes the code of a call, for one goroutine. The Env is nil only if it is not used.
	NewKernel func(call *Expr, env *Env) Kernel
	NewTest   func(call *Expr, env *Env) Test
}

// Kernel fills out from flat arguments of the same length, which is not 0. Out has been allocated, and if the function
// is strict its rows are already NULL where an argument is; what the arguments hold there must raise no error.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Test is the form of a [Kernel] that suits a condition which cannot fail. It writes the positions at which that is
// true to out, which is as long as the arguments, and returns those. If the function is strict, it may ignore NULLs.
type Test func(out []uint32, args []*vector.Vector) []uint32

// Call returns the application of f to arguments that are of the types it needs.
func Call(f *Func, result types.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: result, Func: f, Args: args}
}

// Cast returns e as the type to, without checking that this is possible.
func Cast(e *Expr, to types.Type) *Expr {
	if e.Type.Equal(to) {
		return e
	}
	return &Expr{Op: OpCast, Type: to, Args: []*Expr{e}}
}

// withArgs returns a copy of e that has other arguments.
func (e *Expr) withArgs(args ...*Expr) *Expr {
	clone := *e
	clone.Args = args
	return &clone
}
