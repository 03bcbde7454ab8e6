package sampler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// checkNames holds the script frames to the call tree that their names spell out. excused means
// that a frame is missing, and that jitbt says so at that place. No note excuses a false frame or line.
func checkNames(calls []unwind.Call, whole bool) (excused bool, err error) {
	var callee, parent string
	var direct, gap bool
	for _, call := range calls {
		name := call.Function
		gap = gap || hidesCalls(call)
		expected := parent != "" && (name == parent || name == callee && strings.HasSuffix(name, "_"))
		switch {
		case !expected && !strings.Contains(name, "$") && !strings.HasPrefix(callee, name+"$"):
			direct = false
			continue
		case !expected && parent != "":
			if !gap || !strings.HasPrefix(callee, name+"$") {
				return false, fmt.Errorf("%s is shown as called by %s", callee, name)
			}
			err = fmt.Errorf("the calls between %s and %s are unknown", name, callee)
		case expected && direct && call.Line > 0 && !hidesCalls(call) && !strings.Contains(sourceLine(call), callee):
			return false, fmt.Errorf("%s does not call %s on line %d", name, callee, call.Line)
		}
		callee, parent, direct, gap = name, name[:max(0, strings.LastIndex(name, "$"))], true, false
	}
	if parent != "" && whole {
		return gap, fmt.Errorf("%s is shown without its caller", callee)
	}
	return err != nil, err
}

// hidesCalls reports whether a call says that it may stand for some that are not named.
func hidesCalls(call unwind.Call) bool {
	return call.IsUnsureOf(unwind.InlinedCalls | unwind.Function | unwind.Name)
}

func scriptCalls(walk report.Stack) (calls []unwind.Call) {
	for _, frame := range walk.Frames {
		calls = append(calls, frame.Calls...)
	}
	return slices.DeleteFunc(calls, func(call unwind.Call) bool { return !call.IsScript() })
}

// spelledMethods leaves names only to the methods of one Java file, as a $ means something else in others.
func spelledMethods(calls []unwind.Call, path string) []unwind.Call {
	for i, call := range calls {
		calls[i].Function, calls[i].File = "", path
		if call.File == filepath.Base(path) {
			calls[i].Function = methodName(call.Function)
		}
	}
	return calls
}

// sourceLine is empty if the file has no such line.
func sourceLine(call unwind.Call) string {
	source, _ := os.ReadFile(call.File)
	if lines := strings.Split(string(source), "\n"); call.Line <= len(lines) {
		return lines[call.Line-1]
	}
	return ""
}

// Notes counts the right stops by what their first script frame with a note says is unknown.
func (s Score) Notes() map[string]int {
	counts := map[string]int{}
	for _, stop := range s[Right] {
		calls := scriptCalls(stop.Walk)
		if i := slices.IndexFunc(calls, func(call unwind.Call) bool { return call.Doubts != nil }); i >= 0 {
			unknown, _, _ := strings.Cut(report.Note(&calls[i]), "; nearest record")
			counts[calls[i].Kind+": "+unknown]++
		}
	}
	return counts
}
