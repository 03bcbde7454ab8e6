package testsuite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/go-cmp/cmp"
)

func init() {
	commands["level"] = (*script).level
	commands["stack"] = (*script).stack
	commands["shortstack"] = (*script).shortStack
	commands["allstacks"] = (*script).allStacks
	commands["returns"] = (*script).returns
}

func without(frames []frame, drop func(frame) bool) []frame {
	return slices.DeleteFunc(slices.Clone(frames), drop)
}

func scriptFrames(frames []frame) []frame {
	return without(frames, func(f frame) bool { return !f.script() })
}

// foldNativeInlines keeps one entry for each native machine frame. gdb prints
// the address with the innermost of its calls only, and not even there if the
// frame was interrupted at the start of a line.
func foldNativeInlines(frames []frame) (folded []frame) {
	for i, f := range frames {
		interrupted := f.level == 0 || i > 0 && frames[i-1].Function == signalFrame
		if !f.native() || !f.Inlined && (f.PC != 0 || interrupted || f.Function == signalFrame) {
			folded = append(folded, f)
		}
	}
	return folded
}

// sameCall compares two views of a call. Native names are each view's own business.
func sameCall(a, b frame) bool {
	if a.PC != b.PC && a.PC != 0 && b.PC != 0 {
		return false
	}
	return a.native() && b.native() || a.String() == b.String() && a.File == b.File
}

// checkView requires a view of the stack to list the frames of the JSON report.
// It may end at main, as gdb does.
func checkView(r reporter, name string, view, report []frame) {
	got, want := foldNativeInlines(view), foldNativeInlines(report)
	if n := len(got); n > 0 && n < len(want) && view[len(view)-1].Function == "main" {
		want = want[:n]
	}
	if !slices.EqualFunc(got, want, sameCall) {
		r.Fatalf("%s shows\n%sbut the JSON has\n%s", name, listFrames(view), listFrames(report))
	}
}

// checkArguments requires a view that checkView has passed to agree on the
// arguments of script frames too.
func checkArguments(r reporter, name string, view, report []frame) {
	want := scriptFrames(report)
	for i, f := range scriptFrames(view) {
		if f.Args != want[i].Args {
			r.Fatalf("%s gives %v the arguments (%s), the JSON (%s)", name, f, f.Args, want[i].Args)
		}
	}
}

// agreedStack returns the selected thread's stack, once every view agrees on it
// and every pc is in executable memory.
func (g *session) agreedStack() thread {
	bt := g.backtrace("bt")
	report := parseJSON(g, g.run("jitbt bt --json"))[0]
	g.Logf("%s%s", listFrames(report.Frames), report.Stop)
	own := g.backtrace("jitbt bt")
	// It has a line for each entry of the JSON, but does not mark native calls as inlined.
	for i := range min(len(own.Frames), len(report.Frames)) {
		if f := &own.Frames[i]; f.native() {
			f.Inlined = report.Frames[i].Inlined
		}
	}
	for name, view := range map[string]thread{"bt": bt, "jitbt bt": own} {
		checkView(g, name, view.Frames, report.Frames)
		checkArguments(g, name, view.Frames, report.Frames)
		if view.Complete != report.Complete {
			g.Fatalf("%s stops with %q, the JSON with %q", name, view.Stop, report.Stop)
		}
	}
	code := g.executableMemory()
	for _, f := range report.Frames {
		if !slices.ContainsFunc(code, func(c codeRange) bool { return c.start <= f.PC && f.PC < c.end }) {
			g.Fatalf("%v at %v is not in executable memory", f, f.PC)
		}
	}
	return report
}

