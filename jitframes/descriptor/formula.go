package descriptor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// A formula is an expression, with the key and the line that it was given at.
type formula struct {
	*expr.Expr
	place
	key    string
	inputs inputs
}

// formula compiles a value of either type. It returns nil if there is none.
func (l *loader) formula(n *node, allowed inputs) *formula {
	if n == nil || l.err != nil {
		return nil
	}
	source := n.text
	switch n.kind {
	case unstable.Integer:
		source = strconv.FormatInt(l.number(n), 10)
	case unstable.Bool:
		source = map[bool]string{true: "True", false: "False"}[l.flag(n)]
	default:
		if !l.is(n, unstable.String, "an expression in quotes, or a whole number") {
			return nil
		}
	}
	compiled, err := expr.Compile(source, &l.scope)
	if err != nil {
		hint := ""
		if slices.Contains([]string{"function", "file", "kind"}, n.key) && plainWords().MatchString(source) {
			hint = ` (fixed text needs its own quotes: "'` + source + `'")`
		}
		l.fail(n, "%s: %v%s", n.key, err, hint)
		return nil
	}
	l.accepted++
	f := &formula{Expr: compiled, place: l.place(n), key: n.key}
	for _, slot := range f.Slots {
		v := l.variables[slot]
		if f.inputs |= v.inputs; v.inputs&^allowed != 0 {
			l.fail(n, "%s cannot use %q: %s", n.key, v.name, whyAbsent(v.inputs&^allowed))
		}
	}
	if len(f.ThreadLocals) > 0 {
		if f.inputs |= usesThread; allowed&usesThread == 0 {
			l.fail(n, "%s cannot use tls: %s", n.key, whyAbsent(usesThread))
		}
	}
	for _, name := range slices.Concat(f.Symbols, f.ThreadLocals) {
		l.mention(name, n)
	}
	return f
}

// plainWords matches what was probably meant as text, not as an expression.
var plainWords = lazy.Regexp(`^[\w ./-]+$`)

func whyAbsent(missing inputs) string {
	switch {
	case missing&anyFrame != 0:
		return "it is not worked out for any one frame"
	case missing&usesCFA != 0:
		return "there is no cfa yet"
	case missing&usesRow != 0:
		return `there is no row here; rows come from "rows"`
	}
	return `it needs code with a range, or with a "start", that is already known`
}

func (l *loader) mention(symbol string, n *node) {
	if _, seen := l.symbols[symbol]; !seen {
		l.symbols[symbol] = l.place(n)
	}
}

func (l *loader) integer(n *node, allowed inputs) *formula {
	f := l.formula(n, allowed)
	if f != nil && f.Type() != expr.Int {
		l.fail(n, "%s must give a number, not text", n.key)
	}
	return f
}

func (l *loader) text(n *node, allowed inputs) *formula {
	f := l.formula(n, allowed)
	if f != nil && f.Type() != expr.Text {
		l.fail(n, `%s must give text, as "'name'", "cstring(address)" and "str(number)" do`, n.key)
	}
	return f
}

// A formulaError is the failure of a formula, at its line.
type formulaError struct {
	formula *formula
	cause   error
}

func (e *formulaError) Error() string {
	return fmt.Sprintf("%v: %s: %v", e.formula.place, e.formula.quote(), e.cause)
}

func (e *formulaError) Unwrap() error { return e.cause }

// blame names f as the place of a failure, unless a formula that it uses is.
func (f *formula) blame(err error) error {
	if _, placed := errors.AsType[*formulaError](err); placed || err == nil {
		return err
	}
	return &formulaError{f, err}
}

// quote gives the formula on one line.
func (f *formula) quote() string {
	return f.key + " = " + strings.Join(strings.Fields(f.Expr.String()), " ")
}
