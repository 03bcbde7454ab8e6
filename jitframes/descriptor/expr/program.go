package expr

import (
	"maps"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Constancy says over which frames a value stays the same.
type Constancy uint8

const (
	// Always is for numbers and the addresses of symbols. Memory there may change.
	Always Constancy = iota
	// WithCode is for what follows from a place in the code, also through memory:
	// the code itself, and what its maker has noted about it.
	WithCode
	Never
)

// A Translator turns expressions into a program. It works out at once, in Env,
// every part that is the same for all the frames that the program is for.
type Translator struct {
	unwind.Program
	Env *Env
	// Constancy and Variable describe a variable, and emit one that is Never the same.
	Constancy func(slot int) Constancy
	Variable  func(slot int)
}

// ConstancyOf says over which frames x stays the same.
func (t *Translator) ConstancyOf(x *Expr) Constancy { return translation{t, x}.constancy(x.tree) }

// Translate emits what pushes the value of x, an integer. What no program can do
// becomes a failure. It gives up once the program is longer than unwind.MaxProgram.
func (t *Translator) Translate(x *Expr) { translation{t, x}.emit(x.tree) }

type translation struct {
	*Translator
	*Expr
}

func (t translation) constancy(tree ast.Expr) (most Constancy) {
	ast.Walk(tree, func(part ast.Ast) bool {
		switch part := part.(type) {
		case *ast.Name:
			if slot, ok := t.scope.Variables[string(part.Id)]; ok {
				most = max(most, t.Constancy(slot))
			}
		case *ast.Call:
			given := Always
			for _, arg := range part.Args {
				given = max(given, t.constancy(arg))
			}
			if given == Always && calleeOf(part) != "sym" {
				given = Never
			}
			most = max(most, given)
			return false
		}
		return true
	})
	return most
}

func calleeOf(call *ast.Call) string { return string(call.Func.(*ast.Name).Id) }

var programOps = map[ast.OperatorNumber]unwind.Op{
	ast.Add: unwind.OpAdd, ast.Sub: unwind.OpSubtract, ast.Mult: unwind.OpMultiply,
	ast.FloorDiv: unwind.OpDivide, ast.Modulo: unwind.OpModulo,
	ast.BitAnd: unwind.OpAnd, ast.BitOr: unwind.OpOr, ast.BitXor: unwind.OpXor,
	ast.LShift: unwind.OpShiftLeft, ast.RShift: unwind.OpShiftRight,
}

func (t translation) emit(tree ast.Expr) {
	if len(t.Program) > unwind.MaxProgram {
		return
	}
	if t.constancy(tree) != Never {
		if value, err := evaluate(t.nodes[tree].integer, t.Env); err == nil {
			t.Emit(unwind.OpConstant, value)
		} else {
			t.fail()
		}
		return
	}
	switch tree := tree.(type) {
	case *ast.Name:
		t.Variable(t.scope.Variables[string(tree.Id)])
	case *ast.Call:
		t.read(tree)
	case *ast.UnaryOp:
		t.unary(tree)
	case *ast.BinOp:
		op := programOps[tree.Op]
		if op == unwind.OpShiftRight && t.nodes[tree].signed {
			op = unwind.OpShiftRightSigned
		}
		t.combine(tree.Left, op, tree.Right)
	case *ast.BoolOp:
		t.logical(tree.Op, tree.Values)
	case *ast.Compare:
		t.compare(tree.Left, tree.Ops, tree.Comparators)
	case *ast.IfExp:
		t.emit(tree.Test)
		t.Choose(t.emitter(tree.Body), t.emitter(tree.Orelse))
	case *ast.Subscript:
		entries := t.scope.IntTables[string(tree.Value.(*ast.Name).Id)]
		t.lookUp(tree.Slice.(*ast.Index).Value, slices.Sorted(maps.Keys(entries)), func(key int64) int64 { return entries[key] }, t.fail)
	}
}

func (t translation) fail()                        { t.Emit(unwind.OpFail, 0) }
func (t translation) emitter(tree ast.Expr) func() { return func() { t.emit(tree) } }
func (t translation) pusher(value int64) func()    { return func() { t.Emit(unwind.OpConstant, value) } }

func (t translation) combine(left ast.Expr, op unwind.Op, right ast.Expr) {
	t.emit(left)
	t.emit(right)
	t.Emit(op, 0)
}

// with combines the top word with a number.
func (t translation) with(op unwind.Op, right int64) {
	t.Emit(unwind.OpConstant, right)
	t.Emit(op, 0)
}

func (t translation) read(call *ast.Call) {
	size := int64(functions[calleeOf(call)].reads)
	if size == 0 {
		t.fail() // tls, whose place only the engine can find
		return
	}
	t.emit(call.Args[0])
	t.Emit(unwind.OpLoad, size)
	if unusedBits := 8 * (target.WordSize - size); unusedBits > 0 && t.nodes[call].signed {
		t.with(unwind.OpShiftLeft, unusedBits)
		t.with(unwind.OpShiftRightSigned, unusedBits)
	}
}

func (t translation) unary(tree *ast.UnaryOp) {
	switch t.emit(tree.Operand); tree.Op {
	case ast.USub:
		t.with(unwind.OpMultiply, -1)
	case ast.Invert:
		t.with(unwind.OpXor, -1)
	case ast.Not:
		t.with(unwind.OpEqual, 0)
	}
}

func (t translation) logical(op ast.BoolOpNumber, operands []ast.Expr) {
	if t.emit(operands[0]); len(operands) == 1 {
		return
	}
	rest := func() { t.logical(op, operands[1:]) }
	if op == ast.Or {
		t.Choose(t.emitter(operands[0]), rest)
	} else {
		t.Choose(rest, t.pusher(0))
	}
}

func (t translation) compare(left ast.Expr, ops []ast.CmpOp, others []ast.Expr) {
	switch right := others[0]; ops[0] {
	case ast.Eq, ast.NotEq:
		t.combine(left, unwind.OpEqual, right)
	case ast.Lt, ast.GtE:
		t.combine(left, unwind.OpLess, right)
	case ast.Gt, ast.LtE:
		t.combine(right, unwind.OpLess, left)
	default:
		t.membership(left, right)
	}
	if slices.Contains([]ast.CmpOp{ast.NotEq, ast.GtE, ast.LtE, ast.NotIn}, ops[0]) {
		t.with(unwind.OpEqual, 0)
	}
	if len(ops) > 1 {
		t.Choose(func() { t.compare(others[0], ops[1:], others[1:]) }, t.pusher(0))
	}
}

func (t translation) membership(item, collection ast.Expr) {
	switch tree := collection.(type) {
	case *ast.Tuple:
		t.oneOf(item, tree.Elts)
	case *ast.List:
		t.oneOf(item, tree.Elts)
	case *ast.Name:
		name := string(tree.Id)
		keys := slices.AppendSeq(slices.Collect(maps.Keys(t.scope.IntTables[name])), maps.Keys(t.scope.TextTables[name]))
		slices.Sort(keys)
		t.lookUp(item, keys, func(int64) int64 { return 1 }, t.pusher(0))
	}
}

func (t translation) oneOf(item ast.Expr, members []ast.Expr) {
	if len(members) == 0 {
		t.Emit(unwind.OpConstant, 0)
		return
	}
	t.combine(item, unwind.OpEqual, members[0])
	t.Choose(t.pusher(1), func() { t.oneOf(item, members[1:]) })
}

func (t translation) lookUp(key ast.Expr, keys []int64, value func(int64) int64, otherwise func()) {
	if len(keys) == 0 || len(t.Program) > unwind.MaxProgram {
		otherwise()
		return
	}
	t.emit(key)
	t.with(unwind.OpEqual, keys[0])
	t.Choose(t.pusher(value(keys[0])), func() { t.lookUp(key, keys[1:], value, otherwise) })
}
