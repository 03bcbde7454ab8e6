package testsuite

import (
	"slices"
	"strings"
	"testing"
)

func TestGDBGapV8(t *testing.T)      { runScriptsOnNodes(t, "gap_v8", "20") }
func TestVersionsGapV8(t *testing.T) { runScriptsOnNodes(t, "gap_v8", "22", "24", "26") }

// The commands for stacks from which a library's file is taken away:
//
//	keepwhole
//		Check the whole stack as stack does, but for its shape, and remember it.
//	gapframes REPORT WANT
//		Check that the first stack of the JSON file REPORT says that it is not complete, has
//		every script frame of the whole one, and no native frame that the whole one lacks.
//		WANT lists its innermost script frames and gaps. If its last line is "stops", the
//		stack ends with them, and otherwise at the whole one's root.
//	gapstack WANT
//		Like gapframes, for the selected thread, on which all of gdb's views must agree.
func init() {
	commands["keepwhole"] = func(s *script, _ []string) {
		stack := s.gdb.agreedStack()
		if s.lastWhole = stack.Frames; !stack.Complete {
			s.Fatalf("the stack is cut short: %s", stack.Stop)
		}
	}
	commands["gapframes"] = func(s *script, args []string) {
		s.usage(len(args) == 2, "gapframes REPORT WANT")
		s.checkGaps(parseJSON(s, s.ReadFile(args[0]))[0], args[1])
	}
	commands["gapstack"] = func(s *script, args []string) {
		s.usage(len(args) == 1, "gapstack WANT")
		// Each of these says once that the file is missing.
		s.gdb.run("bt 1")
		s.gdb.run("jitbt bt 1")
		s.gdb.code = s.wholeCode()
		s.checkGaps(s.gdb.agreedStack(), args[0])
	}
}

// wholeCode stands in for the list of executable memory, which gdb cannot give for a core.
func (s *script) wholeCode() (code []codeRange) {
	for _, f := range s.lastWhole {
		code = append(code, codeRange{f.PC, f.PC + 1})
	}
	return code
}

func (s *script) checkGaps(stack thread, wantFile string) {
	if stack.Complete || stack.Stop == "" {
		s.Fatalf("the stack does not say that it has a gap")
	}
	want, stops := strings.CutSuffix(s.ReadFile(wantFile), "stops\n")
	shown := without(stack.Frames, func(f frame) bool { return !f.script() && f.Kind != "gap" })
	checkShape(s, shown[:min(len(shown), len(expandRepeats(want)))], want)

	sameName := func(a, b frame) bool { return a.String() == b.String() }
	if !slices.EqualFunc(scriptFrames(stack.Frames), scriptFrames(s.lastWhole), sameName) {
		s.Fatalf("the stack is\n%sbut the whole one\n%s", listFrames(stack.Frames), listFrames(s.lastWhole))
	}
	rest := s.lastWhole
	for _, f := range without(stack.Frames, func(f frame) bool { return f.script() || f.Kind == "gap" }) {
		i := slices.IndexFunc(rest, func(whole frame) bool { return !whole.script() && whole.PC == f.PC })
		if i < 0 {
			s.Fatalf("%v at %v is not in the rest of the whole stack:\n%s", f, f.PC, listFrames(rest))
		}
		rest = rest[i+1:]
	}
	if stops == (len(rest) == 0) {
		s.Fatalf("the stack ends %d frames before the root:\n%s", len(rest), listFrames(stack.Frames))
	}
}
