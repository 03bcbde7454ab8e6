package golang

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// These commands are for a build of programs/scenes that has been launched:
//
//	settle
//		Wait until every scene is blocked. Set $TID_NAME to the thread of each.
//	scenes ARG...
//		Run jitbt with these arguments. Every stack must be whole, each scene's must be Go's own
//		trace with the frames that this hides, and the goroutines must be those that Go has listed.
//	gdbscenes ARG...
//		Start gdb with these arguments, and check the bt of each scene likewise.
//	select SCENE
//		Select a scene's thread in gdb.
//	dump
//		End the program with a core, named "core.out".
func init() {
	harness.Commands["settle"] = settle
	harness.Commands["scenes"] = checkScenes
	harness.Commands["gdbscenes"] = checkScenesInGDB
	harness.Commands["select"] = selectScene
	harness.Commands["dump"] = dump
}

var (
	inRead   = []string{"syscall.Syscall [go]", "main.block [go]"}
	inC      = []string{"runtime.asmcgocall [go]", "runtime.cgocall [go]", "main._Cfunc_* [go]"}
	isParked = []string{"runtime.stoplockedm [go]", "runtime.schedule [go]", "runtime.park_m [go]", "runtime.mcall [go]",
		"runtime.gopark [go]", "runtime.chanrecv [go]", "runtime.chanrecv1 [go]"}
	// innerFrames are those that follow each scene's report. Only the runtime's way to a system call may precede them.
	innerFrames = map[string][]string{
		"inlined": inRead, "panicked": inRead, "grown": inRead, "c_thread": inRead, "parked": isParked, "parked_inside": isParked,
		"main":   slices.Concat(inRead, []string{"main.dumpAndBlock [go]"}),
		"nested": slices.Concat([]string{"...", "c_block", "*"}, inC),
		"trapped": slices.Concat([]string{"...", "c_block", "c_handler", "runtime.sigfwd [go]", "runtime.sigfwdgo [go]", "runtime.sigtrampgo [go]",
			"runtime.sigtramp [go]", "<signal handler called>", "c_trap", "*"}, inC),
	}
	systemCallPath = regexp.MustCompile(`^(?:.*Syscall6|runtime\.(?:futex|futexsleep|notesleep|mPark))$`)
	sceneTrace     = regexp.MustCompile(`(?m)^scene (\w+) (\d+)\n((?:.+\n)+)`)
)

type scene struct {
	name   string
	thread int
	trace  []string
}

func scenesOf(s *harness.Script) (scenes []scene) {
	for _, match := range sceneTrace.FindAllStringSubmatch(s.ReadFile(harness.PrintedFile), -1) {
		thread, _ := strconv.Atoi(match[2])
		scenes = append(scenes, scene{match[1], thread, strings.Split(strings.TrimSpace(match[3]), "\n")})
	}
	return scenes
}

func settle(s *harness.Script, _ []string) {
	s.WaitFor("the scenes", func() bool { return strings.HasSuffix(s.ReadFile(harness.PrintedFile), "\nready\n") })
	for _, scene := range scenesOf(s) {
		call := unix.SYS_READ
		if strings.HasPrefix(scene.name, "parked") {
			call = unix.SYS_FUTEX
		}
		s.Setenv("TID_"+scene.name, strconv.Itoa(scene.thread))
		s.WaitFor(scene.name+" to block", func() bool {
			return strings.HasPrefix(readFile("/proc", s.Getenv("PID"), "task", strconv.Itoa(scene.thread), "syscall"), fmt.Sprint(call, " "))
		})
	}
}

// want adds to Go's trace the frames that it hides, which the program has by construction.
func (c scene) want() string {
	lines := slices.Clone(innerFrames[c.name])
	for i := 0; i < len(c.trace); i++ {
		if lines = append(lines, c.trace[i]); !strings.HasPrefix(c.trace[i], "runtime.cgocallback [") {
			continue
		}
		// Go's next line stands for the change of stacks.
		lines, i = append(lines, "crosscall2 [go]"), i+1
		switch {
		case c.name == "main":
			lines = append(lines, "Play", "main", "...")
		case c.name == "c_thread":
			lines = append(lines, "visit", "c_relay", "...")
		default:
			lines = append(lines, "visit", "c_relay", "...", "runtime.asmcgocall [go]")
		}
	}
	return strings.Join(lines, "\n")
}

func (c scene) check(s *harness.Script, frames []harness.Frame) {
	for len(frames) > 0 && systemCallPath.MatchString(frames[0].Function) {
		frames = frames[1:]
	}
	s.Logf("scene %s", c.name)
	harness.CheckShape(s, frames, c.want())
}

