package expr

import (
	"maps"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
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
	compiled.Program
	Env *Env
	// Constancy and Variable describe a variable, and emit one that is Never the same.
	Constancy func(slot int) Constancy
	Variable  func(slot int)
}

// ConstancyOf says over which frames x stays the same.
func (t *Translator) ConstancyOf(x *Expr) Constancy { return translation{t, x}.constancy(x.tree) }

// Translate emits what pushes the value of x, an integer. What no program can do
// becomes a failure. It gives up once the program is longer than compiled.MaxProgram.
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

var programOps = map[ast.OperatorNumber]compiled.Op{
	ast.Add: compiled.OpAdd, ast.Sub: compiled.OpSubtract, ast.Mult: compiled.OpMultiply,
	ast.FloorDiv: compiled.OpDivide, ast.Modulo: compiled.OpModulo,
	ast.BitAnd: compiled.OpAnd, ast.BitOr: compiled.OpOr, ast.BitXor: compiled.OpXor,
	ast.LShift: compiled.OpShiftLeft, ast.RShift: compiled.OpShiftRight,
}

func (t translation) emit(tree ast.Expr) {
	if len(t.Program) > compiled.MaxProgram {
		return
	}
	if t.constancy(tree) != Never {
		if value, err := evaluate(t.nodes[tree].integer, t.Env); err == nil {
			t.Emit(compiled.OpConstant, value)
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
		if op == compiled.OpShiftRight && t.nodes[tree].signed {
			op = compiled.OpShiftRightSigned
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

func (t translation) fail()                        { t.Emit(compiled.OpFail, 0) }
func (t translation) emitter(tree ast.Expr) func() { return func() { t.emit(tree) } }
func (t translation) pusher(value int64) func()    { return func() { t.Emit(compiled.OpConstant, value) } }

func (t translation) combine(left ast.Expr, op compiled.Op, right ast.Expr) {
	t.emit(left)
	t.emit(right)
	t.Emit(op, 0)
}

// with combines the top word with a number.
func (t translation) with(op compiled.Op, right int64) {
	t.Emit(compiled.OpConstant, right)
	t.Emit(op, 0)
}

func (t translation) read(call *ast.Call) {
	size := int64(functions[calleeOf(call)].reads)
	if size == 0 {
		t.fail() // tls, whose place only the engine can find
		return
	}
	t.emit(call.Args[0])
	t.Emit(compiled.OpLoad, size)
	if unusedBits := 8 * (target.WordSize - size); unusedBits > 0 && t.nodes[call].signed {
		t.with(compiled.OpShiftLeft, unusedBits)
		t.with(compiled.OpShiftRightSigned, unusedBits)
	}
}

func (t translation) unary(tree *ast.UnaryOp) {
	switch t.emit(tree.Operand); tree.Op {
	case ast.USub:
		t.with(compiled.OpMultiply, -1)
	case ast.Invert:
		t.with(compiled.OpXor, -1)
	case ast.Not:
		t.with(compiled.OpEqual, 0)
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
		t.combine(left, compiled.OpEqual, right)
	case ast.Lt, ast.GtE:
		t.combine(left, compiled.OpLess, right)
	case ast.Gt, ast.LtE:
		t.combine(right, compiled.OpLess, left)
	default:
		t.membership(left, right)
	}
	if slices.Contains([]ast.CmpOp{ast.NotEq, ast.GtE, ast.LtE, ast.NotIn}, ops[0]) {
		t.with(compiled.OpEqual, 0)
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
		t.Emit(compiled.OpConstant, 0)
		return
	}
	t.combine(item, compiled.OpEqual, members[0])
	t.Choose(t.pusher(1), func() { t.oneOf(item, members[1:]) })
}

func (t translation) lookUp(key ast.Expr, keys []int64, value func(int64) int64, otherwise func()) {
	if len(keys) == 0 || len(t.Program) > compiled.MaxProgram {
		otherwise()
		return
	}
	t.emit(key)
	t.with(compiled.OpEqual, keys[0])
	t.Choose(t.pusher(value(keys[0])), func() { t.lookUp(key, keys[1:], value, otherwise) })
}
