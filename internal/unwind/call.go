package unwind

import (
	"slices"

	"github.com/jitbt/jitbt/internal/object"
)

// A Call is one source-level call. A machine frame stands for one or more.
// What is unknown is left empty.
type Call struct {
	Function string
	File     string
	Line     int
	// Column counts from one, in the units of the runtime's own traces.
	Column int
	// OnLongLine means that the line has over LongLine characters, so that it says little without the column.
	OnLongLine bool
	// Parameters is where the function's parameters start, counted like Line and Column. A source map knows the name before it.
	Parameters struct{ Line, Column int }
	// Original is where a source map says that the call was written, or nil.
	Original *Position
	// Source is nil unless the runtime keeps the script's text.
	Source Source
	// Runtime is the Info.Name of the runtime that made the call; empty for native code.
	Runtime string
	// Kind is a script frame's tier ("ion"), or an Internal frame's type ("Exit").
	Kind string
	// Internal marks a runtime's own plumbing, shown as <<Kind>>.
	Internal bool
	// Inlined means that the call has no frame apart from its caller's.
	Inlined bool
	// Async means that the call is on no stack. It is suspended, and awaits the result of the one before it.
	Async bool
	// SharesCode means that the code at the frame's pc runs other functions too, as an
	// interpreter does. So what symbols and side files call that code is not this call's name.
	SharesCode bool
	// Scope is nil if the call has no variables to show.
	Scope  Scope
	Doubts []Doubt
}

// LongLine is longer than the lines that people write.
const LongLine = 200

// RegexpKind is the Kind of a call whose Function is a regular expression, as "/a+b/g".
const RegexpKind = "regexp"

// IsScript reports whether the call is to a function of a runtime's language.
func (c *Call) IsScript() bool { return c.Runtime != "" && !c.Internal }

// Equal reports whether two calls say the same.
func (c Call) Equal(other Call) bool {
	return c.Function == other.Function && c.File == other.File && c.Line == other.Line && c.Column == other.Column &&
		c.Source == other.Source && (c.Original == other.Original || c.Original != nil && other.Original != nil && *c.Original == *other.Original) &&
		c.Runtime == other.Runtime && c.Kind == other.Kind && c.Internal == other.Internal && c.Inlined == other.Inlined && c.Async == other.Async &&
		slices.EqualFunc(c.Doubts, other.Doubts, Doubt.equal) && slices.EqualFunc(c.Args(), other.Args(), sameVariable) &&
		slices.EqualFunc(c.ReadLocals(), other.ReadLocals(), sameVariable)
}

// Generated starts a Call for generated code of which no runtime is known.
var Generated = Call{Runtime: "jit", Kind: "jit"}

// InternalCall stands for a frame of a runtime's own.
func InternalCall(runtime, kind string) []Call {
	return []Call{{Runtime: runtime, Kind: kind, Internal: true}}
}

// At returns a call like c for each of the locations of one pc, innermost first.
func (c Call) At(locations []object.Location) (calls []Call) {
	for _, at := range locations {
		c.Function, c.File, c.Line = at.Function, at.File, at.Line
		if calls = append(calls, c); at.Folded {
			calls[len(calls)-1].Doubt(Name|Line, Caveatf("or another function with the same code"))
		} else if at.Nearest != "" {
			calls[len(calls)-1].Doubt(Line|InlinedCalls, Caveatf("line unknown; nearest record: %s", at.Nearest))
		}
	}
	MarkInlined(calls)
	return calls
}

// MarkInlined marks all but the last of the calls at one pc as inlined into it.
func MarkInlined(calls []Call) {
	for i := range calls {
		calls[i].Inlined = i < len(calls)-1
	}
}
