package descriptor

import (
	"cmp"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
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

// show works out a display. A field that fails is left out, with a note.
func (e *evaluator) show(d display) unwind.Call {
	var lost []string
	call := unwind.Call{Runtime: e.name, Internal: field(d.internal, e.try, &lost) != 0}
	if call.Internal {
		call.Kind = field(cmp.Or(d.kind, d.function), e.tryText, &lost)
	} else {
		call.Function, call.Kind = field(d.function, e.tryText, &lost), field(d.kind, e.tryText, &lost)
		call.File, call.Line = field(d.file, e.tryText, &lost), max(int(field(d.line, e.try, &lost)), 0)
		for _, arg := range d.args {
			value, err := e.argument(arg)
			if err != nil {
				value = "<unknown>"
			}
			call.Args = append(call.Args, unwind.Arg{Name: arg.key, Value: value})
		}
	}
	call.Kind, call.Note = cmp.Or(call.Kind, e.name), strings.Join(lost, ", ")
	return call
}

// argument gives only the length of a string from the target, unless the user has asked for more.
func (e *evaluator) argument(f *formula) (string, error) {
	if !e.symbols.space.Values {
		if length, found, err := f.StringLength(&e.env); found || err != nil {
			return unwind.UnreadString(length), err
		}
	}
	text, err := f.Text(&e.env)
	// The call's own line has the value, if the user lets arguments be shown.
	if e.trace != nil && err != nil {
		e.explain(f, "", err)
	}
	return text, err
}

// field evaluates a formula that may be missing, and adds it to lost if it fails.
func field[T any](f *formula, evaluate func(*formula) (T, error), lost *[]string) (value T) {
	if f == nil {
		return value
	}
	value, err := evaluate(f)
	if err != nil {
		*lost = append(*lost, f.key+" unknown")
	}
	return value
}
