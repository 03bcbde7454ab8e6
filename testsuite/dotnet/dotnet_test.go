// Package dotnet tests stacks through .NET.
package dotnet

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

var majors = []string{"8", "9", "10"}

func init() {
	harness.Dialects["dotnet"] = harness.Dialect{Entry: "IL_STUB_ReversePInvoke", Builtin: isPlumbing}
}

// isPlumbing tells the parts of the runtime that are C++ in one version and C# in the next, and that traces may hide.
func isPlumbing(f harness.Frame) bool {
	return slices.ContainsFunc([]string{".EH.", ".InitHelpers.", ".StaticsHelpers.", ".CompilerHelpers."}, func(part string) bool {
		return strings.Contains(f.Function, part)
	})
}

// build makes the programs once. The folder's name has a space, as users' have.
var build = sync.OnceValues(func() (string, error) {
	dir, p := filepath.Join(harness.ScratchDir, "my app"), harness.Program
	source, err := os.ReadFile(p("Plugin.cs"))
	err = errors.Join(err, os.MkdirAll(dir+"/shifted", 0o755), os.MkdirAll(dir+"/grown", 0o755),
		// These later builds differ in their lines alone, and by a method.
		os.WriteFile(dir+"/shifted/Plugin.cs", append([]byte("\n\n"), source...), 0o644),
		os.WriteFile(dir+"/grown/Plugin.cs", append([]byte("using System; class Other { void Before() {} }//"), source...), 0o644),
		exec.Command("gcc", "-O2", "-shared", "-fPIC", "-o", dir+"/libtour.so", p("tour.c")).Run())
	compile := func(folder, name string, args ...string) {
		err = errors.Join(err, sampler.CompileCSharp(context.Background(), filepath.Join(dir, folder), name, args...))
	}
	compile("", "Tour", p("Tour.cs"), p("Scene.cs"), p("Endings.cs"), p("Collector.cs"))
	compile("", "Embedded", "-t:library", "-debug:embedded", p("Plugin.cs"))
	// No PDB is where the compiler says that it wrote it.
	compile("", "Plugin", "-t:library", "-pathmap:"+dir+"=/built", p("Plugin.cs"))
	for _, later := range []string{"shifted", "grown"} {
		compile(later, "Plugin", "-t:library", "-pathmap:"+filepath.Join(dir, later)+"=/built", "Plugin.cs")
	}
	return dir, err
})

