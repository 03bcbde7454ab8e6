package waits

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func locks(t *testing.T, flags ...string) *exec.Cmd {
	return exec.Command(compile(t, "gcc", "locks.c", flags...))
}

func TestGDBLocks(t *testing.T) { stage(t, locks(t, "-s")).everyWay() }

func TestStaticProgram(t *testing.T) {
	s := stage(t, locks(t, "-static"))
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
}

func TestStandardLibrary(t *testing.T) {
	s := stage(t, exec.Command(compile(t, "g++", "standard.cc", "-std=c++17", "-s")))
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
}

func TestPIDNamespace(t *testing.T) {
	cmd, probe := locks(t), exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	if probe.SysProcAttr = cmd.SysProcAttr; probe.Run() != nil {
		skip.Unable(t, "only root can make a pid namespace")
	}
	stage(t, cmd).everyWay()
}

// A deadlock is proven where its threads sleep.
func TestNobodyIsWoken(t *testing.T) {
	s := stage(t, locks(t, "-DNO_INHERITANCE"))
	before := s.switches()
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
	if after := s.switches(); !slices.Equal(before, after) {
		t.Errorf("the threads had slept %v times, and now %v", before, after)
	}
}

func TestText(t *testing.T) {
	s := stage(t, locks(t))
	text := s.jitbt("pid", s.pid())
	if first := strings.Split(text, "\n\n")[1]; !strings.HasPrefix(first, "Deadlock:\n") {
		t.Errorf("the report starts with:\n%s", first)
	}
	var pool []string
	for _, thread := range s.threads {
		wait := fmt.Sprintf("blocked on %s %#x", thread.Reason, thread.Object)
		if thread.WaitsFor == thread.ID {
			wait += ", waits for itself"
		} else if thread.WaitsFor != 0 {
			wait += fmt.Sprintf(`, waits for thread %d "program"`, thread.WaitsFor)
		}
		if thread.What == "an idle pool" {
			pool = append(pool, fmt.Sprint(thread.ID))
		}
		if heading := fmt.Sprintf("\nThread %d \"program\", %s:\n#0 ", thread.ID, wait); thread.Reason != "" && !thread.isOrphan() && strings.Count(text, heading) != 1 {
			t.Errorf("want one heading %q", heading)
		}
		if line := fmt.Sprintf("\n  thread %d \"program\" is %s\n", thread.ID, wait); strings.Contains(text, line) != thread.Deadlocked {
			t.Errorf("the line %q should be there only for a deadlock", line)
		}
	}
	if group := regexp.MustCompile(`3 threads with the same stack \((\d+), (\d+), (\d+) "program"\):`).FindStringSubmatch(text); group == nil ||
		!slices.Equal(slices.Sorted(slices.Values(group[1:])), slices.Sorted(slices.Values(pool))) {
		t.Errorf("the idle pool %v is not one group:\n%s", pool, harness.Abridge(text))
	}
}

func TestGoAPI(t *testing.T) {
	s := stage(t, exec.Command(compile(t, "g++", "standard.cc", "-std=c++17")))
	report, err := backtrace.ReadProcess(s.cmd.Process.Pid, backtrace.Options{})
	s.must(err)
	cycles := report.Deadlocks()
	if len(cycles) != 1 || len(cycles[0]) != len(s.threads) {
		t.Fatalf("the deadlocks are %+v", cycles)
	}
	for _, want := range s.threads {
		for _, threads := range [][]backtrace.Thread{cycles[0], report.Threads()} {
			if !slices.ContainsFunc(threads, func(got backtrace.Thread) bool {
				return got.ID == want.ID && got.Reason == want.Reason && got.WaitsFor == want.WaitsFor && slices.Equal(got.Objects, []uint64{want.Object})
			}) {
				t.Errorf("%+v is not among %+v", want, threads)
			}
		}
	}
}

// In non-stop mode a cycle is reported once all its threads are stopped, and a running owner is still named.
func TestGDBNonStop(t *testing.T) {
	harness.RequirePlugin(t)
	s := stage(t, exec.Command(compile(t, "g++", "standard.cc", "-std=c++17")))
	gdb := harness.StartSession(t, t.Cleanup, harness.Launch{Dir: s.cmd.Dir})
	gdb.Run("set non-stop on", "attach "+s.pid())
	for strings.Contains(gdb.Run("info threads"), "(running)") {
	}
	gdb.Run("thread 1", "continue &")
	s.check("with the main thread running", gdb.Run("jitbt bt --all --json"), s.outer)

	stopped, running := s.threads[0], s.threads[1]
	gdb.Run("thread "+gdb.Expect("info threads", fmt.Sprintf(`(?m)^[ *] +(\d+) .*LWP %d\b`, running.ID))[1], "continue &")
	stopped.Deadlocked = false
	s.threads = []announcement{stopped, {ID: running.ID}}
	s.check("with one of the two running", gdb.Run("jitbt bt --all --json"), s.outer)
}
