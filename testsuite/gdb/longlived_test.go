package gdb

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// The scripts in testdata/longlived take one gdb from process to process. They have
// one command of their own:
//
//	keepcode
//		Hold later stacks to the executable memory that the process has now, since a
//		core cannot say what that is.
func TestGDBLongLived(t *testing.T) { harness.Run(t, "longlived") }

func init() {
	harness.Commands["keepcode"] = func(s *harness.Script, _ []string) { s.GDB.Code = s.GDB.ExecutableMemory() }
}

const quickCycles = 4

var runCycles = flag.Int("cycles", quickCycles, "how often TestGDBManyRuns runs each program; more adds node, which gdb is slow to load")

// A cycle is one run of a program, whose script differs from the last run's in its
// depth, names and lines.
type cycle struct {
	*testing.T
	dir    string
	number int
}

// writeScript writes a chain of functions, of which each but the first calls the one
// before. It returns their frames for a WANT file, with between after each.
func (c cycle) writeScript(first, next, tail, tier, between string) (want string) {
	text, name := strings.Repeat("\n", c.number%3), ""
	for depth := range 1 + c.number%4 {
		callee, form := name, next
		if name = fmt.Sprintf("f%d_%d", c.number, depth); depth == 0 {
			form = first
		}
		before, after, _ := strings.Cut(strings.NewReplacer("NAME", name, "CALLEE", callee).Replace(form), "@")
		want += fmt.Sprintf("%s [%s] script:%d\n%s", name, tier, 1+strings.Count(text+before, "\n"), between)
		text += before + after + "\n"
	}
	if err := os.WriteFile(filepath.Join(c.dir, "script"), []byte(text+strings.ReplaceAll(tail, "NAME", name)), 0o600); err != nil {
		c.Fatal(err)
	}
	return want
}

// tinyJIT also rebuilds the executable now and then, with another name for a native frame.
func (c cycle) tinyJIT() (want string) {
	build, example := c.number/2, filepath.Join(harness.Root, "examples/tinyjit")
	if c.number%2 == 0 {
		harness.MustRun(c, exec.Command("gcc", "-g", "-I", example, fmt.Sprint("-Dhost_check=check", build), fmt.Sprint("-O", build%2),
			"-Wl,--build-id="+[]string{"none", "none", "sha1"}[build%3], "-o", filepath.Join(c.dir, "tinyjit"),
			example+"/tinyjit.c", example+"/x86_64.c", example+"/embed.c"))
	}
	calls := c.writeScript("func NAME\n@check\nend", "func NAME\n@call CALLEE\nend", "", "tiny", "")
	return fmt.Sprintf("check%d\n%s<<Entry>>\nmain\n...", build, calls)
}

func (c cycle) spiderMonkey() (want string) {
	calls := c.writeScript("function NAME() { @crash(); }", "function NAME() { @CALLEE(); }", "NAME()", "baseline", "<<Entry>>\n...\n")
	return "...\n" + calls + "<top> [baseline]\n<<Entry>>\n..."
}

func (c cycle) node() (want string) {
	calls := c.writeScript("function NAME() { @process.reallyExit(); }", "function NAME() { @CALLEE(); }", "setImmediate(NAME)", "ignition", "")
	return "...\n" + calls + "processImmediate [*]\n<<Entry>>\n..."
}

func TestGDBManyRuns(t *testing.T) {
	t.Parallel()
	t.Run("tinyjit", func(t *testing.T) { manyRuns(t, cycle.tinyJIT, *runCycles, "", "./tinyjit", "script", "-1") })
	t.Run("js102", func(t *testing.T) {
		skip.Without(t, "js102")
		manyRuns(t, cycle.spiderMonkey, *runCycles, "", "js102", "--baseline-eager", "--no-ion", "script")
	})
	if *runCycles > quickCycles {
		t.Run("node", func(t *testing.T) {
			manyRuns(t, cycle.node, *runCycles, "break exit", harness.RequireNode(t, "20"), "script")
		})
	}
}

// manyRuns checks the whole stack of each run, and that gdb ends up with no more
// open or mapped files than it had after the first.
func manyRuns(t *testing.T, prepare func(cycle) string, cycles int, setUp string, program ...string) {
	t.Parallel()
	harness.RequirePlugin(t)
	dir := t.TempDir()
	var g *harness.Session
	var firstFiles int
	for number := range cycles {
		want := prepare(cycle{t, dir, number})
		if g == nil {
			g = harness.StartSession(t, t.Cleanup, harness.Launch{Dir: dir, Args: append([]string{"-ex", "set breakpoint pending on", "-ex", setUp, "--args"}, program...)})
		}
		if strings.HasPrefix(program[0], "./") {
			g.Run("file " + program[0]) // gdb sees a rebuild by the time in seconds, so it must be told
		}
		g.Run(fmt.Sprint("set disable-randomization ", min(number%3, 1)), "run")
		harness.CheckShape(t, g.WholeStack(), want)
		if files := heldFiles(t, g.Process.Process.Pid); number == 0 {
			firstFiles = files
		} else if files > firstFiles {
			t.Fatalf("gdb holds %d files after run %d, and held %d after the first", files, number+1, firstFiles)
		}
	}
}

// heldFiles counts a process's file descriptors and mappings of files.
func heldFiles(t *testing.T, pid int) int {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		t.Fatal(err)
	}
	mappings, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		t.Fatal(err)
	}
	return len(descriptors) + strings.Count(string(mappings), " /")
}