func checkScenes(s *harness.Script, args []string) {
	out, errs := s.RunJitbt(0, append(args, "--json", "--green"))
	if errs != "" {
		s.Fatalf("%s", errs)
	}
	frames := map[int][]harness.Frame{}
	for _, thread := range harness.ParseJSON(s, out) {
		frames[thread.ID] = harness.FoldNativeInlines(thread.Frames)
	}
	for _, scene := range scenesOf(s) {
		scene.check(s, frames[scene.thread])
	}
	checkGoroutines(s, out)
}

func checkScenesInGDB(s *harness.Script, args []string) {
	s.StartGDB(args)
	s.GDB.Run("set backtrace past-main on")
	for _, scene := range scenesOf(s) {
		selectScene(s, []string{scene.name})
		bt := s.GDB.Backtrace("bt")
		if !bt.Complete {
			s.Fatalf("bt of %s stops: %s", scene.name, bt.Stop)
		}
		scene.check(s, bt.Frames)
	}
	if all := s.GDB.Run("thread apply all bt"); strings.Contains(all, "Backtrace stopped") {
		s.Fatalf("%s", all)
	}
	s.GDB.Run("detach")
}

func selectScene(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "select SCENE")
	s.GDB.Run(fmt.Sprintf("python [t for t in gdb.selected_inferior().threads() if t.ptid[1] == %s][0].switch()", s.Getenv("TID_"+args[0])))
}

func dump(s *harness.Script, _ []string) {
	pid, _ := strconv.Atoi(s.Getenv("PID"))
	s.Check(unix.Prlimit(pid, unix.RLIMIT_CORE, harness.CoreLimit(s.T), nil))
	s.Check(unix.Tgkill(pid, pid, unix.SIGABRT))
	s.Check(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	s.Check(os.Rename(harness.OnlyCore(s, s.MkAbs(".")), s.MkAbs("core.out")))
}

var (
	goroutineTrace = regexp.MustCompile(`(?m)^goroutine (\d+) \[([^,\]]+).*\n((?:.+\n)+)`)
	goroutineCall  = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+):(\d+)`)
	channelsLine   = regexp.MustCompile(`(?m)^channels (\w+) (\w+)$`)
)

// isHidden reports whether Go's dump of goroutines may leave a function out.
func isHidden(function string) bool {
	return strings.HasPrefix(function, "runtime.") || !strings.Contains(function, ".")
}

func checkGoroutines(s *harness.Script, report string) {
	type goroutine struct {
		ID            int
		State, Reason string
		Objects       []string
		Frames        []harness.Frame
	}
	var parsed struct {
		Green struct{ Threads []goroutine }
	}
	s.Check(json.Unmarshal([]byte(report), &parsed))
	printed := s.ReadFile(harness.PrintedFile)
	traces, channels := goroutineTrace.FindAllStringSubmatch(printed, -1), channelsLine.FindStringSubmatch(printed)[1:]
	if len(traces) < 10 {
		s.Fatalf("Go lists too few goroutines:\n%s", printed)
	}
	for _, trace := range traces {
		at := slices.IndexFunc(parsed.Green.Threads, func(g goroutine) bool { return strconv.Itoa(g.ID) == trace[1] })
		if at < 0 {
			s.Fatalf("this goroutine is missing:\n%s", trace[0])
		}
		g := parsed.Green.Threads[at]
		var got, want []string
		for _, f := range harness.ScriptFrames(g.Frames) {
			if !isHidden(f.Function) {
				got = append(got, fmt.Sprintf("%s %s:%d", f.Function, path.Base(f.File), f.Line))
			}
		}
		for _, call := range goroutineCall.FindAllStringSubmatch(trace[3], -1) {
			if !isHidden(call[1]) {
				want = append(want, fmt.Sprintf("%s %s:%s", call[1], path.Base(call[2]), call[3]))
			}
		}
		objects, checked := map[string][]string{"chan receive": channels[:1], "select": slices.Sorted(slices.Values(channels))}[trace[2]]
		if g.State != "blocked" || g.Reason != trace[2] || !slices.Equal(got, want) || checked && !slices.Equal(g.Objects, objects) {
			s.Fatalf("jitbt has %s on %s %v:\n%sbut Go has the channels %v, and\n%s", g.State, g.Reason, g.Objects, harness.ListFrames(g.Frames), channels, trace[0])
		}
	}
}
