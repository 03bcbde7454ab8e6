package beam

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// The commands for the scripts, which see the folder of the built programs/scenes.erl as $SCENES:
//
//	erlang gdb|launch ACTION SCENE...
//		Start $EMULATOR on these scenes, with frame pointers if $PERF is set.
//	erlangstack WANT
//		Like stack -trace, but for a scheduler's thread, and with the trace in the file "trace".
//	erlangframes REPORT WANT
//		The same for the thread of the JSON file REPORT that runs the scene.
//	processes REPORT
//		Check the green threads of the JSON file REPORT against the file "processes".
func init() {
	harness.Commands["erlang"] = startErlang
	harness.Commands["erlangstack"] = erlangStack
	harness.Commands["erlangframes"] = erlangFrames
	harness.Commands["processes"] = checkProcesses
	harness.Dialects["beam"] = harness.Dialect{Builtin: func(f harness.Frame) bool { return f.Kind == "bif" || f.Kind == "nif" }}
	harness.Shorthands["in the NIF"] = []string{"leaf", "act", "..."}
	// The last four are the functions of the thread, of the emulator's wrapper and of the C library.
	harness.Shorthands["under the scheduler"] = []string{"scenes:'-main/1-fun-*-'/1 [erlang] scenes.erl:11", "<<normal_exit>>", "*", "*", "*", "*"}
}

func startErlang(s *harness.Script, args []string) {
	s.Usage(len(args) > 2, "erlang gdb|launch ACTION SCENE...")
	// gcore writes out all that is reserved, hence the limits.
	env := []string{"BINDIR=" + s.Getenv("BINDIR"), "MALLOC_ARENA_MAX=1"}
	command := []string{s.Getenv("EMULATOR"), "-S", "3:3", "-SDcpu", "1:1", "-SDio", "2", "-MIscs", "32", "-P", "1024", "-Q", "1024"}
	if s.Getenv("PERF") != "" {
		command = append(command, "-JPperf", "true")
	}
	command = slices.Concat(command, []string{"--", "-root", s.Getenv("OTP"), "-bindir", s.Getenv("BINDIR"), "-progname", "erl",
		"--", "-home", s.Getenv("WORK"), "--", "-noinput", "-pa", s.Getenv("SCENES"), "-run", "scenes", "main"}, args[1:])
	if args[0] == "launch" {
		harness.Commands["launch"](s, slices.Concat([]string{"env"}, env, command))
		return
	}
	s.StartGDB(slices.Concat(env, []string{"--args"}, command))
	// Without symbols gdb takes the code after _start for a part of it, and would end a backtrace there.
	s.GDB.Run("set backtrace past-entry on", "set breakpoint pending on", "starti")
	if s.Getenv("PERF") != "" {
		for _, format := range []string{"/tmp/perf-%d.map", "/tmp/jit-%d.dump"} {
			path := fmt.Sprintf(format, s.GDB.PID())
			s.Defer(func() { os.Remove(path) })
		}
	}
}

func erlangStack(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "erlangstack WANT")
	stack := s.GDB.AgreedStack()
	if !stack.Complete {
		s.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	s.LastWhole = stack.Frames
	checkScene(s, stack.Frames, args[0])
}

func checkScene(s *harness.Script, frames []harness.Frame, want string) {
	harness.CheckShape(s, harness.FoldNativeInlines(frames), s.ReadFile(want))
	harness.CheckTrace(s, "beam", withoutRepeats(frames), s.ReadFile("trace"))
}

// withoutRepeats keeps one of each run of equal return addresses, as the runtime's own traces do.
func withoutRepeats(frames []harness.Frame) []harness.Frame {
	return slices.CompactFunc(harness.Without(harness.ScriptFrames(frames), harness.Frame.Builtin), func(a, b harness.Frame) bool { return a == b })
}

type thread struct {
	ID                               int
	Name, Label, State, Reason, Stop string
	Complete                         bool
	Frames                           []harness.Frame
}

type report struct {
	Threads []thread
	Green   struct {
		Complete bool
		Threads  []thread
	}
}

func readReport(s *harness.Script, file string) (found report) {
	s.Check(json.Unmarshal([]byte(s.ReadFile(file)), &found))
	return found
}

func erlangFrames(s *harness.Script, args []string) {
	s.Usage(len(args) == 2, "erlangframes REPORT WANT")
	threads := readReport(s, args[0]).Threads
	at := slices.IndexFunc(threads, func(t thread) bool { return strings.HasSuffix(t.Label, "> actor") })
	if at < 0 {
		s.Fatalf("no thread runs the scene")
	}
	checkScene(s, threads[at].Frames, args[1])
	for i, other := range threads {
		if calls := harness.ScriptFrames(other.Frames); i != at && slices.ContainsFunc(calls, func(f harness.Frame) bool { return f.Function == "scenes:stop/1" }) {
			s.Fatalf("thread %d has the scene's calls too:\n%s", other.ID, harness.ListFrames(other.Frames))
		}
	}
}

func checkProcesses(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "processes REPORT")
	green := readReport(s, args[0]).Green
	byID := map[int]thread{}
	for _, t := range green.Threads {
		if _, twice := byID[t.ID]; twice || t.Complete == (t.State == "running") {
			s.Fatalf("process %d is listed twice, or is %s and stops with %q", t.ID, t.State, t.Stop)
		}
		byID[t.ID] = t
	}
	if actor := slices.IndexFunc(green.Threads, func(t thread) bool { return t.Name == "actor" }); !green.Complete ||
		byID[0].Name != "init" || actor < 0 || green.Threads[actor].State != "running" {
		s.Fatalf("the list is not complete, or lacks init or the running scene")
	}
	for paragraph := range strings.SplitSeq(strings.TrimRight(s.ReadFile("processes"), "\n"), "\n\n") {
		heading, trace, _ := strings.Cut(paragraph, "\n")
		fields := strings.Split(heading, "\t")
		var number, serial int
		_, err := fmt.Sscanf(fields[0], "<0.%d.%d>", &number, &serial)
		s.Check(err)
		reason := map[string]string{"waiting": "receive", "suspended": "suspension"}[fields[1]]
		if trace == "" {
			reason = "hibernation"
		}
		t := byID[serial<<15+number]
		if t.State != "blocked" || t.Reason != reason || t.Name != fields[2] {
			s.Fatalf("%s is shown as %d %q, %s on %s", heading, t.ID, t.Name, t.State, t.Reason)
		}
		if calls := withoutRepeats(t.Frames); trace != "" || len(calls) > 0 {
			harness.CheckTrace(s, "beam", calls, trace)
		}
	}
}
