package expr

import (
	"fmt"
	"math"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

func cString(args []node) node {
	return node{text: func(e *Env) string {
		addr := target.Addr(args[0].integer(e))
		if e.err != nil {
			return ""
		}
		r := e.Memory.Reader()
		text := r.CString(addr, limits.ExpressionText)
		e.fail(r.Err())
		return text
	}}
}

func countedString(args []node) node {
	return node{text: func(e *Env) string {
		addr, length := target.Addr(args[0].integer(e)), args[1].integer(e)
		if length < 0 || length > limits.ExpressionText {
			e.fail(fmt.Errorf("the string at %v has a length of %d, outside 0 to %d", addr, length, limits.ExpressionText))
		}
		if e.err != nil || length == 0 {
			return ""
		}
		data, err := e.Memory.Bytes(addr, int(length))
		e.fail(err)
		return string(data)
	}}
}

func hex(args []node) node {
	n := args[0]
	return node{text: func(e *Env) string {
		if n.signed {
			return fmt.Sprintf("%#x", n.integer(e))
		}
		return fmt.Sprintf("%#x", uint64(n.integer(e)))
	}}
}

func symbolAt(args []node) node {
	return node{text: func(e *Env) string {
		addr := target.Addr(args[0].integer(e))
		if e.err != nil {
			return ""
		}
		name, err := e.SymbolAt(addr)
		e.fail(err)
		return name
	}}
}

// slice compiles text[from:to], which counts bytes.
func (c *compiler) slice(tree ast.Expr, bounds *ast.Slice) node {
	whole := c.typed(tree, Text).text
	from, to := constant(0), constant(math.MaxInt64)
	if bounds.Lower != nil {
		from = c.typed(bounds.Lower, Int)
	}
	if bounds.Upper != nil {
		to = c.typed(bounds.Upper, Int)
	}
	if bounds.Step != nil {
		return c.fail(bounds.Step, "a slice cannot have a step")
	}
	return node{text: func(e *Env) string {
		text := whole(e)
		start, end := position(from.integer(e), text), position(to.integer(e), text)
		return text[start:max(start, end)]
	}}
}

// position keeps a slice's bound within text. A negative one counts from the end.
func position(bound int64, text string) int64 {
	length := int64(len(text))
	if bound < 0 {
		return max(bound+length, 0)
	}
	return min(bound, length)
}

// StringLength reports whether the expression's text, with the branches that it
// takes now, is made from strings in the target. length counts all their bytes,
// also those that a slice leaves out.
func (x *Expr) StringLength(env *Env) (length int, found bool, err error) {
	var visit func(*Env, ast.Expr)
	visit = func(e *Env, tree ast.Expr) {
		switch tree := tree.(type) {
		case *ast.IfExp:
			if x.nodes[tree.Test].integer(e) != 0 {
				visit(e, tree.Body)
			} else {
				visit(e, tree.Orelse)
			}
			return
		case *ast.BinOp:
			visit(e, tree.Left)
			visit(e, tree.Right)
			return
		case *ast.Subscript:
			if _, isSlice := tree.Slice.(*ast.Slice); isSlice {
				visit(e, tree.Value)
			}
			return
		case *ast.Str:
			return
		case *ast.Call:
			if callee := tree.Func.(*ast.Name).Id; callee == "str" || callee == "hex" || callee == "symbol" {
				return
			}
		}
		length, found = length+len(x.nodes[tree].display()(e)), true
	}
	if x.Type() == Text {
		_, err = evaluate(func(e *Env) bool { visit(e, x.tree); return true }, env)
	}
	return length, found, err
}
