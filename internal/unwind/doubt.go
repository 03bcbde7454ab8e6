package unwind

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// A Doubt says which part of a call is unknown or unsure. The report puts it into words.
type Doubt struct {
	Part Part
	// Cause says why. It is nil where the runtime simply keeps no record.
	Cause error
}

// A Part is a set of the things that a call tells.
type Part uint16

const (
	// Function is which function runs, and so its name, its place and what is inlined in it.
	Function Part = 1 << iota
	Name
	// RunTimeName is a name that the program gave the function. The call has the one in its source.
	RunTimeName
	File
	Line
	InlinedCalls
	// InlinedBuiltins is said once, and speaks of all the calls in a machine frame.
	InlinedBuiltins
	// ScriptCalls are those that a runtime's own frame may stand for.
	ScriptCalls
	Kind
	Arguments
	Locals
	// Callers are the frames that follow.
	Callers
	// OlderScriptCalls are those that the frames which follow may interpret.
	OlderScriptCalls
)

// A Caveat is a Cause that says all by itself, such as "guessed".
type Caveat struct{ error }

func (c *Caveat) Unwrap() error { return c.error }

// ErrUnverified marks a call whose name and line come from a file that may be another build.
var ErrUnverified = Caveatf("unverified file")

// Caveatf makes a Caveat as fmt.Errorf would.
func Caveatf(format string, args ...any) error { return &Caveat{fmt.Errorf(format, args...)} }

// Doubt marks a part of the call as unknown.
func (c *Call) Doubt(part Part, cause error) {
	c.Doubts = append(slices.Clip(c.Doubts), Doubt{part, cause}) // other calls may share the list
}

// DoubtIf is Doubt, unless err is nil.
func (c *Call) DoubtIf(part Part, err error) {
	if err != nil {
		c.Doubt(part, err)
	}
}

// IsUnsureOf reports whether any of the parts is in doubt.
func (c *Call) IsUnsureOf(parts Part) bool {
	return slices.ContainsFunc(c.Doubts, func(d Doubt) bool { return d.Part&parts != 0 })
}

func (d Doubt) equal(other Doubt) bool {
	return d == other || d.Part == other.Part && d.Cause != nil && other.Cause != nil && d.Cause.Error() == other.Cause.Error()
}

// Hint tells of a recorded place that is near the call's pc, but not known to be the
// pc's own. nearest are the place's calls, innermost first, and end with this one's function.
func (c *Call) Hint(nearest []Call) {
	var places []string
	for i, call := range nearest {
		switch line := strconv.Itoa(call.Line); {
		case call.Function == "", call.Line == 0 && len(nearest) == 1:
			return
		case call.Line == 0:
			places = append(places, call.Function)
		case i == len(nearest)-1:
			places = append(places, "line "+line)
		default:
			places = append(places, call.Function+":"+line)
		}
	}
	if places != nil {
		c.Doubt(0, Caveatf("nearest record: %s", strings.Join(places, " in ")))
	}
}

// blamesRead reports whether the call already tells of memory that could not be read.
func blamesRead(call Call) bool {
	return slices.ContainsFunc(call.Doubts, func(d Doubt) bool {
		_, ok := errors.AsType[*target.ReadError](d.Cause)
		return ok
	})
}

// withReadFault doubts calls that were worked out in spite of a read fault, unless they
// tell of one. Runtimes know a word by testing it, and an unreadable word fails every test.
func withReadFault(calls []Call, fault error) []Call {
	if fault == nil || len(calls) == 0 || slices.ContainsFunc(calls, blamesRead) {
		return calls
	}
	calls = slices.Clone(calls)
	switch last := &calls[len(calls)-1]; {
	case last.Internal:
		last.Doubt(ScriptCalls, fault)
	case last.Function == "":
		last.Doubt(Function, Caveatf("may be incomplete: %w", fault))
	default:
		last.Doubt(InlinedCalls|InlinedBuiltins, Caveatf("may be incomplete: %w", fault))
	}
	return calls
}
