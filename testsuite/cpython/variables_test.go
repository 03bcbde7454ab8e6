package cpython

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestVariables(t *testing.T)         { debian.run(t, "variables") }
func TestVersionsVariables(t *testing.T) { runOnVersions(t, "variables", nil) }

func TestVersionsVariablesWithJIT(t *testing.T) {
	runOnVersions(t, "variables_jit", func(b *build) bool { return b.minor >= 13 && !b.freeThreaded })
}

// The commands for scripts whose programs use programs/reflect.py:
//
//	pyvariables [REPORT]
//		Check that the variables of each call are what Python has said, in the JSON file REPORT, where
//		the calls are those of the last thread, or green thread, that starts with the right function.
//		Without REPORT, check jitbt locals at each call, and jitbt print of each path.
//	steplocals COUNT
//		Step that many instructions of a loop that sets whole to i, half to whole / 2 and pair to both.
//		At each, the variables must be those of one place in the loop.
func init() {
	harness.Commands["pyvariables"] = pyVariables
	harness.Commands["steplocals"] = stepLocals
}

type reflection struct {
	Calls []struct {
		Function  string
		JSON, GDB map[string]string
	}
	Paths map[string]string
}

func pyVariables(s *harness.Script, args []string) {
	s.Usage(len(args) <= 1, "pyvariables [REPORT]")
	var want reflection
	s.Check(json.Unmarshal([]byte(s.ReadFile("reflected.json")), &want))
	same := func(what string, want, got any) {
		if diff := cmp.Diff(want, got); diff != "" {
			s.Fatalf("%s differ (-Python +jitbt):\n%s", what, diff)
		}
	}
	if len(args) == 1 {
		got := reportedVariables(s, args[0], want.Calls[0].Function)
		same("the counts of calls", len(want.Calls), len(got))
		for i, call := range want.Calls {
			same("the variables of "+call.Function, call.JSON, got[i])
		}
		return
	}
	printed := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(want.Paths)) {
		printed[path] = strings.TrimPrefix(strings.TrimSpace(s.GDB.Run("jitbt print "+path)), path+" = ")
	}
	same("the values", want.Paths, printed)
	for _, call := range want.Calls {
		s.GDB.Run("jitbt up")
		same("the variables of "+call.Function, call.GDB, listedVariables(s))
	}
}

func listedVariables(s *harness.Script) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(s.GDB.Run("jitbt locals")) {
		if line = strings.TrimSpace(line); line != "No variables." {
			name, text, _ := strings.Cut(line, " = ")
			variables[name] += text
		}
	}
	return variables
}

func reportedVariables(s *harness.Script, file, innermost string) (calls []map[string]string) {
	type variable struct{ Name, Value string }
	type thread struct {
		Frames []struct {
			Function, Kind string
			Args, Locals   []variable
		}
	}
	var report struct {
		Threads []thread
		Green   struct{ Threads []thread }
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile(file)), &report))
	for _, thread := range slices.Concat(report.Threads, report.Green.Threads) {
		var found []map[string]string
		for _, frame := range thread.Frames {
			if frame.Kind != "python" || found == nil && frame.Function != innermost {
				continue
			}
			variables := map[string]string{}
			for _, v := range slices.Concat(frame.Args, frame.Locals) {
				variables[v.Name] += v.Value
			}
			found = append(found, variables)
		}
		if found != nil {
			calls = found
		}
	}
	return calls
}

var loopLocals = regexp.MustCompile(`^i = (\d+)\nwhole = (\d+)\nhalf = (\d+\.[05])\npair = tuple\(2\) \{(\d+), (\d+\.[05])\}$`)

func stepLocals(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "steplocals COUNT")
	count, err := strconv.Atoi(args[0])
	s.Check(err)
	rounds, inTrace := map[float64]bool{}, 0
	for range count {
		s.GDB.Run("stepi")
		listed := strings.TrimSpace(s.GDB.Run("jitbt locals"))
		match := loopLocals.FindStringSubmatch(listed)
		if match == nil {
			s.Fatalf("these are not the loop's variables:\n%s", listed)
		}
		var n [5]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(match[i+1], 64)
		}
		i, whole, half, first, second := n[0], n[1], n[2], n[3], n[4]
		if !slices.IsSorted([]float64{i - 1, first, 2 * half, whole, i}) || first != 2*second {
			s.Fatalf("no place in the loop has these variables:\n%s", listed)
		}
		if rounds[i] = true; strings.Contains(s.GDB.Run("jitbt bt"), "<<JIT>>") {
			inTrace++
		}
	}
	if len(rounds) < 2 || inTrace < count/2 {
		s.Fatalf("the steps saw %d rounds of the loop, and %d were under a trace", len(rounds), inTrace)
	}
}
