package testsuite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func init() {
	commands["runtoprint"] = (*script).runToPrint
	commands["interrupt"] = (*script).interrupt
	commands["reopen"] = (*script).reopen
}

const (
	printedFile = "printed"
	gcoreFile   = "gcore.out"
)

// pid returns the inferior's process id, or 0 before it starts.
func (g *session) pid() int {
	pid, _ := strconv.Atoi(g.expect("python print(gdb.selected_inferior().pid)", `(?m)^\d+$`)[0])
	return pid
}

// threadID returns the kernel's id of the selected thread.
func (g *session) threadID() int {
	id, _ := strconv.Atoi(g.expect("python print(gdb.selected_thread().ptid[1])", `(?m)^\d+$`)[0])
	return id
}

func (g *session) entryPoint() address {
	return parseAddress(g.expect("info auxv", `AT_ENTRY .* (0x\w+)`)[1])
}

func (g *session) runToPrint() {
	resume := "continue"
	if g.pid() == 0 {
		resume = "run"
	}
	// By number, since a gdb built without XML does not know the name "write".
	number := g.expect("catch syscall 1", `Catchpoint (\d+)`)[1]
	g.run("condition " + number + " $rdi == 1")
	if g.expect(resume, `(call to|returned from) syscall`)[1] != "call to" {
		g.expect("continue", `call to syscall`) // that was the end of the last print
	}
	g.run("delete "+number, "dump binary memory "+printedFile+" $rsi $rsi+$rdx")
}

func (s *script) runToPrint([]string) { s.gdb.runToPrint() }

// processStat returns a process's state letter and its user time in clock ticks.
func (s *script) processStat(pid int) (state string, ticks int) {
	stat := s.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", pid))
	const stateField, userTimeField = 0, 11 // counted after the command's name
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	ticks, err := strconv.Atoi(fields[userTimeField])
	s.Check(err)
	return fields[stateField], ticks
}

func (s *script) waitFor(what string, done func() bool) {
	for deadline := time.Now().Add(hangLimit); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// interrupt counts the program's own CPU time, so that load cannot move the stop.
func (s *script) interrupt([]string) {
	const busyTicks = 10
	pid := s.gdb.pid()
	_, start := s.processStat(pid)
	s.gdb.begin("continue")
	s.waitFor("the program to get busy", func() bool {
		_, now := s.processStat(pid)
		return now >= start+busyTicks
	})
	s.Check(unix.Tgkill(pid, pid, unix.SIGINT))
	fmt.Fprint(s.Stdout(), s.gdb.readUntil(prompt))
}

// reopen always starts from the gdb that ran the program.
func (s *script) reopen(args []string) {
	s.usage(len(args) > 0, "reopen core|kernelcore|attach|gdbserver [COMMAND...]")
	live := s.live
	i := slices.Index(live.launch.args, "--args")
	s.usage(i >= 0, "gdb --args PROGRAM..., before reopen")
	program := live.launch.args[i+1:]
	start := func(gdbArgs ...string) {
		l := live.launch
		l.args = nil
		for _, command := range args[1:] {
			l.args = append(l.args, "-iex", command)
		}
		l.args = append(l.args, gdbArgs...)
		s.gdb = startSession(s, s.Defer, l)
		fmt.Fprint(s.Stdout(), s.gdb.banner)
	}
	switch args[0] {
	case "core":
		if live.stopped == 0 { // or else everyway has saved it
			live.saveCore()
		}
		start(program[0], gcoreFile)
		s.gdb.core, s.gdb.code = gcoreFile, live.executableMemory()
	case "kernelcore":
		code := live.executableMemory()
		core := s.abortWithCore(live)
		start(program[0], core)
		s.gdb.core, s.gdb.code = core, code
	case "attach":
		start("-p", strconv.Itoa(s.detachStopped(live)))
	case "gdbserver":
		// A gdbserver that outlives its gdb spins for ever, so it must die with it.
		require(s.t, "gdbserver", "setpriv")
		start(program[0], "-ex", "target remote | exec setpriv --pdeathsig KILL gdbserver - "+strings.Join(program, " "))
		s.gdb.runToPrint()
	default:
		s.Fatalf("unknown target %q", args[0])
	}
}

func (g *session) saveCore() { g.expect("gcore "+gcoreFile, "Saved corefile") }

// detachStopped lets go of the process, which stays where it is.
func (s *script) detachStopped(live *session) int {
	if live.stopped != 0 {
		return live.stopped
	}
	pid := live.pid()
	live.stopped, live.code = pid, live.executableMemory()
	handle, err := os.FindProcess(pid)
	s.Check(err)
	s.Defer(func() { handle.Kill() })
	s.Check(unix.Tgkill(pid, live.threadID(), unix.SIGSTOP))
	live.run("handle all nopass") // or gdb hands on the signal of a crash
	live.expect("detach", "detached")
	s.waitUntilStopped(pid)
	return pid
}

func (s *script) waitUntilStopped(pid int) {
	s.waitFor("the process to stop", func() bool {
		state, _ := s.processStat(pid)
		return state == "T"
	})
}

// coreLimit returns the limit under which the kernel writes a core to the working folder.
func coreLimit(t skipper) *unix.Rlimit {
	var limit unix.Rlimit
	pattern, err := os.ReadFile("/proc/sys/kernel/core_pattern")
	if err := errors.Join(err, unix.Getrlimit(unix.RLIMIT_CORE, &limit)); err != nil {
		t.Fatal(err)
	}
	if limit.Max == 0 || !regexp.MustCompile(`^core[^/]*$`).Match(pattern) {
		t.Skip("this machine does not write cores to the working folder")
	}
	limit.Cur = limit.Max
	return &limit
}

// abortWithCore has the kernel dump the process, and returns the core's path.
func (s *script) abortWithCore(live *session) string {
	pid := live.pid()
	s.Check(unix.Prlimit(pid, unix.RLIMIT_CORE, coreLimit(s.t), nil))
	s.Check(unix.Tgkill(pid, live.threadID(), unix.SIGABRT))
	live.run("handle SIGABRT nostop pass")
	live.expect("signal 0", "terminated with signal SIGABRT")
	return onlyCore(s, s.MkAbs("."))
}

// onlyCore returns the path of the core that the kernel has written in a folder.
func onlyCore(r reporter, dir string) string {
	cores, _ := filepath.Glob(filepath.Join(dir, "core*"))
	if len(cores) != 1 {
		r.Fatalf("want one core, found %q", cores)
	}
	return cores[0]
}

type codeRange struct{ start, end address }

var executableMapping = regexp.MustCompile(`(?m)^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+\s+[r-][w-]x[ps]`)

// executableMemory returns the kernel's word on where code can be.
func (g *session) executableMemory() []codeRange {
	if g.code != nil {
		return g.code
	}
	var ranges []codeRange
	for _, m := range executableMapping.FindAllStringSubmatch(g.run("info proc mappings"), -1) {
		ranges = append(ranges, codeRange{parseAddress(m[1]), parseAddress(m[2])})
	}
	return ranges
}
