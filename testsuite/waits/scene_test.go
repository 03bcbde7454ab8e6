// Package waits tests the names of threads, what they wait for, and deadlocks.
package waits

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

// An announcement is what a thread of a program says of itself, on one line, before it blocks.
// Its ids are the program's own. After the last comes the line "ready".
type announcement struct {
	What, Label, Reason string
	ID                  int
	// Object is zero if the program cannot know it.
	Object     uint64
	WaitsFor   int `json:"waits_for"`
	Deadlocked bool
	// Wakes means that the thread never comes to rest.
	Wakes bool
	// Cycle has the ids of green threads that are deadlocked.
	Cycle []int
	// Mutexes lists the program's own, if Python has others.
	Mutexes []uint64
}

func (a announcement) isOrphan() bool { return a.What == "held by a thread that has ended" }

// A scene is a program whose threads have all blocked.
type scene struct {
	*testing.T
	cmd     *exec.Cmd
	threads []announcement
	// outer has this namespace's id for each of the program's own.
	outer map[int]int
}

func compile(t *testing.T, compiler, source string, flags ...string) string {
	skip.Without(t, compiler)
	out := filepath.Join(t.TempDir(), "program")
	harness.MustRun(t, exec.Command(compiler, append([]string{"-O2", "-pthread", "-o", out, harness.Program(source)}, flags...)...))
	return out
}

// launch starts a program and reads its announcements. meanwhile may be nil.
func launch(t *testing.T, cmd *exec.Cmd, meanwhile func()) *scene {
	s := &scene{T: t, cmd: cmd}
	// gcore writes out every arena in full.
	cmd.Dir, cmd.Stderr, cmd.Env = t.TempDir(), os.Stderr, append(os.Environ(), "MALLOC_ARENA_MAX=1")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	s.must(err)
	hang := time.AfterFunc(harness.HangLimit, func() { _ = cmd.Process.Kill() })
	defer hang.Stop()
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if meanwhile != nil {
		meanwhile()
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if lines.Text() == "ready" {
			return s
		}
		var thread announcement
		if err := json.Unmarshal(lines.Bytes(), &thread); err != nil {
			t.Fatalf("%v in %q", err, lines.Text())
		}
		s.threads = append(s.threads, thread)
	}
	t.Fatalf("%v ended before it was ready", cmd)
	return nil
}

func stage(t *testing.T, cmd *exec.Cmd) *scene {
	s := launch(t, cmd, nil)
	s.settle()
	return s
}

func (s *scene) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) pid() string { return strconv.Itoa(s.cmd.Process.Pid) }

// status returns a field of a thread's status.
func (s *scene) status(id int, field string) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%d/status", s.pid(), id))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// switches lists how often each announced thread has slept, or nothing unless all sleep now.
func (s *scene) switches() (counts []string) {
	counts = []string{}
	for _, thread := range s.threads {
		if id := s.outer[thread.ID]; !thread.Wakes {
			if !slices.Contains(s.status(id, "State"), "S") {
				return nil
			}
			counts = append(counts, s.status(id, "voluntary_ctxt_switches")...)
		}
	}
	return counts
}

// settle waits until no announced thread wakes any more.
func (s *scene) settle() {
	tasks, err := os.ReadDir("/proc/" + s.pid() + "/task")
	s.must(err)
	s.outer = map[int]int{}
	for _, task := range tasks {
		id, _ := strconv.Atoi(task.Name())
		if ids := s.status(id, "NSpid"); len(ids) > 0 {
			own, _ := strconv.Atoi(ids[len(ids)-1])
			s.outer[own] = id
		}
	}
	for start := time.Now(); time.Since(start) < harness.HangLimit; {
		before := s.switches()
		if time.Sleep(50 * time.Millisecond); before != nil && slices.Equal(before, s.switches()) {
			return
		}
	}
	s.Fatal("the threads never came to rest")
}

// jitbt runs the command with no debug file in reach, and requires that every stack is complete.
func (s *scene) jitbt(args ...string) string {
	cmd := exec.Command(harness.CommandPath, args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + s.cmd.Dir}, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v: %v\n%s", cmd, err, harness.Abridge(string(out)))
	}
	return string(out)
}

type document struct {
	Deadlocks [][]int
	Threads   []thread
}

type thread struct {
	ID                  int
	Label, Reason, Note string
	Objects             []harness.Address
	WaitsFor            int `json:"waits_for"`
}

