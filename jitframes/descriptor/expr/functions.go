package expr

import (
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/target"
)

// A function is built from its compiled arguments, which are all integers.
type function struct {
	parameters []string
	build      func(args []node) node
	// reads is the size of the integer that the function reads, if it does.
	reads int
}

var functions = map[string]function{
	"u8": read(1, false), "u16": read(2, false), "u32": read(4, false), "u64": read(8, false),
	"i8": read(1, true), "i16": read(2, true), "i32": read(4, true), "i64": read(8, true),

	"cstring": {parameters: []string{"address"}, build: cString},
	"string":  {parameters: []string{"address", "length"}, build: countedString},
	"symbol":  {parameters: []string{"address"}, build: symbolAt},
	"hex":     {parameters: []string{"n"}, build: hex},
	"str":     {parameters: []string{"n"}, build: func(args []node) node { return node{text: args[0].display()} }},
}

func (c *compiler) call(tree *ast.Call) node {
	callee, ok := tree.Func.(*ast.Name)
	if !ok {
		return c.fail(tree, "only a built-in function can be called")
	}
	if len(tree.Keywords) > 0 || tree.Starargs != nil || tree.Kwargs != nil {
		return c.fail(callee, "arguments are given by position only")
	}
	name := string(callee.Id)
	if name == "sym" || name == "tls" {
		return c.symbol(callee, tree.Args)
	}
	f, ok := functions[name]
	if !ok {
		return c.fail(callee, "unknown function %q%s", name, Suggest(name, append(keys(functions), "sym", "tls")))
	}
	if len(tree.Args) != len(f.parameters) {
		return c.fail(callee, "wrong number of arguments; write %s(%s)", name, strings.Join(f.parameters, ", "))
	}
	args := make([]node, len(tree.Args))
	for i, arg := range tree.Args {
		args[i] = c.typed(arg, Int)
	}
	return f.build(args)
}

// symbol compiles sym('name') or tls('name').
func (c *compiler) symbol(callee *ast.Name, args []ast.Expr) node {
	var name string
	if len(args) == 1 {
		if literal, ok := args[0].(*ast.Str); ok {
			name = string(literal.S)
		}
	}
	if name == "" {
		return c.fail(callee, "%s takes one name in quotes, as in %[1]s('name')", callee.Id)
	}
	threadLocal := callee.Id == "tls"
	if threadLocal {
		c.expr.ThreadLocals = appendNew(c.expr.ThreadLocals, name)
	} else {
		c.expr.Symbols = appendNew(c.expr.Symbols, name)
	}
	return node{integer: func(e *Env) int64 {
		resolve := e.Symbol
		if threadLocal {
			resolve = e.TLS
		}
		addr, err := resolve(name)
		e.fail(err)
		return int64(addr)
	}}
}

func read(size int, signed bool) function {
	unusedBits := 8 * (target.WordSize - size)
	return function{parameters: []string{"address"}, reads: size, build: func(args []node) node {
		address := args[0].integer
		return node{signed: signed, integer: func(e *Env) int64 {
			addr := target.Addr(address(e))
			if e.err != nil {
				return 0
			}
			value, err := e.Memory.Uint(addr, size)
			e.fail(err)
			if signed {
				return int64(value) << unusedBits >> unusedBits
			}
			return int64(value)
		}}
	}}
}
