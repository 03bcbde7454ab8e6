package hotspot

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
	"golang.org/x/sys/unix"
)

var healthyLooks = flag.Int("looks", 30, "how often to look at a healthy Java program")

func TestJavaLocks(t *testing.T) {
	testLocks(t, "17", "-XX:-UseBiasedLocking", "-XX:+UseBiasedLocking", "-XX:+UseHeavyMonitors", "-XX:+UseZGC")
}

func TestVersionsJavaLocks21(t *testing.T) {
	testLocks(t, "21", "-XX:LockingMode=1", "-XX:LockingMode=0", "-XX:LockingMode=2", "-XX:+UseZGC -XX:+ZGenerational -XX:LockingMode=2")
}

func TestVersionsJavaLocks25(t *testing.T) {
	testLocks(t, "25", "-XX:LockingMode=2", "-XX:LockingMode=0", "-XX:LockingMode=1", "-XX:+UseCompactObjectHeaders -Dcollect=true", "-XX:+UseZGC -Dcollect=true")
}

// testLocks takes the flags of each locking mode. The first is the JDK's default.
func testLocks(t *testing.T, version string, modes ...string) {
	t.Parallel()
	jdk := buildLocks(t, version)
	for i, mode := range modes {
		// ZGC's reserved space makes too big a core, and it collects when it likes.
		zgc := strings.Contains(mode, "ZGC")
		t.Run("platform "+mode, func(t *testing.T) {
			p := jdk.start(t, nil, mode, "Stuck")
			dump := jstack(t, jdk.home, p.pid)
			// With heavy monitors, the search of JDK 17 finds no owners, though its stacks show them.
			if len(dump.cycles) < 2 && mode != "-XX:+UseHeavyMonitors" {
				t.Fatalf("jstack finds only %q", dump.cycles)
			}
			if i == 0 {
				checkLockText(t, runJitbt(t, "pid", strconv.Itoa(p.pid)))
			}
			p.eachWay(t, i == 0, !zgc, func(t *testing.T, got lockReport) {
				p.check(t, got)
				dump.check(t, got, zgc)
			})
		})
		if version != "17" {
			t.Run("virtual "+mode, func(t *testing.T) {
				p := jdk.start(t, nil, mode, "StuckVirtual")
				// The owner is named even where virtual threads are not listed.
				const waiter = "behind the parked owner"
				all, few := lookAt(t, "pid", strconv.Itoa(p.pid), "--green").named(waiter), lookAt(t, "pid", strconv.Itoa(p.pid)).named(waiter)
				if few.WaitsFor != all.WaitsFor || few.WaitsForKind != all.WaitsForKind {
					t.Errorf("without --green it is %+v, not %+v", few, all)
				}
				p.eachWay(t, i == 0, !zgc, p.check, "--green")
			})
		}
	}
	t.Run("namespace", func(t *testing.T) {
		p := jdk.start(t, &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID}, modes[0], "Stuck")
		p.eachWay(t, false, true, p.check)
	})
	t.Run("healthy", func(t *testing.T) {
		p, owners := jdk.start(t, nil, modes[0], "Healthy"), 0
		for look := 0; look < *healthyLooks || owners == 0 && look < 1000; look++ {
			got := lookAt(t, append([]string{"pid", strconv.Itoa(p.pid)}, [][]string{nil, nil, {"--green"}, {"--interrupt"}}[look%4]...)...)
			if got.Deadlocks != nil {
				t.Fatalf("look %d finds the deadlocks %q", look, got.cycles())
			}
			for _, thread := range got.Threads {
				if thread.WaitsFor != 0 {
					owners++
				}
			}
		}
		if t.Logf("%d owners were named", owners); owners == 0 {
			t.Error("no thread was ever seen to wait for another")
		}
	})
}

func checkLockText(t *testing.T, text string) {
	for _, pattern := range []string{
		`(?m)^  thread \d+ "http-nio-8080-exec-1" is blocked on monitor 0x\w+ \(Stuck\$Account\), waits for thread \d+ "http-nio-8080-exec-2"$`,
		`"heir", blocked on java.util.concurrent.locks.ReentrantLock\$NonfairSync 0x\w+, its owner has ended:`,
		`(?m)^4 threads with the same stack.*\n?.*"pool-1-thread-4"`,
	} {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(text, ""))
		}
	}
}

