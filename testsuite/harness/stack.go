package harness

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/go-cmp/cmp"
)

func init() {
	Commands["level"] = (*Script).level
	Commands["stack"] = (*Script).stack
	Commands["calls"] = (*Script).calls
	Commands["shortstack"] = (*Script).shortStack
	Commands["allstacks"] = (*Script).allStacks
	Commands["returns"] = (*Script).returns
}

func Without(frames []Frame, drop func(Frame) bool) []Frame {
	return slices.DeleteFunc(slices.Clone(frames), drop)
}

func ScriptFrames(frames []Frame) []Frame {
	return Without(frames, func(f Frame) bool { return !f.Script() })
}

// FoldNativeInlines keeps one entry for each native machine frame. gdb prints
// the address with the innermost of its calls only, and not even there if the
// frame was interrupted at the start of a line.
func FoldNativeInlines(frames []Frame) (folded []Frame) {
	for i, f := range frames {
		interrupted := f.level == 0 || i > 0 && frames[i-1].Function == signalFrame
		if !f.Native() || !f.Inlined && (f.PC != 0 || interrupted || f.Function == signalFrame) {
			folded = append(folded, f)
		}
	}
	return folded
}

// SameCall compares two views of a call. Native names are each view's own business.
func SameCall(a, b Frame) bool {
	if a.PC != b.PC && a.PC != 0 && b.PC != 0 {
		return false
	}
	return a.Native() && b.Native() || a.String() == b.String() && a.File == b.File
}

// CheckView requires a view of the stack to list the frames of the JSON report.
// It may end at main, as gdb does.
func CheckView(r Reporter, name string, view, report []Frame) {
	got, want := FoldNativeInlines(view), FoldNativeInlines(report)
	if n := len(got); n > 0 && n < len(want) && view[len(view)-1].Function == "main" {
		want = want[:n]
	}
	if !slices.EqualFunc(got, want, SameCall) {
		r.Fatalf("%s shows\n%sbut the JSON has\n%s", name, ListFrames(view), ListFrames(report))
	}
}

// checkArguments requires a view that CheckView has passed to agree on the
// arguments of script frames too.
func checkArguments(r Reporter, name string, view, report []Frame) {
	want := ScriptFrames(report)
	for i, f := range ScriptFrames(view) {
		if f.Args != want[i].Args {
			r.Fatalf("%s gives %v the arguments (%s), the JSON (%s)", name, f, f.Args, want[i].Args)
		}
	}
}

// AgreedStack returns the selected thread's stack, once every view agrees on it
// and every pc is in executable memory.
func (g *Session) AgreedStack() thread {
	bt := g.Backtrace("bt")
	report := ParseJSON(g, g.Run("jitbt bt --json"))[0]
	g.Logf("%s%s", ListFrames(report.Frames), report.Stop)
	own := g.Backtrace("jitbt bt")
	if bt.Async != nil || bt.Explained {
		g.Fatalf("bt shows more than frames")
	}
	if !slices.EqualFunc(own.Async, report.Async, SameCall) {
		g.Fatalf("jitbt bt has the async callers\n%sbut the JSON has\n%s", ListFrames(own.Async), ListFrames(report.Async))
	}
	// It has a line for each entry of the JSON, but does not mark native calls as inlined.
	for i := range min(len(own.Frames), len(report.Frames)) {
		if f := &own.Frames[i]; f.Native() {
			f.Inlined = report.Frames[i].Inlined
		}
	}
	for name, view := range map[string]thread{"bt": bt, "jitbt bt": own} {
		CheckView(g, name, view.Frames, report.Frames)
		checkArguments(g, name, view.Frames, report.Frames)
		if view.Complete != report.Complete {
			g.Fatalf("%s stops with %q, the JSON with %q", name, view.Stop, report.Stop)
		}
	}
	code := g.ExecutableMemory()
	for _, f := range report.Frames {
		if !slices.ContainsFunc(code, func(c CodeRange) bool { return c.Start <= f.PC && f.PC < c.End }) {
			g.Fatalf("%v at %v is not in executable memory", f, f.PC)
		}
	}
	return report
}

