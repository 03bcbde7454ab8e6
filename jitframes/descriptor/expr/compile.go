package expr

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"

	"github.com/jitbt/jitbt/internal/limits"
)

// A node is a compiled part of an expression. One of its functions is set.
type node struct {
	integer func(*Env) int64
	text    func(*Env) string
	// signed marks a quantity that may be negative, as opposed to a word of
	// bits. It decides what >> shifts in and whether hex shows a sign.
	signed bool
}

func (n node) kind() Type {
	if n.text != nil {
		return Text
	}
	return Int
}

// display returns the node's value as text.
func (n node) display() func(*Env) string {
	if n.text != nil {
		return n.text
	}
	return func(e *Env) string { return strconv.FormatInt(n.integer(e), 10) }
}

func constant(value int64) node {
	return node{integer: func(*Env) int64 { return value }}
}

// A compiler keeps the first fault. The nodes that it builds after one are never run.
type compiler struct {
	scope  *Scope
	expr   *Expr
	indent int // bytes before the first token, which the parser does not see
	depth  int
	err    *Error
}

func (c *compiler) failAt(offset int, format string, args ...any) {
	if c.err != nil {
		return
	}
	before := c.expr.source[:min(offset, len(c.expr.source))]
	c.err = &Error{
		Line:    strings.Count(before, "\n") + 1,
		Column:  utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
		Message: fmt.Sprintf(format, args...),
	}
}

func (c *compiler) fail(at ast.Expr, format string, args ...any) node {
	c.failAt(c.indent+startOf(at), format, args...)
	return node{}
}

func (c *compiler) compile(tree ast.Expr) (compiled node) {
	c.depth++
	defer func() { c.depth, c.expr.nodes[tree] = c.depth-1, compiled }()
	if c.depth > limits.ExpressionDepth {
		return c.fail(tree, "operations nest more than %d deep", limits.ExpressionDepth)
	}
	switch tree := tree.(type) {
	case *ast.Num:
		return c.number(tree)
	case *ast.Str:
		text := string(tree.S)
		return node{text: func(*Env) string { return text }}
	case *ast.NameConstant:
		if value, ok := tree.Value.(py.Bool); ok {
			return constant(truth(bool(value)))
		}
		return c.fail(tree, "there is no None; a null pointer is 0")
	case *ast.Name:
		return c.name(tree)
	case *ast.Subscript:
		return c.subscript(tree)
	case *ast.Call:
		return c.call(tree)
	case *ast.UnaryOp:
		return c.unary(tree)
	case *ast.BinOp:
		return c.binary(tree)
	case *ast.BoolOp:
		return c.logical(tree)
	case *ast.Compare:
		return c.comparison(tree)
	case *ast.IfExp:
		return c.conditional(tree)
	case *ast.Attribute:
		return c.fail(tree, "there are no fields; read memory with u64(address + offset)")
	case *ast.Tuple, *ast.List:
		return c.fail(tree, `a list of values can only follow "in"`)
	}
	return c.fail(tree, "this part of Python is not supported")
}

// typed compiles a tree that must have the given type.
func (c *compiler) typed(tree ast.Expr, want Type) node {
	n := c.compile(tree)
	if n.kind() != want {
		return c.fail(tree, "expected %v, found %v", want, n.kind())
	}
	return n
}

func (c *compiler) number(tree *ast.Num) node {
	switch value := tree.N.(type) {
	case py.Int:
		return constant(int64(value))
	case *py.BigInt:
		if value := (*big.Int)(value); value.IsUint64() {
			return constant(int64(value.Uint64()))
		}
		return c.fail(tree, "the number does not fit in 64 bits")
	}
	return c.fail(tree, "numbers must be integers")
}

func (c *compiler) name(tree *ast.Name) node {
	name := string(tree.Id)
	if slot, ok := c.scope.Variables[name]; ok {
		c.expr.Slots = appendNew(c.expr.Slots, slot)
		unknown := &UnknownError{name}
		return node{integer: func(e *Env) int64 {
			if slot >= len(e.Variables) || !e.Variables[slot].Known {
				return e.missing(slot, unknown)
			}
			return int64(e.Variables[slot].Value)
		}}
	}
	if value, ok := c.scope.Constants[name]; ok {
		n := constant(value)
		n.signed = value < 0
		return n
	}
	if slices.Contains(c.scope.tables(), name) {
		return c.fail(tree, "%s is a table; write %[1]s[key]", name)
	}
	known := slices.Concat(keys(c.scope.Variables), keys(c.scope.Constants), c.scope.tables(), []string{"True", "False"})
	return c.fail(tree, "unknown name %q%s", name, Suggest(name, known))
}

func (c *compiler) subscript(tree *ast.Subscript) node {
	if bounds, ok := tree.Slice.(*ast.Slice); ok {
		return c.slice(tree.Value, bounds)
	}
	table, named := tree.Value.(*ast.Name)
	index, single := tree.Slice.(*ast.Index)
	if !named || !single {
		return c.fail(tree, "only a table can be indexed, as in table[key]")
	}
	name, key := string(table.Id), c.typed(index.Value, Int)
	if entries, ok := c.scope.IntTables[name]; ok {
		signed := slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(v int64) bool { return v < 0 })
		return node{integer: lookUp(name, entries, key), signed: signed}
	}
	if entries, ok := c.scope.TextTables[name]; ok {
		return node{text: lookUp(name, entries, key)}
	}
	return c.fail(table, "unknown table %q%s", name, Suggest(name, c.scope.tables()))
}

func lookUp[T any](table string, entries map[int64]T, key node) func(*Env) T {
	return func(e *Env) T {
		k := key.integer(e)
		value, ok := entries[k]
		if !ok && e.err == nil {
			e.err = fmt.Errorf("table %s has no entry for %d", table, k)
		}
		return value
	}
}

func (s *Scope) tables() []string { return append(keys(s.IntTables), keys(s.TextTables)...) }

func keys[V any](m map[string]V) []string { return slices.Collect(maps.Keys(m)) }

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
