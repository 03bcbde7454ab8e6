package harness

import (
	"slices"
	"strings"
)

func init() {
	Commands["keepwhole"] = func(s *Script, _ []string) {
		stack := s.GDB.AgreedStack()
		if s.LastWhole = stack.Frames; !stack.Complete {
			s.Fatalf("the stack is cut short: %s", stack.Stop)
		}
	}
	Commands["gapframes"] = func(s *Script, args []string) {
		s.Usage(len(args) == 2, "gapframes REPORT WANT")
		s.checkGaps(ParseJSON(s, s.ReadFile(args[0]))[0], args[1])
	}
	Commands["gapstack"] = func(s *Script, args []string) {
		s.Usage(len(args) == 1, "gapstack WANT")
		// Each of these says once that the file is missing.
		s.GDB.Run("bt 1")
		s.GDB.Run("jitbt bt 1")
		s.GDB.Code = s.wholeCode()
		s.checkGaps(s.GDB.AgreedStack(), args[0])
	}
}

// wholeCode stands in for the list of executable memory, which gdb cannot give for a core.
func (s *Script) wholeCode() (code []CodeRange) {
	for _, f := range s.LastWhole {
		code = append(code, CodeRange{f.PC, f.PC + 1})
	}
	return code
}

func (s *Script) checkGaps(stack thread, wantFile string) {
	if stack.Complete || stack.Stop == "" {
		s.Fatalf("the stack does not say that it has a gap")
	}
	want, stops := strings.CutSuffix(s.ReadFile(wantFile), "stops\n")
	shown := Without(stack.Frames, func(f Frame) bool { return !f.Script() && f.Kind != "gap" })
	CheckShape(s, shown[:min(len(shown), len(ExpandRepeats(want)))], want)

	sameName := func(a, b Frame) bool { return a.String() == b.String() }
	if !slices.EqualFunc(ScriptFrames(stack.Frames), ScriptFrames(s.LastWhole), sameName) {
		s.Fatalf("the stack is\n%sbut the whole one\n%s", ListFrames(stack.Frames), ListFrames(s.LastWhole))
	}
	rest := s.LastWhole
	for _, f := range Without(stack.Frames, func(f Frame) bool { return f.Script() || f.Kind == "gap" }) {
		i := slices.IndexFunc(rest, func(whole Frame) bool { return !whole.Script() && whole.PC == f.PC })
		if i < 0 {
			s.Fatalf("%v at %v is not in the rest of the whole stack:\n%s", f, f.PC, ListFrames(rest))
		}
		rest = rest[i+1:]
	}
	if stops == (len(rest) == 0) {
		s.Fatalf("the stack ends %d frames before the root:\n%s", len(rest), ListFrames(stack.Frames))
	}
}