// A lockJDK has built programs/locks.
type lockJDK struct{ home, built string }

func buildLocks(t *testing.T, version string) lockJDK {
	jdk, dir := lockJDK{sampler.JDK(version), t.TempDir()}, harness.Program("locks")
	skip.Without(t, jdk.home+"/bin/javac", "gcc", harness.CommandPath)
	sources, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	sources = slices.DeleteFunc(sources, func(path string) bool { return version == "17" && strings.HasSuffix(path, "Virtual.java") })
	harness.MustRun(t, exec.Command(jdk.home+"/bin/javac",
		append([]string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-XDstringConcat=inline", "-d", jdk.built}, sources...)...))
	harness.MustRun(t, exec.Command("gcc", "-O2", "-shared", "-fPIC", "-I"+jdk.home+"/include", "-I"+jdk.home+"/include/linux",
		"-o", filepath.Join(jdk.built, "libmutex.so"), filepath.Join(dir, "mutex.c")))
	return jdk
}

// A stage is a running program, with what it has said of itself.
type stage struct {
	cmd *exec.Cmd
	pid int
	// waits has a thread's name, its reason, the owner's name and the note.
	waits  [][]string
	cycles []string
}

// start runs a class under a shell, since the first process of a namespace cannot be made to dump core.
func (jdk lockJDK) start(t *testing.T, attr *syscall.SysProcAttr, flags, class string) *stage {
	p := &stage{cmd: exec.Command("sh", slices.Concat([]string{
		"-c", `"$@"; :`, "sh", jdk.home + "/bin/java", "-cp", jdk.built, "-Djava.library.path=" + jdk.built, "--enable-native-access=ALL-UNNAMED",
		"-XX:+UnlockExperimentalVMOptions", "-XX:-UseDynamicNumberOfCompilerThreads", "-Djdk.virtualThreadScheduler.parallelism=12",
		"-Xms64m", "-Xmx64m", "-Xmn40m", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m", "-XX:-UsePerfData",
	}, strings.Fields(flags), []string{class})...)}
	var errs strings.Builder
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr = t.TempDir(), []string{"MALLOC_ARENA_MAX=1"}, &errs
	p.cmd.SysProcAttr = cmp.Or(attr, &syscall.SysProcAttr{})
	p.cmd.SysProcAttr.Setpgid = true
	_, _ = p.cmd.StdinPipe()
	out, _ := p.cmd.StdoutPipe()
	if err := p.cmd.Start(); attr != nil && errors.Is(err, unix.EPERM) {
		skip.Unable(t, "no PID namespace can be made")
	} else if err != nil {
		t.Fatal(err)
	}
	end := func() { _ = unix.Kill(-p.cmd.Process.Pid, unix.SIGKILL) }
	t.Cleanup(func() {
		if p.cmd.ProcessState == nil {
			end()
			_ = p.cmd.Wait()
		}
	})
	defer time.AfterFunc(harness.HangLimit, end).Stop()
	for lines := bufio.NewScanner(out); lines.Scan(); {
		switch fields := strings.Split(lines.Text(), "\t"); fields[0] {
		case "wait":
			p.waits = append(p.waits, fields[1:])
		case "cycle":
			p.cycles = append(p.cycles, cycleOf(fields[1:]))
		case "ready":
			child, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.cmd.Process.Pid))
			if _, err := fmt.Sscan(string(child), &p.pid); err != nil {
				t.Fatalf("the shell has no child: %v", err)
			}
			slices.Sort(p.cycles)
			return p
		}
	}
	_ = p.cmd.Wait()
	t.Fatalf("%s has not got ready:\n%s", class, &errs)
	return nil
}

// eachWay checks the report by pid, and if asked in gdb and from a core, which ends the program.
func (p *stage) eachWay(t *testing.T, gdb, core bool, check func(*testing.T, lockReport), flags ...string) {
	pid := strconv.Itoa(p.pid)
	t.Run("pid", func(t *testing.T) { check(t, lookAt(t, append([]string{"pid", pid}, flags...)...)) })
	if gdb {
		t.Run("gdb", func(t *testing.T) {
			harness.RequirePlugin(t)
			session := harness.StartSession(t, t.Cleanup, harness.Launch{Dir: p.cmd.Dir, Args: []string{"-readnever", "-p", pid}})
			check(t, parseLocks(t, session.Run("jitbt bt --all --json "+strings.Join(flags, " "))))
			session.Run("detach")
		})
	}
	if core {
		t.Run("core", func(t *testing.T) {
			if err := errors.Join(unix.Prlimit(p.pid, unix.RLIMIT_CORE, harness.CoreLimit(t), nil), unix.Kill(p.pid, unix.SIGABRT)); err != nil {
				t.Fatal(err)
			}
			_ = p.cmd.Wait()
			check(t, lookAt(t, append([]string{"core", harness.OnlyCore(t, p.cmd.Dir)}, flags...)...))
		})
	}
}

func (p *stage) check(t *testing.T, got lockReport) {
	for _, want := range p.waits {
		thread := got.named(want[0])
		if seen := []string{thread.name(), thread.Reason, got.ownerOf(thread), thread.Note}; !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
	}
	if !slices.Equal(got.cycles(), p.cycles) {
		t.Errorf("the deadlocks are %q, want %q", got.cycles(), p.cycles)
	}
}

type lockReport struct {
	Deadlocks [][]int
	Threads   []waitingThread
	Green     struct{ Threads []waitingThread }
}

type waitingThread struct {
	ID                                        int
	Name, Label, Runtime, Reason, Class, Note string
	Objects                                   []string
	WaitsFor                                  int    `json:"waits_for"`
	WaitsForKind                              string `json:"waits_for_kind"`
}

func (w waitingThread) isGreen() bool     { return w.Runtime != "" }
func (w waitingThread) lockClass() string { return cmp.Or(w.Class, w.Reason) }

func (w waitingThread) name() string {
	if w.isGreen() {
		return w.Name
	}
	return w.Label
}

// runJitbt allows for the status of a report in which some stack is incomplete.
func runJitbt(t *testing.T, args ...string) string {
	var errs strings.Builder
	cmd := exec.Command(harness.CommandPath, args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + harness.ScratchDir}, &errs
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("jitbt %q: %v\n%s", args, err, &errs)
	}
	return string(out)
}

