// Package v8 tests stacks through V8, in node.
package v8

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestV8(t *testing.T)                       { runScriptsOnNodes(t, "stacks", "20") }
func TestVersionsV8(t *testing.T)               { runScriptsOnNodes(t, "stacks", "22", "24", "26") }
func TestVersionsV8UnknownVersion(t *testing.T) { runScriptsOnNodes(t, "unknown_version", "25") }

// What V8's frames are found by does not differ between versions, so one serves.
func TestV8Builds(t *testing.T)         { runScriptsOnNodes(t, "builds", "20") }
func TestAsleepV8(t *testing.T)         { runScriptsOnNodes(t, "asleep", "20") }
func TestVersionsAsleepV8(t *testing.T) { runScriptsOnNodes(t, "asleep", "22", "24", "26") }
func TestGDBGapV8(t *testing.T)         { runScriptsOnNodes(t, "gap", "20") }
func TestVersionsGapV8(t *testing.T)    { runScriptsOnNodes(t, "gap", "22", "24", "26") }
func TestGDBSecrets(t *testing.T)       { harness.Run(t, "secrets", "NODE="+harness.RequireNode(t, "20")) }

func TestVersionsJSPI(t *testing.T) {
	t.Parallel()
	for version, flag := range map[string]string{"24": "--experimental-wasm-jspi", "26": "--no-warnings"} {
		t.Run(version, func(t *testing.T) { harness.Run(t, "jspi", "NODE="+harness.RequireNode(t, version), "JSPI_FLAG="+flag) })
	}
}

// The commands for scripts that have a $NODE:
//
//	tour [FLAG...] SCENE...
//		Start gdb on node, with these flags, to build one stack out of scenes in
//		programs, the innermost first. A scene that ends in .js runs the rest.
//	scenes
//		Run to the tour's stop. Check the whole stack as stack does, and its script
//		frames against each scene's WANT file. Then run on to V8's own trace, and
//		compare that, columns too. The frames are stdout.
//	partialtrace
//		Check the whole stack as stack does. Its script frames may lack names and lines,
//		but those that they have must come in the same order in the trace in "printed".
//	stripnode
//		Make $NODE a stripped copy under another name, with a stripped libnode.so.
func init() {
	harness.Dialects["v8"] = harness.Dialect{Nameless: []string{"<top>", "<anonymous>"}}
	harness.Commands["tour"] = tour
	harness.Commands["scenes"] = scenes
	harness.Commands["partialtrace"] = partialTrace
	harness.Commands["stripnode"] = stripNode
}

func runScriptsOnNodes(t *testing.T, topic string, versions ...string) {
	t.Parallel()
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			harness.Run(t, topic, "NODE="+harness.RequireNode(t, version), "MAGLEV="+maglevScene[version], "TIERS="+tiers[version])
		})
	}
}

// The earlier versions are built without Maglev.
var maglevScene = map[string]string{"24": "maglev", "26": "maglev"}

// Without a table, optimised code has no records that can be read.
var tiers = map[string]string{
	"20": "ignition,sparkplug,turbofan", "22": "ignition,sparkplug,turbofan", "24": "ignition,sparkplug,maglev,turbofan",
	"25": "ignition,sparkplug", "26": "ignition,sparkplug,maglev,turbofan",
}

func tour(s *harness.Script, args []string) {
	args, _ = harness.CutFlag(args, "") // an empty $MAGLEV
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	s.Usage(first >= 0, "tour [FLAG...] SCENE...")
	flags, scenes, program := args[:first], args[first:], "tour.js"
	if strings.HasSuffix(scenes[0], ".js") {
		program, scenes = scenes[0], scenes[1:]
	}
	want := "report [ignition] tour.js:18\n"
	for _, scene := range scenes {
		want += s.ReadFile(harness.Program(scene + ".want"))
	}
	s.Check(os.WriteFile(s.MkAbs(tourFile), []byte(want), 0o600))
	s.StartGDB(slices.Concat([]string{"LD_LIBRARY_PATH=" + s.Getenv("NODE_LIBRARIES"), "--args", s.Getenv("NODE"), "--allow-natives-syntax"},
		flags, []string{harness.Program(program)}, scenes))
}

