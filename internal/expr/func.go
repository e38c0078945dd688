package expr

// Func is a scalar function or operator, resolved for the types of its arguments.
type Func struct {
	Name     string
	Strict   bool // the result is NULL if any argument is
	Volatile bool // the same arguments can give different results
	UsesEnv  bool // the result depends on the Env
	CanFail  bool // some values give an error
}
