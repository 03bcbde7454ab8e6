package testsuite

import (
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
)

// A dialect is what the checks need to know of one runtime. Only parseTrace is required.
type dialect struct {
	// parseTrace reads the runtime's own stack trace: functions, files and lines.
	parseTrace func(text string) []frame
	// nameless lists jitbt's names for the code that has none in a trace.
	nameless []string
	// builtin tells the runtime's library code, which WANT files and traces may leave out.
	builtin func(frame) bool
}

// A runtime's own file adds to these from init.
var (
	dialects   = map[string]dialect{}  // by the runtime's name in JSON
	shorthands = map[string][]string{} // lines of a WANT file that stand for several
)

// builtin asks every dialect, since a frame read from bt does not name its runtime.
func (f frame) builtin() bool {
	for _, d := range dialects {
		if d.builtin != nil && d.builtin(f) {
			return true
		}
	}
	return false
}

// runtimeOf names the runtime of the innermost script frame.
func runtimeOf(frames []frame) string {
	if i := slices.IndexFunc(frames, frame.script); i >= 0 {
		return frames[i].Runtime
	}
	return ""
}

// checkTrace compares the script frames with the runtime's own trace.
func checkTrace(r reporter, runtime string, frames []frame, trace string) {
	d, ok := dialects[runtime]
	if !ok {
		r.Fatalf("no dialect reads the traces of runtime %q, for:\n%s", runtime, listFrames(frames))
	}
	describe := func(frames []frame) (calls []string) {
		for _, f := range without(frames, frame.builtin) {
			if slices.Contains(d.nameless, f.Function) {
				f.Function = ""
			}
			calls = append(calls, fmt.Sprintf("%s@%s:%d", f.Function, f.File, f.Line))
		}
		return calls
	}
	want := describe(d.parseTrace(trace))
	if len(want) == 0 {
		r.Fatalf("the program printed no stack: %q", trace)
	}
	got := describe(scriptFrames(frames))
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("script frames differ (-runtime +jitbt):\n%s", diff)
	}
}

// checkOuterTrace is checkTrace for a stack that has grown since the trace was made. It returns the new frames.
func checkOuterTrace(r reporter, runtime string, frames []frame, trace string) []frame {
	top, unmatched := len(frames), len(parseErrorStack(trace))
	for top > 0 && unmatched > 0 {
		if top--; frames[top].script() {
			unmatched--
		}
	}
	checkTrace(r, runtime, frames[top:], trace)
	return frames[:top]
}
