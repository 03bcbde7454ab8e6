// Package expr is the expression language of frame descriptors: 64-bit
// integers and text in Python's syntax. docs/expressions.md is its reference.
//
// gpython supplies the syntax tree and nothing else. Compile checks names and
// types and turns the tree into closures. There are no loops, so an evaluation
// runs each closure at most once, and one without text allocates nothing.
package expr

import (
	"fmt"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/target"
)

// A Type is the kind of value that an expression gives.
type Type uint8

const (
	Int Type = iota
	Text
)

func (t Type) String() string {
	if t == Text {
		return "text"
	}
	return "an integer"
}

// A Scope holds the names that an expression may use. Any map may be nil.
type Scope struct {
	// Variables gives each variable's index in Env.Variables. Names may share one.
	Variables  map[string]int
	Constants  map[string]int64
	IntTables  map[string]map[int64]int64
	TextTables map[string]map[int64]string
}

// A Variable is a word that may be unknown, as the zero value is.
type Variable struct {
	Value target.Addr
	Known bool
}

// An Env is what expressions are evaluated against. It can be reused, but not concurrently.
type Env struct {
	Memory    *target.Memory
	Variables []Variable
	// Missing, if set, is asked for a variable that is not known. It may
	// evaluate other expressions in this Env.
	Missing func(slot int) (target.Addr, error)
	// Symbol and TLS give the address of a global and of a thread-local.
	// They are asked on every evaluation, and their errors are passed on as they are.
	Symbol, TLS func(name string) (target.Addr, error)
	// SymbolAt names the symbol at an address.
	SymbolAt func(target.Addr) (string, error)

	// err is the first failure of the evaluation under way. Values after it mean nothing.
	err error
}

func (e *Env) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// missing gives a variable that is not known, or fails with unknown.
func (e *Env) missing(slot int, unknown error) int64 {
	if e.Missing == nil || e.err != nil {
		e.fail(unknown)
		return 0
	}
	value, err := e.Missing(slot)
	e.fail(err)
	return int64(value)
}

// An UnknownError says that an expression needs a variable that has no value.
type UnknownError struct{ Name string }

func (e *UnknownError) Error() string { return e.Name + " is unknown in this frame" }

// An Error is a fault that Compile found.
type Error struct {
	// Line and Column count from 1 within the expression.
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line > 1 {
		return fmt.Sprintf("line %d, column %d of the expression: %s", e.Line, e.Column, e.Message)
	}
	return fmt.Sprintf("column %d of the expression: %s", e.Column, e.Message)
}

// An Expr is a compiled expression. It never changes, so it can be shared.
type Expr struct {
	// Symbols and ThreadLocals list the names given to sym and tls.
	Symbols, ThreadLocals []string
	// Slots lists the variables that the expression mentions.
	Slots []int

	source string
	root   node
	// The rest is for a Translator.
	scope *Scope
	tree  ast.Expr
	nodes map[ast.Expr]node
}

// Compile checks source against scope. Its error is an *Error.
func Compile(source string, scope *Scope) (*Expr, error) {
	c := compiler{scope: scope, expr: &Expr{source: source, scope: scope, nodes: map[ast.Expr]node{}}}
	if tree := c.parse(); c.err == nil {
		c.expr.tree, c.expr.root = tree, c.compile(tree)
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.expr, nil
}

// String returns the expression as it was written.
func (x *Expr) String() string { return x.source }

// Type says what the expression gives.
func (x *Expr) Type() Type { return x.root.kind() }

// Int evaluates an expression of type Int. A condition holds unless it gives zero.
func (x *Expr) Int(env *Env) (int64, error) {
	if x.Type() != Int {
		return 0, fmt.Errorf("%s gives text, not an integer", x)
	}
	return evaluate(x.root.integer, env)
}

// Addr is Int for a value that is an address.
func (x *Expr) Addr(env *Env) (target.Addr, error) {
	value, err := x.Int(env)
	return target.Addr(value), err
}

// Text evaluates an expression for display; an integer comes in decimal.
// Bytes from the target are not escaped.
func (x *Expr) Text(env *Env) (string, error) {
	return evaluate(x.root.display(), env)
}

func evaluate[T any](run func(*Env) T, env *Env) (value T, err error) {
	outer := env.err
	env.err = nil
	if result := run(env); env.err == nil {
		value = result
	}
	err, env.err = env.err, outer
	return value, err
}