func requireApp(t *testing.T, major string) string {
	skip.Without(t, sampler.DotNetPath(major), sampler.DotNetPath("8"), sampler.DotNetPath("10"))
	harness.RequirePlugin(t)
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// An app is a copy of the programs, to be run on one version.
type app struct {
	*testing.T
	major, launcher, dir string
}

func onEachVersion(t *testing.T, test func(*app)) {
	t.Parallel()
	for _, major := range majors {
		t.Run(major, func(t *testing.T) {
			t.Parallel()
			test(newApp(t, major))
		})
	}
}

func newApp(t *testing.T, major string) *app {
	a := &app{t, major, sampler.DotNetPath(major), filepath.Join(t.TempDir(), "my app")}
	a.check(os.CopyFS(a.dir, os.DirFS(requireApp(t, major))))
	return a
}

func (a *app) check(err error) {
	if a.Helper(); err != nil {
		a.Fatal(err)
	}
}

func (a *app) path(name string) string { return filepath.Join(a.dir, name) }

// start runs the tour so that it may dump core. It prints to harness.PrintedFile, and nobody gives it input.
func (a *app) start(env []string, acts ...string) *exec.Cmd {
	limit := strconv.FormatUint(harness.CoreLimit(a).Cur, 10)
	cmd := exec.Command("prlimit", append([]string{"--core=" + limit, a.launcher, "Tour.dll"}, acts...)...)
	printed, err := os.OpenFile(a.path(harness.PrintedFile), os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o644)
	a.check(err)
	defer printed.Close()
	cmd.Dir, cmd.Env, cmd.Stderr = a.dir, append(sampler.DotNetEnv(a.dir), env...), printed
	_, err = cmd.StdinPipe()
	a.check(errors.Join(err, cmd.Start()))
	timer := time.AfterFunc(5*harness.HangLimit, func() { cmd.Process.Kill() })
	a.Cleanup(func() { timer.Stop(); cmd.Process.Kill(); cmd.Wait() })
	return cmd
}

func (a *app) printed() string {
	text, err := os.ReadFile(a.path(harness.PrintedFile))
	a.check(err)
	return string(text)
}

// startTogether returns once each act has a thread that waits for input.
func (a *app) startTogether(acts ...string) (cmd *exec.Cmd, pid string) {
	cmd = a.start(nil, append([]string{"together"}, acts...)...)
	pid = strconv.Itoa(cmd.Process.Pid)
	a.waitForStops(pid, len(acts))
	return cmd, pid
}

func (a *app) waitForStops(pid string, count int) {
	for deadline := time.Now().Add(harness.HangLimit); ; time.Sleep(10 * time.Millisecond) {
		calls, _ := filepath.Glob("/proc/" + pid + "/task/*/syscall")
		calls = slices.DeleteFunc(calls, func(path string) bool {
			call, _ := os.ReadFile(path)
			return !strings.HasPrefix(string(call), "0 0x0 ")
		})
		if len(calls) == count {
			return
		}
		if time.Now().After(deadline) {
			a.Fatalf("%d of %d acts have stopped:\n%s", len(calls), count, harness.Abridge(a.printed()))
		}
	}
}

// kernelCore ends a process with a signal that the runtime does not handle.
func (a *app) kernelCore(cmd *exec.Cmd) string {
	a.check(cmd.Process.Signal(unix.SIGSYS))
	_ = cmd.Wait()
	return harness.OnlyCore(a, a.dir)
}

// createDump runs the runtime's own tool. kind is "normal", "withheap" or "triage".
func (a *app) createDump(pid, kind string) string {
	tools, _ := filepath.Glob(filepath.Join(filepath.Dir(a.launcher), "shared/Microsoft.NETCore.App/*/createdump"))
	path := filepath.Join(a.TempDir(), kind)
	harness.MustRun(a, exec.Command(tools[0], "--"+kind, "-f", path, pid))
	return path
}

// A thread is one of a JSON report.
type thread struct {
	ID          int
	Label, Stop string
	Complete    bool
	Frames      []harness.Frame
}

// jitbt runs the command, which may find stacks that are cut short.
func (a *app) jitbt(args ...string) (stdout, stderr string) {
	var errs strings.Builder
	cmd := exec.Command(harness.CommandPath, args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + a.dir}, &errs
	out, _ := cmd.Output()
	if status := cmd.ProcessState.ExitCode(); status != 0 && status != 1 {
		a.Fatalf("jitbt %s: exit status %d\n%s", args, status, errs.String())
	}
	return string(out), errs.String()
}

// threads lists what the command shows, which must come with no warning.
func (a *app) threads(args ...string) []thread {
	var report struct{ Threads []thread }
	out, warnings := a.jitbt(append(args, "--json", "--full")...)
	if a.check(json.Unmarshal([]byte(out), &report)); warnings != "" {
		a.Fatalf("jitbt %s: %s", args, warnings)
	}
	return report.Threads
}

func (a *app) gdb(args ...string) *harness.Session {
	return harness.StartSession(a, a.Cleanup, harness.Launch{Dir: a.dir, Env: sampler.DotNetEnv(a.dir), Args: args})
}

func selectThread(g *harness.Session, id int) {
	g.Run("python next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == "+strconv.Itoa(id)+").switch()", "frame")
}

// callAt is the frame of a function at the one line of a program that has some text.
func (a *app) callAt(function, file, text string) harness.Frame {
	source, err := os.ReadFile(harness.Program(file))
	if a.check(err); strings.Count(string(source), text) != 1 {
		a.Fatalf("%s does not have %q just once", file, text)
	}
	before, _, _ := strings.Cut(string(source), text)
	return harness.Frame{Function: function, File: harness.Program(file), Line: 1 + strings.Count(before, "\n")}
}

// checkCalls compares the managed frames with those of a trace.
func checkCalls(r harness.Reporter, frames, want []harness.Frame) {
	var trace strings.Builder
	for _, f := range want {
		trace.WriteString(f.Function + "@" + f.File + ":" + strconv.Itoa(f.Line) + ":0\n")
	}
	harness.CheckTrace(r, "dotnet", frames, trace.String())
}

func (a *app) checkSame(view string, got, want []harness.Frame) {
	if !slices.EqualFunc(harness.FoldNativeInlines(got), harness.FoldNativeInlines(want), harness.SameCall) {
		a.Fatalf("%s shows\n%sbut the stack is\n%s", view, harness.ListFrames(got), harness.ListFrames(want))
	}
}
