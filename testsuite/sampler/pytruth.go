package sampler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A pyTruth has Python's own list where it was last whole before a stop, and first whole after it.
// Now is from the stop itself, where the list may be in mid-change, so only its lines count.
type pyTruth struct {
	Before, Now, After []pyFrame
	// Generated means that the JIT's code is on the stack.
	Generated bool
}

// A shownCall has a negative depth if it follows a gap, and so claims no place.
type shownCall struct {
	unwind.Call
	depth int
}

// shownCalls lists a walk's Python calls, and reports whether it says that any are missing.
func shownCalls(walk report.Stack, depth int) (calls []shownCall, admits bool) {
	for i, frame := range walk.Frames {
		for _, call := range frame.Calls {
			if unwind.IsGap(call) {
				depth = -1
			}
			unnamed := call.Function == "" && call.IsUnsureOf(unwind.Function)
			if admits = admits || depth < 0 || unnamed || call.IsUnsureOf(unwind.ScriptCalls); call.IsScript() && call.Runtime == "cpython" && !unnamed {
				calls = append(calls, shownCall{call, depth - i})
			}
		}
	}
	return calls, admits || walk.Stop != ""
}

func started(frames []pyFrame) []pyFrame {
	return slices.DeleteFunc(slices.Clone(frames), func(f pyFrame) bool { return !f.Started })
}

// entered is started, but keeps an innermost function that is still in its prologue by Python's
// record. Generated code runs on without updating that. The false frame of a constructor runs no function.
func entered(frames []pyFrame) []pyFrame {
	if len(frames) == 0 || frames[0].File == "__init__" {
		return started(frames)
	}
	return slices.Concat(frames[:1], started(frames[1:]))
}

// check compares a walk with the truth, in which depth native frames lie outside the innermost.
// excused means that all that is shown is true, and that the walk says that more is unknown.
func (t *pyTruth) check(walk report.Stack, depth int) (excused bool, err error) {
	calls, admits := shownCalls(walk, depth)
	before, after := started(t.Before), started(t.After)
	readings := [][]pyFrame{before, after}
	if t.Generated {
		readings = append(readings, entered(t.Before), entered(t.After))
	}
	for _, frames := range readings {
		// A change may add or take several frames, one at a time.
		if extra := len(frames) - len(calls); extra >= 0 && len(calls) >= min(len(before), len(after)) && slices.EqualFunc(calls, frames[extra:], t.isExact) {
			return false, nil
		}
		rest, unsure := calls, false
		for _, frame := range frames {
			if len(rest) > 0 && t.isTrue(rest[0], frame) {
				rest, unsure = rest[1:], unsure || rest[0].Doubts != nil
			}
		}
		excused = excused || len(rest) == 0 && (admits || unsure && len(calls) == len(frames))
	}
	return excused, fmt.Errorf("Python has, with the number of each native frame,\n    before %s\n    now    %s\n    after  %s",
		describeFrames(before, depth), describeFrames(started(t.Now), -1), describeFrames(after, depth))
}

// isTrue reports whether all that a call says is true of a frame.
func (t *pyTruth) isTrue(call shownCall, frame pyFrame) bool {
	return call.Function == frame.Function && call.File == frame.File && (call.depth < 0 || call.depth == frame.Depth) &&
		(t.hasLine(frame, call.Line) || call.Line == 0 && call.IsUnsureOf(unwind.Line))
}

// isExact lets a line be unknown only under generated code, which does not keep Python's own up to date.
func (t *pyTruth) isExact(call shownCall, frame pyFrame) bool {
	return t.isTrue(call, frame) && call.depth >= 0 && (t.Generated || t.hasLine(frame, call.Line))
}

func (t *pyTruth) hasLine(frame pyFrame, line int) bool {
	has := func(f pyFrame) bool { return f.is(frame) && f.Started && f.Line == line }
	return has(frame) || slices.ContainsFunc(t.Before, has) || slices.ContainsFunc(t.Now, has) || slices.ContainsFunc(t.After, has)
}

func describeFrames(frames []pyFrame, depth int) string {
	var text strings.Builder
	for _, f := range frames {
		if fmt.Fprintf(&text, " %s:%d", f.Function, f.Line); depth >= 0 {
			fmt.Fprintf(&text, "#%d", depth-f.Depth)
		}
	}
	return text.String()
}

// Generated counts the stops of CPython with the JIT's code on the stack.
func (s Score) Generated() (count int) {
	for _, stop := range slices.Concat(s[Right], s.Failures()) {
		if stop.python != nil && stop.python.Generated {
			count++
		}
	}
	return count
}