// wholeStack returns the main thread's frames, which must end in _start.
func (g *session) wholeStack() []frame {
	stack := g.agreedStack()
	if !stack.Complete || stack.Stop != "" {
		g.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	g.checkRoot(stack.Frames)
	return stack.Frames
}

func (g *session) checkRoot(frames []frame) {
	const startSize = 64 // _start makes its one call within this many bytes
	entry := g.entryPoint()
	if root := frames[len(frames)-1]; root.PC-entry > startSize {
		g.Fatalf("the stack ends at %v, but the program starts at %v", root.PC, entry)
	}
}

func (s *script) stack(args []string) {
	args, trace := cutFlag(args, "-trace")
	args, mi := cutFlag(args, "-mi")
	s.usage(len(args) == 1, "stack [-trace] [-mi] WANT")
	frames := s.gdb.wholeStack()
	s.lastWhole = frames
	if mi {
		answer := s.gdb.run(`interpreter-exec mi -enable-frame-filters -stack-list-frames`)
		checkView(s, "MI", parseMI(answer), frames)
	}
	checkShape(s, frames, s.ReadFile(args[0]))
	if trace {
		checkTrace(s, runtimeOf(frames), frames, s.ReadFile(printedFile))
	}
}

func (s *script) shortStack(args []string) {
	s.usage(len(args) == 1 && s.lastWhole != nil, "shortstack FUNCTION, after stack")
	stack := s.gdb.agreedStack()
	if stack.Complete || stack.Stop == "" {
		s.Fatalf("the stack does not say that it is cut short")
	}
	if !slices.ContainsFunc(stack.Frames, func(f frame) bool { return f.Function == args[0] }) {
		s.Fatalf("the stack does not reach %s", args[0])
	}
	for i, f := range stack.Frames {
		// The damage may have taken the last frame's name, but cannot change it.
		nameless := i == len(stack.Frames)-1 && f.File == ""
		if i >= len(s.lastWhole) || f.PC != s.lastWhole[i].PC || !nameless && !sameCall(f, s.lastWhole[i]) {
			s.Fatalf("%v at %v is not frame %d of the true stack:\n%s", f, f.PC, i, listFrames(s.lastWhole))
		}
	}
	fmt.Fprintln(s.Stdout(), stack.Stop)
}

var threadHeading = regexp.MustCompile(`(?m)^Thread \d+ \(.*?(?:LWP|process) (\d+).*:\n`)

func (s *script) allStacks([]string) {
	text := s.gdb.run("thread apply all bt")
	headings, bodies := threadHeading.FindAllStringSubmatch(text, -1), threadHeading.Split(text, -1)[1:]
	views := map[string]thread{}
	for i, heading := range headings {
		views[heading[1]] = parseBacktrace(s, bodies[i])
	}
	reports := parseJSON(s, s.gdb.run("jitbt bt --all --json"))
	if len(reports) != len(views) {
		s.Fatalf("jitbt lists %d threads, gdb %d", len(reports), len(views))
	}
	for _, report := range reports {
		view := views[strconv.Itoa(report.ID)]
		checkView(s, "thread apply all bt", view.Frames, report.Frames)
		if !view.Complete || !report.Complete {
			s.Fatalf("thread %d is cut short: %q in bt, %q in the JSON", report.ID, view.Stop, report.Stop)
		}
		for _, f := range scriptFrames(report.Frames) {
			fmt.Fprintln(s.Stdout(), f)
		}
	}
}

func (s *script) level(args []string) {
	s.usage(len(args) == 2, "level VAR FUNCTION")
	frames := s.gdb.backtrace("bt").Frames
	i := slices.IndexFunc(frames, func(f frame) bool { return f.Function == args[1] || f.String() == args[1] })
	if i < 0 {
		s.Fatalf("no %s in:\n%s", args[1], listFrames(frames))
	}
	s.Setenv(args[0], strconv.Itoa(frames[i].level))
}

func (s *script) returns(args []string) {
	s.usage(len(args) == 1, "returns COUNT")
	const showRegisters = "info registers rip rsp rbp rbx r12 r13 r14 r15"
	type claim struct {
		pc        address
		registers string
	}
	var claims []claim
	frames := s.gdb.backtrace("bt").Frames
	for i, caller := range frames[1:] {
		if frames[i].Internal && (frames[i].Kind == "Entry" || frames[i].Kind == "call stub") {
			s.gdb.run(fmt.Sprint("frame ", caller.level))
			claims = append(claims, claim{caller.PC, s.gdb.run(showRegisters)})
		}
	}
	if strconv.Itoa(len(claims)) != args[0] {
		s.Fatalf("%d entry frames in:\n%s", len(claims), listFrames(frames))
	}
	for _, c := range claims {
		s.gdb.run(fmt.Sprint("tbreak *", c.pc))
		s.gdb.expect("continue", "Temporary breakpoint")
		if diff := cmp.Diff(s.gdb.run(showRegisters), c.registers); diff != "" {
			s.Fatalf("registers at %v differ (-true +unwound):\n%s", c.pc, diff)
		}
	}
}
