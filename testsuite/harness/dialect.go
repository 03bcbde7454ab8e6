package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// A Dialect is what the checks need to know of one runtime. Every field is optional.
type Dialect struct {
	// Entry is the kind of the frame through which native code calls it, if that is not "Entry".
	Entry string
	// Nameless lists jitbt's names for the code that has none in a trace.
	Nameless []string
	// Builtin tells the runtime's library code, which WANT files and traces may leave out.
	Builtin func(Frame) bool
}

// A runtime's folder adds to these from init.
var (
	Dialects   = map[string]Dialect{}  // by the runtime's name in JSON
	Shorthands = map[string][]string{} // lines of a WANT file that stand for several
)

// Builtin asks every dialect, since a frame read from bt does not name its runtime.
func (f Frame) Builtin() bool {
	for _, d := range Dialects {
		if d.Builtin != nil && d.Builtin(f) {
			return true
		}
	}
	return false
}

// isEntry tells a frame through which native code calls a runtime.
func (f Frame) isEntry() bool {
	for _, d := range Dialects {
		if f.Internal && f.Kind == d.Entry {
			return true
		}
	}
	return f.Internal && f.Kind == "Entry"
}

// runtimeOf names the runtime of the innermost script frame.
func runtimeOf(frames []Frame) string {
	if i := slices.IndexFunc(frames, Frame.Script); i >= 0 {
		return frames[i].Runtime
	}
	return ""
}

// CheckTrace compares the script frames with the runtime's own trace.
func CheckTrace(r Reporter, runtime string, frames []Frame, trace string) {
	d := Dialects[runtime]
	describe := func(frames []Frame) (calls []string) {
		for _, f := range Without(frames, Frame.Builtin) {
			if slices.Contains(d.Nameless, f.Function) {
				f.Function = ""
			}
			calls = append(calls, fmt.Sprintf("%s@%s:%d", f.Function, f.File, f.Line))
		}
		return calls
	}
	want := describe(ParseTrace(trace))
	if len(want) == 0 {
		r.Fatalf("the program printed no stack: %q", trace)
	}
	got := describe(ScriptFrames(frames))
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("script frames differ (-runtime +jitbt):\n%s", diff)
	}
}

// CheckOuterTrace is CheckTrace for a stack that has grown since the trace was made. It returns the new frames.
func CheckOuterTrace(r Reporter, runtime string, frames []Frame, trace string) []Frame {
	top, unmatched := len(frames), len(ParseTrace(trace))
	for top > 0 && unmatched > 0 {
		if top--; frames[top].Script() {
			unmatched--
		}
	}
	CheckTrace(r, runtime, frames[top:], trace)
	return frames[:top]
}

var errorStackLine = regexp.MustCompile(`(?m)^(.*?)@(.*):(?:(\d+):\d+|(wasm-function\[\d+\]):(0x[0-9a-f]+))$`)

// ParseTrace reads a runtime's own trace. Programs print it in the form of Error.stack in
// Firefox: a line NAME@FILE:LINE:COLUMN for each call, where nameless code has an empty name.
// WebAssembly has its index and bytecode offset there, and at least its module's name.
func ParseTrace(text string) []Frame {
	var frames []Frame
	for _, m := range errorStackLine.FindAllStringSubmatch(text, -1) {
		line, _ := strconv.ParseInt(m[3]+m[5], 0, 0)
		if m[4] != "" && (m[1] == "" || strings.HasSuffix(m[1], ".")) {
			m[1] = m[4]
		}
		frames = append(frames, Frame{Function: m[1], File: m[2], Line: int(line)})
	}
	return frames
}
