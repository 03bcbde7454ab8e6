package live

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

// sigrtmin is glibc's first real-time signal. These queue, so they can be counted.
const sigrtmin = 34

// TestMain lets the test binary stand in for a jitbt that is in mid-pause.
func TestMain(m *testing.M) {
	pid, err := strconv.Atoi(os.Getenv("JITBT_TEST_HOLD"))
	if err != nil {
		os.Exit(m.Run())
	}
	p, err := Open(pid)
	if err == nil {
		err = p.WhileStopped(func([]target.Thread) error {
			fmt.Println(0)
			_, err := io.ReadAll(os.Stdin)
			return err
		})
	}
	fmt.Println(err)
}

func holder(pid int) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe")
	cmd.Env = append(os.Environ(), "JITBT_TEST_HOLD="+strconv.Itoa(pid))
	return cmd
}

func TestThreads(t *testing.T) {
	s := start(t, "idle")
	awaitStates(t, s.pid, "SSS")
	tids := threadIDs(s.pid)
	p := open(t, tids[2])
	if p.PID() != s.pid {
		t.Errorf("a thread's id led to process %d, want %d", p.PID(), s.pid)
	}
	var asleep []target.Registers
	for _, tid := range tids {
		asleep = append(asleep, awaitSleep(t, p, tid).Sleeper().Regs)
	}
	var names []string
	for i, thread := range pauseOnce(t, p) {
		names = append(names, thread.Name)
		if thread.ID != tids[i] || thread.Problem != "" {
			t.Errorf("thread %d is %+v, want the id %d", i, thread, tids[i])
		}
		for _, reg := range []target.Reg{p.Arch().PC, p.Arch().SP} {
			got, _ := thread.Regs.Get(reg)
			if want, _ := asleep[i].Get(reg); got != want || got == 0 {
				t.Errorf("%s of %s is %v, but /proc says %v", p.Arch().Names[reg], thread.Name, got, want)
			}
		}
	}
	if want := []string{"subject", "first", "second) x"}; !slices.Equal(names, want) {
		t.Errorf("got the threads %q, want %q", names, want)
	}
	s.finish(t)
}

func TestOnlyChosenThreadsStop(t *testing.T) {
	s := start(t, "idle")
	awaitStates(t, s.pid, "SSS")
	must(t, open(t, s.pid).During(Pause{Threads: threadIDs(s.pid)[1:2]}, func(threads []target.Thread) error {
		if got := states(s.pid); got != "StS" || len(threads) != 1 {
			t.Errorf("got %d threads, and the states %s", len(threads), got)
		}
		return nil
	}))
	s.finish(t)
}

func TestGentlePauseSparesFragileCalls(t *testing.T) {
	s := start(t, "polling")
	p := open(t, s.pid)
	awaitStates(t, s.pid, "SS")
	poller := awaitSleep(t, p, threadIDs(s.pid)[1])
	must(t, p.During(Pause{Gentle: true}, func([]target.Thread) error {
		if got := states(s.pid); got != "tS" || !poller.StillAsleep() {
			t.Errorf("got the states %s, or the thread in %s has woken", got, poller.FragileCall())
		}
		return nil
	}))
	if len(p.Disturbed()) != 0 {
		t.Errorf("a gentle pause says %q", p.Disturbed())
	}
	pauseOnce(t, p)
	if got := p.Disturbed(); len(got) != 1 || !strings.Contains(got[0], "epoll_wait") || poller.StillAsleep() {
		t.Errorf("a full pause says %q, or has not woken the thread", got)
	}
}

