package v8

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestValuesV8(t *testing.T)         { runScriptsOnNodes(t, "values", "20") }
func TestVersionsValuesV8(t *testing.T) { runScriptsOnNodes(t, "values", "22", "24", "25", "26") }

// The commands for values:
//
//	prints FILE
//		Check jitbt print. Each line of FILE has a function, a colon, a path, a tab and the
//		value's text. A text that starts with ~ is a pattern, which an error may match too.
//	listed FUNCTION PATTERN
//		Check that jitbt list shows a line like this for that function's call.
//	tiervariables REPORT WANT INSPECTED
//		Check the calls of captures.js in a JSON report. Those of each of $TIERS must have the
//		variables in WANT, and these the values that V8's debugger has given.
func init() {
	harness.Commands["prints"] = prints
	harness.Commands["listed"] = listed
	harness.Commands["tiervariables"] = tierVariables
}

func prints(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "prints FILE")
	var selected string
	var wrong []string
	for line := range strings.Lines(s.ReadFile(args[0])) {
		where, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		function, path, _ := strings.Cut(where, ": ")
		if function != selected {
			selectCall(s, function)
			selected = function
		}
		got := strings.TrimPrefix(strings.TrimSpace(s.GDB.Run("jitbt print "+path)), path+" = ")
		if pattern, isPattern := strings.CutPrefix(want, "~"); isPattern && !regexp.MustCompile(pattern).MatchString(got) || !isPattern && got != want {
			wrong = append(wrong, where+" is "+got+", want "+want)
		}
	}
	if selected == "" || wrong != nil {
		s.Fatalf("wrong values:\n%s", strings.Join(wrong, "\n"))
	}
}

func listed(s *harness.Script, args []string) {
	s.Usage(len(args) == 2, "listed FUNCTION PATTERN")
	selectCall(s, args[0])
	s.GDB.Expect("jitbt list", "(?m)"+args[1])
}

func selectCall(s *harness.Script, function string) {
	const maxCalls = 50
	s.GDB.Run("frame 0")
	for range maxCalls {
		if strings.Contains(s.GDB.Run("jitbt up"), " "+function+" [") {
			return
		}
	}
	s.Fatalf("no call of %s", function)
}

type variable struct{ Name, Value string }

func (v variable) String() string { return v.Name + "=" + v.Value }

// inspected is how variables.js writes a value. The debugger has no mark for one in its dead zone.
func (v variable) inspected() string {
	switch {
	case strings.HasPrefix(v.Value, "[function"):
		return "function"
	case strings.HasSuffix(v.Value, "}"):
		return "object"
	case v.Value == "<uninitialized>":
		return "undefined"
	}
	return v.Value
}

type reportedCall struct {
	Function, File, Runtime, Kind string
	Line, Column                  int
	Inlined                       bool
	Args, Locals                  []variable
}

// firstThread returns the calls of the first thread in a JSON report.
func firstThread(s *harness.Script, report string) []reportedCall {
	var process struct {
		Threads []struct{ Frames []reportedCall }
	}
	s.Check(json.Unmarshal([]byte(report), &process))
	return process.Threads[0].Frames
}

func tierVariables(s *harness.Script, args []string) {
	s.Usage(len(args) == 3, "tiervariables REPORT WANT INSPECTED")
	calls := slices.DeleteFunc(firstThread(s, s.ReadFile(args[0])), func(c reportedCall) bool { return c.File != harness.Program("captures.js") })
	want, tiers := strings.Split(strings.TrimSpace(s.ReadFile(args[1])), "\n"), strings.Split(s.Getenv("TIERS"), ",")
	var inspected []map[string]string
	s.Check(json.Unmarshal([]byte(s.ReadFile(args[2])), &inspected))
	if len(calls) != len(want)*len(tiers) || len(inspected) != len(calls) {
		s.Fatalf("there are %d calls, and %d in the debugger, for the tiers %v", len(calls), len(inspected), tiers)
	}
	for i, call := range calls {
		tier, got := tiers[i/len(want)], []string{call.Function}
		if call.Kind != tier || call.Inlined != (call.Function == "inner" && (tier == "maglev" || tier == "turbofan")) {
			s.Fatalf("%+v is not as %s should run it", call, tier)
		}
		for _, v := range slices.Concat(call.Args, call.Locals) {
			if got = append(got, v.String()); inspected[i][v.Name] != v.inspected() {
				s.Fatalf("in %s, %s has %v, and the debugger %v", tier, call.Function, v, inspected[i])
			}
		}
		if line := strings.Join(got, " "); line != want[i%len(want)] {
			s.Fatalf("in %s:\ngot  %s\nwant %s", tier, line, want[i%len(want)])
		}
	}
}
