package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/skip"
)

func init() {
	Commands["runtoprint"] = (*Script).RunToPrint
	Commands["interrupt"] = (*Script).interrupt
	Commands["reopen"] = (*Script).reopen
}

const (
	PrintedFile = "printed"
	GcoreFile   = "gcore.out"
)

// PID returns the inferior's process id, or 0 before it starts.
func (g *Session) PID() int {
	pid, _ := strconv.Atoi(g.Expect("python print(gdb.selected_inferior().pid)", `(?m)^\d+$`)[0])
	return pid
}

// ThreadID returns the kernel's id of the selected thread.
func (g *Session) ThreadID() int {
	id, _ := strconv.Atoi(g.Expect("python print(gdb.selected_thread().ptid[1])", `(?m)^\d+$`)[0])
	return id
}

func (g *Session) EntryPoint() Address {
	return ParseAddress(g.Expect("info auxv", `AT_ENTRY .* (0x\w+)`)[1])
}

func (g *Session) RunToPrint() {
	resume := "continue"
	if g.PID() == 0 {
		resume = "run"
	}
	// By number, since a gdb built without XML does not know the name "write".
	number := g.Expect("catch syscall 1", `Catchpoint (\d+)`)[1]
	g.Run("condition " + number + " $rdi == 1")
	if g.Expect(resume, `(call to|returned from) syscall`)[1] != "call to" {
		g.Expect("continue", `call to syscall`) // that was the end of the last print
	}
	g.Run("delete "+number, "dump binary memory "+PrintedFile+" $rsi $rsi+$rdx")
}

func (s *Script) RunToPrint([]string) { s.GDB.RunToPrint() }

// ProcessStat returns a process's state letter and its user time in clock ticks.
func (s *Script) ProcessStat(pid int) (state string, ticks int) {
	stat := s.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", pid))
	const stateField, userTimeField = 0, 11 // counted after the command's name
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	ticks, err := strconv.Atoi(fields[userTimeField])
	s.Check(err)
	return fields[stateField], ticks
}

func (s *Script) WaitFor(what string, done func() bool) {
	for deadline := time.Now().Add(HangLimit); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// interrupt counts the program's own CPU time, so that load cannot move the stop.
func (s *Script) interrupt([]string) {
	const busyTicks = 10
	pid := s.GDB.PID()
	_, start := s.ProcessStat(pid)
	s.GDB.Begin("continue")
	s.WaitFor("the program to get busy", func() bool {
		_, now := s.ProcessStat(pid)
		return now >= start+busyTicks
	})
	s.Check(unix.Tgkill(pid, pid, unix.SIGINT))
	fmt.Fprint(s.Stdout(), s.GDB.ReadUntil(Prompt))
}

// reopen always starts from the gdb that ran the program.
func (s *Script) reopen(args []string) {
	s.Usage(len(args) > 0, "reopen core|kernelcore|attach|gdbserver [COMMAND...]")
	live := s.Live
	i := slices.Index(live.launch.Args, "--args")
	s.Usage(i >= 0, "gdb --args PROGRAM..., before reopen")
	program := live.launch.Args[i+1:]
	start := func(gdbArgs ...string) {
		l := live.launch
		l.Args = nil
		for _, command := range args[1:] {
			l.Args = append(l.Args, "-iex", command)
		}
		l.Args = append(l.Args, gdbArgs...)
		s.GDB = StartSession(s, s.Defer, l)
		fmt.Fprint(s.Stdout(), s.GDB.Banner)
	}
	switch args[0] {
	case "core":
		if live.stopped == 0 { // or else everyway has saved it
			live.SaveCore()
		}
		start(program[0], GcoreFile)
		s.GDB.core, s.GDB.Code = GcoreFile, live.ExecutableMemory()
	case "kernelcore":
		code := live.ExecutableMemory()
		core := s.abortWithCore(live)
		start(program[0], core)
		s.GDB.core, s.GDB.Code = core, code
	case "attach":
		start("-p", strconv.Itoa(s.detachStopped(live)))
	case "gdbserver":
		// A gdbserver that outlives its gdb spins for ever, so it must die with it.
		skip.Without(s.T, "gdbserver", "setpriv")
		start(program[0], "-ex", "target remote | exec setpriv --pdeathsig KILL gdbserver - "+strings.Join(program, " "))
		s.GDB.RunToPrint()
	default:
		s.Fatalf("unknown target %q", args[0])
	}
}

func (g *Session) SaveCore() { g.Expect("gcore "+GcoreFile, "Saved corefile") }

// detachStopped lets go of the process, which stays where it is.
func (s *Script) detachStopped(live *Session) int {
	if live.stopped != 0 {
		return live.stopped
	}
	pid := live.PID()
	live.stopped, live.Code = pid, live.ExecutableMemory()
	handle, err := os.FindProcess(pid)
	s.Check(err)
	s.Defer(func() { handle.Kill() })
	s.Check(unix.Tgkill(pid, live.ThreadID(), unix.SIGSTOP))
	live.Run("handle all nopass") // or gdb hands on the signal of a crash
	// gdb sends SIGCONT to a thread that it had yet to stop, which cancels the signal above.
	live.Run("handle SIGSTOP pass", "queue-signal SIGSTOP")
	live.Expect("detach", "detached")
	s.waitUntilStopped(pid)
	return pid
}

func (s *Script) waitUntilStopped(pid int) {
	s.WaitFor("the process to stop", func() bool {
		state, _ := s.ProcessStat(pid)
		return state == "T"
	})
}

// abortWithCore has the kernel dump the process, and returns the core's path.
func (s *Script) abortWithCore(live *Session) string {
	pid := live.PID()
	s.Check(unix.Prlimit(pid, unix.RLIMIT_CORE, CoreLimit(s.T), nil))
	s.Check(unix.Tgkill(pid, live.ThreadID(), unix.SIGABRT))
	live.Run("handle SIGABRT nostop pass")
	// gdb may fail to look up a thread of the dying process, and so never report its end.
	live.Run("signal 0")
	s.WaitFor("the process to end", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
	return OnlyCore(s, s.MkAbs("."))
}

// OnlyCore returns the path of the core that the kernel has written in a folder.
func OnlyCore(r Reporter, dir string) string {
	cores, _ := filepath.Glob(filepath.Join(dir, "core*"))
	if len(cores) != 1 {
		r.Fatalf("want one core, found %q", cores)
	}
	return cores[0]
}

type CodeRange struct{ Start, End Address }

var executableMapping = regexp.MustCompile(`(?m)^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+\s+[r-][w-]x[ps]`)

// ExecutableMemory returns the kernel's word on where code can be.
func (g *Session) ExecutableMemory() []CodeRange {
	if g.Code != nil {
		return g.Code
	}
	var ranges []CodeRange
	for _, m := range executableMapping.FindAllStringSubmatch(g.Run("info proc mappings"), -1) {
		ranges = append(ranges, CodeRange{ParseAddress(m[1]), ParseAddress(m[2])})
	}
	return ranges
}