func (s *scene) parse(text string) (report document) {
	s.must(json.NewDecoder(strings.NewReader(text[max(strings.Index(text, `{"format"`), 0):])).Decode(&report))
	return report
}

// check compares a report with the announcements. ids has the report's id for each of the program's own.
func (s *scene) check(way, text string, ids map[int]int) {
	report, byID := s.parse(text), map[int]thread{}
	for _, thread := range report.Threads {
		byID[thread.ID] = thread
	}
	var deadlocked []int
	for _, want := range s.threads {
		s.checkThread(way, byID[ids[want.ID]], want, ids)
		if want.Deadlocked {
			deadlocked = append(deadlocked, ids[want.ID])
		}
	}
	for _, cycle := range report.Deadlocks {
		for i, id := range cycle {
			if byID[id].WaitsFor != cycle[(i+1)%len(cycle)] {
				s.Errorf("%s: %v is no cycle", way, cycle)
			}
		}
	}
	slices.Sort(deadlocked)
	if got := slices.Sorted(slices.Values(slices.Concat(report.Deadlocks...))); !slices.Equal(got, deadlocked) {
		s.Errorf("%s: the deadlocked threads are %v, want %v", way, got, deadlocked)
	}
}

func (s *scene) checkThread(way string, got thread, want announcement, ids map[int]int) {
	if got.ID != ids[want.ID] || got.Label != want.Label || got.Reason != want.Reason || (got.Note != "") != want.isOrphan() || got.WaitsFor != ids[want.WaitsFor] ||
		want.Object != 0 && !slices.Equal(got.Objects, []harness.Address{harness.Address(want.Object)}) {
		s.Errorf("%s: got %+v, want %+v", way, got, want)
	}
}

// oneWaiter picks a thread whose owner is another.
func (s *scene) oneWaiter() (announcement, bool) {
	i := slices.IndexFunc(s.threads, func(a announcement) bool { return a.WaitsFor != 0 && a.WaitsFor != a.ID })
	return s.threads[max(i, 0)], i >= 0
}

// liveAndDead checks the process, and the kernel's core, which ends it.
func (s *scene) liveAndDead() {
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
	s.check("kernel's core", s.jitbt("core", "--json", s.dump()), s.outer)
}

// everyWay checks the process, gdb's view of it, gdb's core and the kernel's, which ends it.
func (s *scene) everyWay() {
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
	s.settle()
	s.check("--interrupt", s.jitbt("pid", "--json", "--interrupt", s.pid()), s.outer)
	one, _ := s.oneWaiter()
	alone := "--thread=" + strconv.Itoa(s.outer[one.ID])
	s.settle()
	s.checkThread("pid --thread", s.parse(s.jitbt("pid", "--json", alone, s.pid())).Threads[0], one, s.outer)

	harness.RequirePlugin(s.T)
	s.settle()
	gdb := harness.StartSession(s, s.Cleanup, harness.Launch{Dir: s.cmd.Dir})
	gdb.Run("attach " + s.pid())
	s.check("gdb", gdb.Run("jitbt bt --all --json"), s.outer)
	s.check("gdb, with one frame", gdb.Run("jitbt bt --all --json 1"), s.outer)
	gdb.Run("thread " + gdb.Expect("info threads", fmt.Sprintf(`(?m)^[ *] +(\d+) .*(?:LWP|process) %d\b`, s.outer[one.ID]))[1])
	s.checkThread("gdb, with one thread", s.parse(gdb.Run("jitbt bt --json")).Threads[0], one, s.outer)
	gdb.Run("gcore gcore", "detach")
	gcore := filepath.Join(s.cmd.Dir, "gcore")
	s.check("gcore", s.jitbt("core", "--json", gcore), s.outer)
	s.checkThread("core --thread", s.parse(s.jitbt("core", "--json", alone, gcore)).Threads[0], one, s.outer)
	s.must(os.Remove(gcore))
	if s.cmd.SysProcAttr == nil { // the first process of a namespace takes no such signal
		s.check("kernel's core", s.jitbt("core", "--json", s.dump()), s.outer)
	}
}

func (s *scene) dump() string {
	s.must(unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_CORE, harness.CoreLimit(s), nil))
	s.settle()
	s.must(s.cmd.Process.Signal(syscall.SIGABRT))
	_ = s.cmd.Wait()
	return harness.OnlyCore(s, s.cmd.Dir)
}
