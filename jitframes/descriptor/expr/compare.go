package expr

import "github.com/go-python/gpython/ast"

var relations = map[ast.CmpOp]func(a, b int64) bool{
	ast.Eq:    func(a, b int64) bool { return a == b },
	ast.NotEq: func(a, b int64) bool { return a != b },
	ast.Lt:    func(a, b int64) bool { return a < b },
	ast.LtE:   func(a, b int64) bool { return a <= b },
	ast.Gt:    func(a, b int64) bool { return a > b },
	ast.GtE:   func(a, b int64) bool { return a >= b },
}

// comparison compiles a chain such as a <= b < c, which stops at the first link that fails.
func (c *compiler) comparison(tree *ast.Compare) node {
	first := c.typed(tree.Left, Int).integer
	if op := tree.Ops[0]; len(tree.Ops) == 1 && (op == ast.In || op == ast.NotIn) {
		return c.membership(first, tree.Comparators[0], op == ast.In)
	}
	links := make([]func(a, b int64) bool, len(tree.Ops))
	for i, op := range tree.Ops {
		if op == ast.Is || op == ast.IsNot {
			return c.fail(tree, `write == or != for "is"`)
		}
		if links[i] = relations[op]; links[i] == nil {
			return c.fail(tree, `"in" cannot be chained; join the comparisons with "and"`)
		}
	}
	operands, _ := c.integers(tree.Comparators)
	return node{integer: func(e *Env) int64 {
		left := first(e)
		for i, holds := range links {
			right := operands[i](e)
			if !holds(left, right) {
				return 0
			}
			left = right
		}
		return 1
	}}
}

// membership compiles "in", or "not in" if wanted is false.
func (c *compiler) membership(item func(*Env) int64, collection ast.Expr, wanted bool) node {
	var has func(*Env, int64) bool
	switch tree := collection.(type) {
	case *ast.Tuple:
		has = c.oneOf(tree.Elts)
	case *ast.List:
		has = c.oneOf(tree.Elts)
	case *ast.Name:
		if entries, ok := c.scope.IntTables[string(tree.Id)]; ok {
			has = keyOf(entries)
		} else if entries, ok := c.scope.TextTables[string(tree.Id)]; ok {
			has = keyOf(entries)
		} else {
			return c.fail(tree, "unknown table %q%s", tree.Id, Suggest(string(tree.Id), c.scope.tables()))
		}
	default:
		return c.fail(tree, `"in" needs a table or a list such as (A, B)`)
	}
	return node{integer: func(e *Env) int64 { return truth(has(e, item(e)) == wanted) }}
}

func (c *compiler) oneOf(trees []ast.Expr) func(*Env, int64) bool {
	members, _ := c.integers(trees)
	return func(e *Env, value int64) bool {
		for _, member := range members {
			if member(e) == value {
				return true
			}
		}
		return false
	}
}

func keyOf[T any](entries map[int64]T) func(*Env, int64) bool {
	return func(_ *Env, key int64) bool {
		_, ok := entries[key]
		return ok
	}
}
