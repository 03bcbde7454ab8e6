package descriptor

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// explain adds the value of a formula to what "jitbt explain" says.
func (e *evaluator) explain(f *formula, value string, err error) {
	if err != nil {
		value = "failed: " + err.Error()
	}
	e.trace.Notef("  line %d: %s -> %s", f.line, f.quote(), value)
}

// readable gives small numbers in decimal, and others as addresses.
func readable(value target.Addr) string {
	if n := int64(value); -target.PageSize < n && n < target.PageSize {
		return fmt.Sprint(n)
	}
	return value.String()
}

func (e *evaluator) note(text string) {
	if e.trace != nil {
		e.trace.Notef("%s", text)
	}
}

func (e *evaluator) explainVariables(slots ...int) {
	for _, slot := range slots {
		if v := e.env.Variables[slot]; v.Known {
			e.trace.Notef("  %s is %s", e.variables[slot].name, readable(v.Value))
		}
	}
}

func (e *evaluator) explainCarried() {
	if e.trace == nil {
		return
	}
	for i, w := range e.carried {
		if name := e.variables[e.firstCarried+i].name; w.err != nil {
			e.trace.Notef("  carried %s is unknown: %v", name, w.err)
		} else {
			e.trace.Notef("  carried %s is %s", name, readable(w.value))
		}
	}
}
