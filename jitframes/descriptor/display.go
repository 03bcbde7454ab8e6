package descriptor

import (
	"cmp"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// A display says how a call is shown. Any field may be missing.
type display struct {
	function, file, line, kind, internal *formula
	args                                 []*formula
}

func (l *loader) loadDisplay(n *node, available inputs) display {
	d := display{
		function: l.text(n.get("function"), available),
		file:     l.text(n.get("file"), available),
		kind:     l.text(n.get("kind"), available),
		line:     l.integer(n.get("line"), available),
		internal: l.integer(n.get("internal"), available),
	}
	if n.get("args") != nil {
		d.args = []*formula{} // not nil, so that it overrides
	}
	for _, arg := range l.words(n.get("args")) {
		d.args = append(d.args, l.formula(arg, available))
	}
	return d
}

// over fills what d lacks from defaults.
func (d display) over(defaults display) display {
	if d.args == nil {
		d.args = defaults.args
	}
	return display{
		cmp.Or(d.function, defaults.function), cmp.Or(d.file, defaults.file), cmp.Or(d.line, defaults.line),
		cmp.Or(d.kind, defaults.kind), cmp.Or(d.internal, defaults.internal), d.args,
	}
}

// show works out a display. A field that fails is left out, with a doubt. enter sets
// the evaluator's variables, now and again when the arguments are wanted. If it is nil
// they are set already, and the call has no arguments.
func (e *evaluator) show(d display, enter func()) unwind.Call {
	call, unknown := unwind.Call{Runtime: e.name}, unknownFields{}
	if enter != nil {
		enter()
	}
	_ = e.symbols.space.Mem.Probe(func() {
		if call.Internal = field(d.internal, e.try, unwind.Kind, &unknown) != 0; call.Internal {
			call.Kind = field(cmp.Or(d.kind, d.function), e.tryText, unwind.Kind, &unknown)
			return
		}
		call.Function, call.Kind = field(d.function, e.tryText, unwind.Function, &unknown), field(d.kind, e.tryText, unwind.Kind, &unknown)
		call.File, call.Line = field(d.file, e.tryText, unwind.File, &unknown), max(int(field(d.line, e.try, unwind.Line, &unknown)), 0)
	})
	if call.Kind = cmp.Or(call.Kind, e.name); unknown.parts != 0 {
		call.Doubt(unknown.parts, unwind.Caveatf("%s unknown", strings.Join(unknown.keys, " unknown, ")))
	}
	if enter != nil && !call.Internal && len(d.args) > 0 {
		call.Scope = unwind.ScopeFunc(func() []value.Variable {
			enter()
			return e.args(d)
		})
	}
	return call
}

func (e *evaluator) args(d display) (args []value.Variable) {
	for _, arg := range d.args {
		text, err := e.argument(arg)
		if err != nil {
			text = "<unknown>"
		}
		args = append(args, value.Variable{Name: arg.key, Value: value.Text(text)})
	}
	return args
}

// argument gives only the length of a string from the target, unless the user has asked for more.
func (e *evaluator) argument(f *formula) (string, error) {
	if !e.symbols.space.Values {
		if length, found, err := f.StringLength(&e.env); found || err != nil {
			return value.UnreadString(length), err
		}
	}
	text, err := f.Text(&e.env)
	// The call's own line has the value, if the user lets arguments be shown.
	if e.trace != nil && err != nil {
		e.explain(f, "", err)
	}
	return text, err
}

// unknownFields are those whose formulas have failed.
type unknownFields struct {
	parts unwind.Part
	keys  []string
}

// field evaluates a formula that may be missing.
func field[T any](f *formula, evaluate func(*formula) (T, error), part unwind.Part, unknown *unknownFields) (result T) {
	if f == nil {
		return result
	}
	result, err := evaluate(f)
	if err != nil {
		unknown.parts, unknown.keys = unknown.parts|part, append(unknown.keys, f.key)
	}
	return result
}
