package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func init() {
	Commands["launch"] = (*Script).launch
	Commands["asleep"] = (*Script).asleep
	Commands["asleepstack"] = (*Script).asleepStack
	Commands["undisturbed"] = (*Script).undisturbed
	Commands["finish"] = (*Script).finish
}

// A launched is a program that no gdb has started.
type launched struct {
	*exec.Cmd
	input  io.Closer
	output io.Reader
	// switches is how often $TID had left a CPU when it was found asleep.
	switches string
}

func (s *Script) launch(args []string) {
	s.Usage(len(args) > 0, "launch PROGRAM ARG...")
	p := &launched{Cmd: exec.Command(args[0], args[1:]...)}
	printed, err := os.Create(s.MkAbs(PrintedFile))
	s.Check(err)
	defer printed.Close()
	p.Dir, p.Stderr = s.MkAbs("."), printed
	p.input, err = p.StdinPipe()
	s.Check(err)
	p.output, err = p.StdoutPipe()
	s.Check(err)
	s.Check(p.Start())
	s.Defer(func() { p.input.Close(); p.Process.Kill(); p.Wait() })
	s.launched = p
	s.Setenv("PID", strconv.Itoa(p.Process.Pid))
}

var callNumbers = map[string][]int{
	"read": {unix.SYS_READ}, "write": {unix.SYS_WRITE}, "writev": {unix.SYS_WRITEV},
	"sendto": {unix.SYS_SENDTO}, "recvfrom": {unix.SYS_RECVFROM}, "rt_sigtimedwait": {unix.SYS_RT_SIGTIMEDWAIT},
	"epoll_pwait": {unix.SYS_EPOLL_PWAIT, amd64EpollWait}, "vfork": {unix.SYS_CLONE, amd64Vfork},
}

const amd64Vfork, amd64EpollWait = 58, 232

var contextSwitches = regexp.MustCompile(`\w+_ctxt_switches:\s+\d+`)

func (s *Script) switchesOf(tid string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/status", s.launched.Process.Pid, tid))
	return strings.Join(contextSwitches.FindAllString(string(status), -1), ", ")
}

func (s *Script) asleep(args []string) {
	s.Usage(len(args) > 0 && callNumbers[args[0]] != nil, "asleep CALL [THREAD]")
	thread := append(args, "*")[1]
	s.WaitFor("a thread to sleep in "+args[0], func() bool {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/%s/syscall", s.launched.Process.Pid, thread))
		return slices.ContainsFunc(files, func(file string) bool {
			tid, call := filepath.Base(filepath.Dir(file)), 0
			switches := s.switchesOf(tid)
			text, _ := os.ReadFile(file)
			if _, err := fmt.Sscan(string(text), &call); err != nil || !slices.Contains(callNumbers[args[0]], call) {
				return false
			}
			// On its way there, the program may sleep briefly in the same call.
			time.Sleep(30 * time.Millisecond)
			s.Setenv("TID", tid)
			s.launched.switches = switches
			return s.switchesOf(tid) == switches
		})
	})
}

func (s *Script) undisturbed([]string) {
	if now := s.switchesOf(s.Getenv("TID")); now != s.launched.switches {
		s.Fatalf("the thread was woken: it had %s, and has %s", s.launched.switches, now)
	}
}

func (s *Script) asleepStack(args []string) {
	args, traced := CutFlag(args, "-trace")
	s.Usage(len(args) == 1, "asleepstack [-trace] WANT")
	stdout, stderr := s.RunJitbt(0, []string{"pid", s.Getenv("PID"), "--json"})
	if s.undisturbed(nil); strings.Contains(stderr, "returned early") {
		s.Fatalf("%s", stderr)
	}
	threads := ParseJSON(s, stdout)
	i := slices.IndexFunc(threads, func(t thread) bool { return t.ID == s.number(s.Getenv("TID")) })
	if i < 0 {
		s.Fatalf("the thread is missing from:\n%s", Abridge(stdout))
	}
	frames := threads[i].Frames
	io.WriteString(s.Stdout(), ListFrames(frames))
	if traced {
		frames = CheckOuterTrace(s, runtimeOf(frames), frames, s.ReadFile(PrintedFile))
	}
	CheckShape(s, frames, s.ReadFile(args[0]))
}

func (s *Script) finish(args []string) {
	status, p := 0, s.launched
	if len(args) > 1 && args[0] == "-exit" {
		status, args = s.number(args[1]), args[2:]
	}
	defer time.AfterFunc(HangLimit, func() { p.Process.Kill() }).Stop()
	p.input.Close()
	size, err := io.Copy(io.Discard, p.output)
	s.Check(err)
	if err := p.Wait(); p.ProcessState.ExitCode() != status || len(args) > 0 && size != int64(s.number(args[0])) {
		s.Fatalf("the program wrote %d bytes, and ended with %v:\n%s", size, err, s.ReadFile(PrintedFile))
	}
}
