package dotnet

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// crash plays an act to its end, and returns the kernel's core or else createdump's.
func (a *app) crash(act string, byCreateDump bool) string {
	if !byCreateDump {
		_ = a.start(nil, act).Wait()
		path := a.path(act)
		a.check(os.Rename(harness.OnlyCore(a, a.dir), path))
		return path
	}
	path := a.TempDir() + "/dump"
	_ = a.start([]string{"DOTNET_DbgEnableMiniDump=1", "DOTNET_DbgMiniDumpName=" + path}, act).Wait()
	os.Remove(harness.OnlyCore(a, a.dir))
	return path
}

// crashed returns the thread that runs a function, whose stack must be whole.
func (a *app) crashed(core, function string) thread {
	for _, t := range a.threads("core", core) {
		if slices.ContainsFunc(t.Frames, func(f harness.Frame) bool { return f.Function == function }) && t.Complete {
			return t
		}
	}
	text, _ := a.jitbt("core", core)
	a.Fatalf("no whole stack has %s:\n%s", function, harness.Abridge(text))
	return thread{}
}

func TestVersionsCrashes(t *testing.T) {
	onEachVersion(t, func(a *app) {
		for act, want := range map[string]string{
			"unhandled": "...\nEndings.Throw [jit]",
			"null":      "...\n<<fault handler>>\nEndings.Follow [jit]",
			"native":    "smash\nEndings.Smash [jit]",
		} {
			for _, byCreateDump := range []bool{false, true} {
				core := a.crash(act, byCreateDump)
				frames := harness.Without(a.crashed(core, "Endings.Play").Frames, isPlumbing)
				harness.CheckTrace(a, "dotnet", frames, a.printed())
				if byCreateDump && act == "native" {
					want = "...\n" + want // the runtime's signal handler waits for the dump
				}
				harness.CheckShape(a, frames, want+"\nEndings.Play [jit]\nTour.Play [jit]\nTour.Main [jit]\n...")
				os.Remove(core)
			}
		}
	})
}

// The runtime reports an overflow from another stack, and counts the frames.
func TestVersionsStackOverflow(t *testing.T) {
	onEachVersion(t, func(a *app) {
		for _, byCreateDump := range []bool{false, true} {
			core := a.crash("overflow", byCreateDump)
			t := a.crashed(core, "Endings.Down")
			count := strings.Fields(strings.SplitAfter(strings.Replace(a.printed(), "Repeated", "Repeat", 1), "Repeat")[1])[0]
			frames := harness.Without(t.Frames, func(f harness.Frame) bool { return strings.HasPrefix(f.Function, "System.") })
			harness.CheckShape(a, frames[:1+slices.IndexFunc(frames, harness.Frame.Script)], "...\n<<fault handler>>\nEndings.Down [jit]")
			names := slices.Compact(functions(frames))
			if got := len(functions(frames)) - 1; strconv.Itoa(got) != count || len(names) != 2 || !strings.Contains(names[1], "<Overflow>") {
				a.Errorf("%d frames of %v, and the runtime counts %s", got, names, count)
			}
			if !byCreateDump {
				g := a.gdb(a.launcher, core)
				selectThread(g, t.ID)
				a.checkSame("gdb", g.Backtrace("bt").Frames, t.Frames)
			}
		}
	})
}

func functions(frames []harness.Frame) (names []string) {
	for _, f := range harness.ScriptFrames(frames) {
		names = append(names, f.Function)
	}
	return names
}
