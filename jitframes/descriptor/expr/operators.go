package expr

import (
	"errors"
	"fmt"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/limits"
)

var (
	errDivision = errors.New("division by zero")
	errShift    = errors.New("shift by a negative count")
	errLongText = fmt.Errorf("text is longer than %d bytes", limits.ExpressionText)
)

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (c *compiler) unary(tree *ast.UnaryOp) node {
	operand := c.typed(tree.Operand, Int)
	x := operand.integer
	switch tree.Op {
	case ast.USub:
		return node{integer: func(e *Env) int64 { return -x(e) }, signed: true}
	case ast.Invert:
		return node{integer: func(e *Env) int64 { return ^x(e) }, signed: true}
	case ast.Not:
		return node{integer: func(e *Env) int64 { return truth(x(e) == 0) }}
	}
	return operand
}

func (c *compiler) binary(tree *ast.BinOp) node {
	left, right := c.compile(tree.Left), c.compile(tree.Right)
	switch {
	case left.kind() == Int && right.kind() == Int:
		return c.arithmetic(tree, left, right)
	case tree.Op != ast.Add:
		return c.fail(tree, "the only operator for text is +")
	case left.kind() != right.kind():
		return c.fail(tree.Right, "cannot add text and an integer; use str(n) or hex(n)")
	}
	return node{text: func(e *Env) string {
		a, b := left.text(e), right.text(e)
		if len(a)+len(b) > limits.ExpressionText {
			e.fail(errLongText)
			return ""
		}
		return a + b
	}}
}

func (c *compiler) arithmetic(tree *ast.BinOp, left, right node) node {
	x, y := left.integer, right.integer
	n := node{signed: left.signed || right.signed}
	switch tree.Op {
	case ast.Add:
		n.integer = func(e *Env) int64 { return x(e) + y(e) }
	case ast.Sub:
		n.integer, n.signed = func(e *Env) int64 { return x(e) - y(e) }, true
	case ast.Mult:
		n.integer = func(e *Env) int64 { return x(e) * y(e) }
	case ast.FloorDiv:
		n.integer = func(e *Env) int64 { quotient, _ := e.divide(x(e), y(e)); return quotient }
	case ast.Modulo:
		n.integer = func(e *Env) int64 { _, remainder := e.divide(x(e), y(e)); return remainder }
	case ast.BitOr:
		n.integer = func(e *Env) int64 { return x(e) | y(e) }
	case ast.BitXor:
		n.integer = func(e *Env) int64 { return x(e) ^ y(e) }
	case ast.BitAnd:
		n.integer, n.signed = func(e *Env) int64 { return x(e) & y(e) }, left.signed && right.signed
	case ast.LShift:
		n.integer, n.signed = func(e *Env) int64 { return x(e) << e.shiftCount(y(e)) }, left.signed
	case ast.RShift:
		if n.signed = left.signed; n.signed {
			n.integer = func(e *Env) int64 { return x(e) >> e.shiftCount(y(e)) }
		} else {
			n.integer = func(e *Env) int64 { return int64(uint64(x(e)) >> e.shiftCount(y(e))) }
		}
	case ast.Div:
		return c.fail(tree, "write // to divide integers")
	default:
		return c.fail(tree, "there is no **; write 1 << n for a power of two")
	}
	return n
}

// divide rounds down as Python does, where Go rounds towards zero.
func (e *Env) divide(a, b int64) (quotient, remainder int64) {
	if b == 0 {
		e.fail(errDivision)
		return 0, 0
	}
	quotient, remainder = a/b, a%b
	if remainder != 0 && (remainder < 0) != (b < 0) {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

func (e *Env) shiftCount(count int64) uint64 {
	if count < 0 {
		e.fail(errShift)
	}
	return uint64(count)
}

// logical compiles "and" and "or", which give the operand that decides.
func (c *compiler) logical(tree *ast.BoolOp) node {
	operands, signed := c.integers(tree.Values)
	decides := tree.Op == ast.Or
	return node{signed: signed, integer: func(e *Env) (value int64) {
		for _, operand := range operands {
			if value = operand(e); (value != 0) == decides {
				break
			}
		}
		return value
	}}
}

// integers compiles a list of integers and says whether any is signed.
func (c *compiler) integers(trees []ast.Expr) (values []func(*Env) int64, signed bool) {
	for _, tree := range trees {
		n := c.typed(tree, Int)
		values, signed = append(values, n.integer), signed || n.signed
	}
	return values, signed
}

func (c *compiler) conditional(tree *ast.IfExp) node {
	yes := c.compile(tree.Body)
	test := c.typed(tree.Test, Int).integer
	no := c.typed(tree.Orelse, yes.kind())
	if yes.kind() == Text {
		return node{text: choose(test, yes.text, no.text)}
	}
	return node{integer: choose(test, yes.integer, no.integer), signed: yes.signed || no.signed}
}

func choose[T any](test func(*Env) int64, yes, no func(*Env) T) func(*Env) T {
	return func(e *Env) T {
		if test(e) != 0 {
			return yes(e)
		}
		return no(e)
	}
}