const tourFile = "tour.want"

func scenes(s *harness.Script, _ []string) {
	s.GDB.RunToPrint()
	stack := s.GDB.AgreedStack()
	if !stack.Complete {
		s.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	if s.GDB.ThreadID() == s.GDB.PID() {
		s.GDB.CheckRoot(stack.Frames)
	}
	s.LastWhole = stack.Frames
	for i, f := range stack.Frames {
		fmt.Fprintln(s.Stdout(), f)
		if i > 0 && f.Native() && !stack.Frames[i-1].Native() && !strings.HasSuffix(stack.Frames[i-1].Kind, "Entry") {
			s.Fatalf("%v calls %v, which is no entry frame", f, stack.Frames[i-1])
		}
	}

	// What lies above report is node's own, and makes the stop.
	top := slices.IndexFunc(stack.Frames, func(f harness.Frame) bool { return f.Function == "report" })
	if top < 0 {
		s.Fatalf("the stack has no report")
	}
	frames := harness.ScriptFrames(stack.Frames[top:])
	columns := s.GDB.Run("jitbt bt --json")
	s.GDB.RunToPrint()
	harness.CheckTrace(s, "v8", frames, s.ReadFile(harness.PrintedFile))
	checkColumns(s, columns, s.ReadFile(harness.PrintedFile))

	bottom := 0
	for i, f := range frames {
		if filepath.Dir(f.File) == harness.ProgramsDir && filepath.Base(f.File) != "tour.js" {
			bottom = i
		}
	}
	harness.CheckShape(s, frames[:bottom+1], s.ReadFile(tourFile))
}

var tracePosition = regexp.MustCompile(`(?m):([1-9]\d*:\d+)$`)

// checkColumns compares the positions of report's callers, in JSON, with those in V8's trace.
func checkColumns(s *harness.Script, report, trace string) {
	var got, want []string
	for _, f := range firstThread(s, report) {
		if f.Function == "report" {
			got = nil
		} else if f.Runtime == "v8" && f.Kind != "wasm" && f.Line > 0 {
			got = append(got, fmt.Sprintf("%d:%d", f.Line, f.Column))
		}
	}
	for _, m := range tracePosition.FindAllStringSubmatch(trace, -1)[1:] {
		want = append(want, m[1])
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the lines and columns are\n%v, and V8's\n%v", got, want)
	}
}

func partialTrace(s *harness.Script, _ []string) {
	frames := harness.ScriptFrames(s.GDB.WholeStack())
	trace := harness.ParseTrace(s.ReadFile(harness.PrintedFile))
	for _, f := range frames[1:] { // the first is node's, and prints
		nameless := f.Function == "" || slices.Contains(harness.Dialects["v8"].Nameless, f.Function)
		i := slices.IndexFunc(trace, func(call harness.Frame) bool {
			return (nameless || f.Function == call.Function) && (f.File == "" || f.File == call.File) && (f.Line == 0 || f.Line == call.Line)
		})
		if i < 0 {
			s.Fatalf("%v is not in the rest of V8's trace:\n%s", f, harness.ListFrames(trace))
		}
		trace = trace[i+1:]
	}
}

func stripNode(s *harness.Script, _ []string) {
	node, err := exec.LookPath(s.Getenv("NODE"))
	s.Check(err)
	// Where node has libraries of its own, it looks for them first in ../lib.
	libraries := filepath.Join(node, "../../lib")
	s.Check(s.Exec("sh", "-ec", `mkdir bin lib; strip -o bin/server "$0"
		for library in "$1"/libnode.so.*; do [ ! -e "$library" ] || strip -o "lib/${library##*/}" "$library"; done`, node, libraries))
	s.Setenv("NODE", s.MkAbs("bin/server"))
	s.Setenv("NODE_LIBRARIES", libraries)
}
