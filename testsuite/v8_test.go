package testsuite

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestV8(t *testing.T) { runScriptsOnNodes(t, "v8", "20") }

func TestVersionsV8(t *testing.T) { runScriptsOnNodes(t, "v8", "22", "24", "26") }

func TestVersionsV8Untabled(t *testing.T) { runScriptsOnNodes(t, "v8_untabled", "25") }

// What V8's frames are found by does not differ between versions, so one serves.
func TestV8Builds(t *testing.T) { runScriptsOnNodes(t, "builds_v8", "20") }

// The commands for scripts that have a $NODE:
//
//	tour [FLAG...] SCENE...
//		Start gdb on node, with these flags, to build one stack out of scenes in
//		programs/v8, the innermost first. A scene that ends in .js runs the rest.
//	scenes
//		Run to the tour's stop. Check the whole stack as stack does, and its script
//		frames against each scene's WANT file. Then run on to V8's own trace, and
//		compare that. The frames are stdout.
//	partialtrace
//		Check the whole stack as stack does. Its script frames may lack names and lines,
//		but those that they have must come in the same order in the trace in "printed".
//	disguise
//		Make $NODE a stripped copy under another name, with a stripped libnode.so.
func init() {
	// programs/v8/tour.js writes V8's call sites in SpiderMonkey's form.
	dialects["v8"] = dialect{parseTrace: parseErrorStack, nameless: []string{"<top>", "<anonymous>"}}
	commands["tour"] = (*script).tour
	commands["scenes"] = (*script).scenes
	commands["partialtrace"] = (*script).partialTrace
	commands["disguise"] = (*script).disguise
}

func runScriptsOnNodes(t *testing.T, topic string, versions ...string) {
	t.Parallel()
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			runScripts(t, topic, "NODE="+requireNode(t, version), "MAGLEV="+maglevScene[version])
		})
	}
}

// requireNode returns its path. Set-up cannot install 20 on every machine, so only CI insists on that.
func requireNode(t *testing.T, major string) string {
	path := sampler.NodePath(major)
	if version, _ := exec.Command(path, "--version").Output(); !strings.HasPrefix(string(version), "v"+major+".") {
		if major == "20" && os.Getenv("CI") != "true" {
			t.Skip("node 20 is missing")
		}
		missing(t, "node "+major)
	}
	return path
}

// The earlier versions are built without Maglev.
var maglevScene = map[string]string{"24": "maglev", "26": "maglev"}

var scenesDir = filepath.Join(programsDir, "v8")

func (s *script) tour(args []string) {
	args, _ = cutFlag(args, "") // an empty $MAGLEV
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	s.usage(first >= 0, "tour [FLAG...] SCENE...")
	flags, scenes, program := args[:first], args[first:], "tour.js"
	if strings.HasSuffix(scenes[0], ".js") {
		program, scenes = scenes[0], scenes[1:]
	}
	want := "report [ignition] tour.js:18\n"
	for _, scene := range scenes {
		want += s.ReadFile(filepath.Join(scenesDir, scene+".want"))
	}
	s.Check(os.WriteFile(s.MkAbs(tourFile), []byte(want), 0o600))
	s.startGDB(slices.Concat([]string{"LD_LIBRARY_PATH=" + s.Getenv("NODE_LIBRARIES"), "--args", s.Getenv("NODE"), "--allow-natives-syntax"},
		flags, []string{filepath.Join(scenesDir, program)}, scenes))
}

const tourFile = "tour.want"

func (s *script) scenes([]string) {
	s.gdb.runToPrint()
	stack := s.gdb.agreedStack()
	if !stack.Complete {
		s.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	if s.gdb.threadID() == s.gdb.pid() {
		s.gdb.checkRoot(stack.Frames)
	}
	s.lastWhole = stack.Frames
	for i, f := range stack.Frames {
		fmt.Fprintln(s.Stdout(), f)
		if i > 0 && f.native() && !stack.Frames[i-1].native() && !strings.HasSuffix(stack.Frames[i-1].Kind, "Entry") {
			s.Fatalf("%v calls %v, which is no entry frame", f, stack.Frames[i-1])
		}
	}

	// What lies above report is node's own, and makes the stop.
	top := slices.IndexFunc(stack.Frames, func(f frame) bool { return f.Function == "report" })
	if top < 0 {
		s.Fatalf("the stack has no report")
	}
	frames := scriptFrames(stack.Frames[top:])
	s.gdb.runToPrint()
	checkTrace(s, "v8", frames, s.ReadFile(printedFile))

	bottom := 0
	for i, f := range frames {
		if filepath.Dir(f.File) == scenesDir && filepath.Base(f.File) != "tour.js" {
			bottom = i
		}
	}
	checkShape(s, frames[:bottom+1], s.ReadFile(tourFile))
}

func (s *script) partialTrace([]string) {
	frames := scriptFrames(s.gdb.wholeStack())
	trace := parseErrorStack(s.ReadFile(printedFile))
	for _, f := range frames[1:] { // the first is node's, and prints
		nameless := f.Function == "" || slices.Contains(dialects["v8"].nameless, f.Function)
		i := slices.IndexFunc(trace, func(call frame) bool {
			return (nameless || f.Function == call.Function) && (f.File == "" || f.File == call.File) && (f.Line == 0 || f.Line == call.Line)
		})
		if i < 0 {
			s.Fatalf("%v is not in the rest of V8's trace:\n%s", f, listFrames(trace))
		}
		trace = trace[i+1:]
	}
}

func (s *script) disguise([]string) {
	node, err := exec.LookPath(s.Getenv("NODE"))
	s.Check(err)
	// Where node has libraries of its own, it looks for them first in ../lib.
	libraries := filepath.Join(node, "../../lib")
	s.Check(s.Exec("sh", "-ec", `mkdir bin lib; strip -o bin/server "$0"
		for library in "$1"/libnode.so.*; do [ ! -e "$library" ] || strip -o "lib/${library##*/}" "$library"; done`, node, libraries))
	s.Setenv("NODE", s.MkAbs("bin/server"))
	s.Setenv("NODE_LIBRARIES", libraries)
}