func TestSuspensionWaitsForThePause(t *testing.T) {
	s := start(t, "idle")
	awaitStates(t, s.pid, "SSS")
	cmd := holder(s.pid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // an orphaned group would ignore the signal
	jitbt := launch(t, cmd)
	must(t, jitbt.Process.Signal(unix.SIGTSTP))
	await(t, "the signal to arrive", func() bool {
		task, _ := readStatus(jitbt.pid)
		return strings.Trim(task.get("ShdPnd"), "0") == "" && strings.Trim(states(jitbt.pid), "S") == ""
	})
	jitbt.input.Close()
	await(t, "the suspension", func() bool { return strings.Trim(states(jitbt.pid), "T") == "" })
	awaitStates(t, s.pid, "SSS")
	s.finish(t)
}

func TestResumesAfterPanic(t *testing.T) {
	s := start(t, "idle")
	defer func() {
		if got := recover(); got != "ttt" {
			t.Errorf("recovered %v, want the states of three stopped threads", got)
		}
		s.finish(t)
	}()
	open(t, s.pid).WhileStopped(func([]target.Thread) error { panic(states(s.pid)) })
}

func TestThreadsThatComeAndGo(t *testing.T) {
	s := start(t, "relay")
	p := open(t, s.pid)
	for range 50 {
		must(t, p.WhileStopped(func(threads []target.Thread) error {
			before := s.progress(t, p)
			for _, tid := range threadIDs(s.pid) {
				i := slices.IndexFunc(threads, func(thread target.Thread) bool { return thread.ID == tid })
				if isAlive(tid) && (i < 0 || threads[i].Problem != "") {
					return fmt.Errorf("thread %d was not stopped", tid)
				}
			}
			if len(threads) < 5 || threads[0].ID != s.pid || s.progress(t, p) != before {
				return fmt.Errorf("some of the four relays escaped: %d threads, in the states %s", len(threads), states(s.pid))
			}
			return nil
		}))
		s.awaitProgress(t, p)
	}
	s.finish(t)
}

func TestExecMeanwhile(t *testing.T) {
	s := start(t, "exec")
	p := open(t, s.pid)
	for range 50 {
		for _, thread := range pauseOnce(t, p) {
			// On a loaded machine, an exec may be caught asleep.
			if thread.Problem != "" && !strings.Contains(thread.Problem, "uninterruptible") {
				t.Fatal(thread.Problem)
			}
		}
	}
}

func TestPendingSignalsAreKept(t *testing.T) {
	const rounds = 200
	s := start(t, "alone")
	p := open(t, s.pid)
	for range rounds {
		must(t, unix.Kill(s.pid, sigrtmin))
		must(t, p.WhileStopped(func([]target.Thread) error { return unix.Kill(s.pid, sigrtmin) }))
	}
	if got := s.finish(t); got != 2*rounds {
		t.Errorf("%d signals arrived, want %d", got, 2*rounds)
	}
}

// intercept makes a tracer that holds a signal on its way to the subject.
func intercept(t *testing.T, s *subject) *tracer {
	p, tracer := open(t, s.pid), startTracer()
	var err error
	tracer.do(func() { err = unix.PtraceSeize(s.pid) })
	must(t, err)
	must(t, unix.Kill(s.pid, sigrtmin))
	awaitStates(t, s.pid, "t")
	tracer.do(func() { _, err = p.stopThreads(tracer, Pause{}) })
	must(t, err)
	return tracer
}

func TestInterceptedSignalIsDelivered(t *testing.T) {
	for name, end := range map[string]func(*tracer){
		"on release":           (*tracer).release,
		"when the tracer dies": func(t *tracer) { close(t.jobs) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "alone")
			end(intercept(t, s))
			awaitStates(t, s.pid, "S")
			if got := s.finish(t); got != 1 {
				t.Errorf("%d signals arrived, want 1", got)
			}
		})
	}
}

func TestKilledInMidPause(t *testing.T) {
	s := start(t, "storm")
	p := open(t, s.pid)
	for range 20 {
		jitbt := launch(t, holder(s.pid))
		wantError(t, p.WhileStopped(nil), fmt.Sprintf(`process %d ("exe") already traces it`, jitbt.pid))
		must(t, jitbt.Process.Kill())
		jitbt.Wait()
		s.awaitProgress(t, p)
		pauseOnce(t, p)
	}
	s.finish(t)
}

func TestJobControlStopIsKept(t *testing.T) {
	s := start(t, "idle")
	must(t, unix.Kill(s.pid, unix.SIGSTOP))
	awaitStates(t, s.pid, "TTT")
	p := open(t, s.pid)
	for range 3 {
		if threads := pauseOnce(t, p); len(threads) != 3 || threads[2].Problem != "" {
			t.Errorf("got %+v, want three stopped threads", threads)
		}
		awaitStates(t, s.pid, "TTT")
	}
	must(t, unix.Kill(s.pid, unix.SIGCONT))
	s.finish(t)
}

func TestUninterruptibleSleep(t *testing.T) {
	s := start(t, "stuck")
	sleeper := threadIDs(s.pid)[1]
	// arm64 has no system call of that name.
	vfork := map[*target.Arch]int{target.AMD64: 58, target.ARM64: unix.SYS_CLONE}[target.Host]
	await(t, "vfork", func() bool {
		return strings.HasPrefix(procLine(procPath(sleeper, "syscall")), fmt.Sprint(vfork, " "))
	})
	awaitStates(t, s.pid, "SD")
	p := open(t, s.pid)
	for range 2 {
		threads := pauseOnce(t, p)
		if threads[0].Problem != "" || !strings.Contains(threads[1].Problem, "uninterruptible") {
			t.Errorf("got the problems %q and %q", threads[0].Problem, threads[1].Problem)
		}
		if got := threads[1].Regs.Known(); !got.Has(p.Arch().PC) || !got.Has(p.Arch().SP) || got.Has(p.Arch().FP) {
			t.Errorf("the known registers are %b, want pc and sp, and not the frame pointer", got)
		}
		if task, _ := readStatus(sleeper); task.get("TracerPid") != "0" {
			t.Errorf("the sleeper is still traced, by %s", task.get("TracerPid"))
		}
	}
	s.finish(t)
}

func TestSubjectKilledInMidPause(t *testing.T) {
	s := start(t, "idle")
	p := open(t, s.pid)
	must(t, p.WhileStopped(func([]target.Thread) error {
		s.Process.Kill()
		awaitStates(t, s.pid, "ZZZ")
		wantError(t, p.ReadAt(make([]byte, 1), s.marker), "has ended")
		return nil
	}))
	awaitStates(t, s.pid, "Z")
	wantError(t, p.WhileStopped(nil), "zombie")
	wantError(t, s.Wait(), "signal: killed")
	wantError(t, p.WhileStopped(nil), "has ended")
}

func BenchmarkPause(b *testing.B) {
	p := open(b, start(b, "idle").pid)
	for b.Loop() {
		pauseOnce(b, p)
	}
}
