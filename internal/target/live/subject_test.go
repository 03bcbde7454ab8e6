package live

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// A subject is a running testdata/subject.c, and a child of the test.
type subject struct {
	*exec.Cmd
	pid    int
	marker target.Addr
	input  io.Closer
	output *bufio.Reader
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t testing.TB, args ...string) string {
	t.Helper()
	skip.Without(t, "gcc")
	program := filepath.Join(t.TempDir(), "subject")
	if out, err := exec.Command("gcc", append(args, "-o", program)...).CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	return program
}

func build(t testing.TB) string { return compile(t, "-pthread", "testdata/subject.c") }

func launch(t testing.TB, cmd *exec.Cmd) *subject {
	t.Helper()
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	s := &subject{Cmd: cmd, pid: cmd.Process.Pid, input: input, output: bufio.NewReader(output)}
	_, err = fmt.Fscanln(s.output, &s.marker)
	must(t, err)
	return s
}

func start(t testing.TB, mode string) *subject { return launch(t, exec.Command(build(t), mode)) }

func open(t testing.TB, pid int) *Process {
	t.Helper()
	p, err := Open(pid)
	must(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

// finish checks that the subject runs to its usual end, and that its exit
// status reaches us. It returns the number of signals that the subject had.
func (s *subject) finish(t *testing.T) (signals int) {
	t.Helper()
	s.input.Close()
	fmt.Fscanln(s.output, &signals)
	if err := s.Wait(); s.ProcessState.ExitCode() != 7 {
		t.Fatalf("the subject ended with %v, want exit status 7", err)
	}
	return signals
}

func (s *subject) progress(t *testing.T, p *Process) target.Addr {
	t.Helper()
	progress, err := target.NewMemory(p.ReadAt).Word(s.marker + 8)
	must(t, err)
	return progress
}

func (s *subject) awaitProgress(t *testing.T, p *Process) {
	t.Helper()
	before := s.progress(t, p)
	await(t, "progress", func() bool { return s.progress(t, p) != before })
}

// states returns the letter for the state of each thread.
func states(pid int) string {
	var letters strings.Builder
	for _, tid := range threadIDs(pid) {
		if task, err := readStatus(tid); err == nil {
			letters.WriteString(task.get("State")[:1])
		}
	}
	return letters.String()
}

func awaitStates(t *testing.T, pid int, want string) {
	t.Helper()
	await(t, "the states "+want, func() bool { return states(pid) == want })
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for", what)
		}
	}
}

func pauseOnce(t testing.TB, p *Process) (threads []target.Thread) {
	t.Helper()
	must(t, p.WhileStopped(func(stopped []target.Thread) error {
		threads = stopped
		return nil
	}))
	return threads
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func awaitSleep(t *testing.T, p *Process, tid int) *Watch {
	t.Helper()
	w := p.Watch(tid)
	await(t, "a sleeping thread", func() bool { return w.Look() && w.InCall() })
	return w
}