// WholeStack returns the main thread's frames, which must end in _start.
func (g *Session) WholeStack() []Frame {
	stack := g.AgreedStack()
	if !stack.Complete || stack.Stop != "" {
		g.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	g.CheckRoot(stack.Frames)
	return stack.Frames
}

func (g *Session) CheckRoot(frames []Frame) {
	const startSize = 64 // _start makes its one call within this many bytes
	entry := g.EntryPoint()
	if root := frames[len(frames)-1]; root.PC-entry > startSize {
		g.Fatalf("the stack ends at %v, but the program starts at %v", root.PC, entry)
	}
}

// CheckMI requires that an IDE is given these frames.
func (g *Session) CheckMI(frames []Frame) {
	CheckView(g, "MI", parseMI(g.Run(`interpreter-exec mi -enable-frame-filters -stack-list-frames`)), frames)
}

func (s *Script) stack(args []string) {
	args, trace := CutFlag(args, "-trace")
	args, mi := CutFlag(args, "-mi")
	s.Usage(len(args) == 1, "stack [-trace] [-mi] WANT")
	frames := s.GDB.WholeStack()
	s.LastWhole = frames
	if mi {
		s.GDB.CheckMI(frames)
	}
	CheckShape(s, frames, s.ReadFile(args[0]))
	if trace {
		CheckTrace(s, runtimeOf(frames), frames, s.ReadFile(PrintedFile))
	}
}

func (s *Script) shortStack(args []string) {
	s.Usage(len(args) == 1 && s.LastWhole != nil, "shortstack FUNCTION, after stack")
	stack := s.GDB.AgreedStack()
	if stack.Complete || stack.Stop == "" {
		s.Fatalf("the stack does not say that it is cut short")
	}
	if !slices.ContainsFunc(stack.Frames, func(f Frame) bool { return f.Function == args[0] }) {
		s.Fatalf("the stack does not reach %s", args[0])
	}
	isGap := func(f Frame) bool { return f.Internal && f.Kind == "gap" }
	walked := stack.Frames
	if at := slices.IndexFunc(walked, isGap); at >= 0 {
		rest := s.LastWhole[min(at, len(s.LastWhole)):]
		for _, f := range slices.DeleteFunc(slices.Clone(walked[at:]), isGap) {
			f.PC = 0 // its own frame was not reached
			next := slices.IndexFunc(rest, func(want Frame) bool { return SameCall(f, want) })
			if next < 0 {
				s.Fatalf("%v, after the gap, is not in the rest of the true stack:\n%s", f, ListFrames(rest))
			}
			rest = rest[next+1:]
		}
		walked = walked[:at]
	}
	for i, f := range walked {
		// The damage may have taken the last frame's name, but cannot change it.
		nameless := i == len(walked)-1 && f.File == ""
		if i >= len(s.LastWhole) || f.PC != s.LastWhole[i].PC || !nameless && !SameCall(f, s.LastWhole[i]) {
			s.Fatalf("%v at %v is not frame %d of the true stack:\n%s", f, f.PC, i, ListFrames(s.LastWhole))
		}
	}
	fmt.Fprintln(s.Stdout(), stack.Stop)
}

var threadHeading = regexp.MustCompile(`(?m)^Thread \d+ \(.*?(?:LWP|process) (\d+).*:\n`)

func (s *Script) allStacks([]string) {
	text := s.GDB.Run("thread apply all bt")
	headings, bodies := threadHeading.FindAllStringSubmatch(text, -1), threadHeading.Split(text, -1)[1:]
	views := map[string]thread{}
	for i, heading := range headings {
		views[heading[1]] = parseBacktrace(s, bodies[i])
	}
	reports := ParseJSON(s, s.GDB.Run("jitbt bt --all --json"))
	if len(reports) != len(views) {
		s.Fatalf("jitbt lists %d threads, gdb %d", len(reports), len(views))
	}
	for _, report := range reports {
		view := views[strconv.Itoa(report.ID)]
		CheckView(s, "thread apply all bt", view.Frames, report.Frames)
		if !view.Complete || !report.Complete {
			s.Fatalf("thread %d is cut short: %q in bt, %q in the JSON", report.ID, view.Stop, report.Stop)
		}
		for _, f := range ScriptFrames(report.Frames) {
			fmt.Fprintln(s.Stdout(), f)
		}
	}
}

func (s *Script) level(args []string) {
	s.Usage(len(args) == 2, "level VAR FUNCTION")
	frames := s.GDB.Backtrace("bt").Frames
	i := slices.IndexFunc(frames, func(f Frame) bool { return f.Function == args[1] || f.String() == args[1] })
	if i < 0 {
		s.Fatalf("no %s in:\n%s", args[1], ListFrames(frames))
	}
	s.Setenv(args[0], strconv.Itoa(frames[i].level))
}

func (s *Script) returns(args []string) {
	s.Usage(len(args) == 1, "returns COUNT")
	const showRegisters = "info registers rip rsp rbp rbx r12 r13 r14 r15"
	type claim struct {
		pc        Address
		registers string
	}
	var claims []claim
	frames := s.GDB.Backtrace("bt").Frames
	for i, caller := range frames[1:] {
		if frames[i].isEntry() {
			s.GDB.Run(fmt.Sprint("frame ", caller.level))
			claims = append(claims, claim{caller.PC, s.GDB.registers(showRegisters)})
		}
	}
	if strconv.Itoa(len(claims)) != args[0] {
		s.Fatalf("%d entry frames in:\n%s", len(claims), ListFrames(frames))
	}
	for _, c := range claims {
		s.GDB.Run(fmt.Sprint("tbreak *", c.pc))
		s.GDB.Expect("continue", "Temporary breakpoint")
		if diff := cmp.Diff(s.GDB.registers(showRegisters), c.registers); diff != "" {
			s.Fatalf("registers at %v differ (-true +unwound):\n%s", c.pc, diff)
		}
	}
}

func (s *Script) calls(args []string) {
	s.Usage(len(args) == 1, "calls WANT")
	frames := s.GDB.WholeStack()
	CheckTrace(s, runtimeOf(frames), frames, s.ReadFile(PrintedFile))
	frames = ScriptFrames(frames)
	CheckShape(s, frames, s.ReadFile(args[0]))
	io.WriteString(s.Stdout(), ListFrames(frames))
}