func lookAt(t *testing.T, args ...string) lockReport {
	return parseLocks(t, runJitbt(t, append(args, "--json")...))
}

func parseLocks(t *testing.T, text string) (report lockReport) {
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatalf("%v in:\n%s", err, harness.Abridge(text))
	}
	return report
}

func (r lockReport) first(is func(waitingThread) bool) waitingThread {
	for _, thread := range slices.Concat(r.Threads, r.Green.Threads) {
		if is(thread) {
			return thread
		}
	}
	return waitingThread{}
}

func (r lockReport) named(name string) waitingThread {
	return r.first(func(w waitingThread) bool { return w.name() == name })
}

func (r lockReport) find(id int, green bool) waitingThread {
	return r.first(func(w waitingThread) bool { return w.ID == id && w.isGreen() == green })
}

func (r lockReport) owner(w waitingThread) waitingThread {
	return r.find(w.WaitsFor, w.isGreen() == (w.WaitsForKind == ""))
}

func (r lockReport) ownerOf(w waitingThread) string { return r.owner(w).name() }

// cycles names the threads. A green thread's id may also be a kernel's, so the edges decide.
func (r lockReport) cycles() (cycles []string) {
	for _, ids := range r.Deadlocks {
		var names []string
		at := r.first(func(w waitingThread) bool { return w.ID == ids[0] && w.WaitsFor == ids[1%len(ids)] })
		for range ids {
			names, at = append(names, at.name()), r.owner(at)
		}
		cycles = append(cycles, cycleOf(names))
	}
	slices.Sort(cycles)
	return cycles
}
