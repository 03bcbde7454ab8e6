package sampler

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// generatedPage is where tricks.c puts its code.
const generatedPage = 0x100000000

func buildTricks(t *testing.T) string {
	skip.Without(t, "gcc")
	program := filepath.Join(t.TempDir(), "tricks")
	if out, err := exec.Command("gcc", "-O0", "-no-pie", "-pthread", "-Wl,-z,now", "-o", program, "testdata/tricks.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

// TestTruth stops at every instruction of programs whose stacks are known by
// construction. A shape spells a stack from work inwards, with G for generated code.
func TestTruth(t *testing.T) {
	program := buildTricks(t)
	name := namer(t, program)
	for trick, want := range map[string][]string{
		"lift":    {"work G", "work G spin"},
		"forge":   {"work G", "work G G", "work G G spin"},
		"signal":  {"work G", "work G trap", "work G trap handler", "work G trap handler spin"},
		"longjmp": {"work G", "work G abandon", "work G abandon G", "work G abandon G leave", "work G abandon spin"},
	} {
		t.Run(trick, func(t *testing.T) {
			score, err := Run(t.Context(), Options{Command: []string{program, trick}, Stops: 250, Gap: 1})
			if err != nil {
				t.Fatal(err)
			}
			var shapes []string
			for _, stop := range append(score.Failures(), score[Right]...) {
				shapes = append(shapes, name(stop))
			}
			slices.Sort(shapes)
			if shapes = slices.Compact(shapes); !slices.Equal(shapes, want) {
				t.Errorf("got %q, want %q", shapes, want)
			}
		})
	}
}

func TestJudge(t *testing.T) {
	const handMade = 9
	for _, test := range []struct {
		what string
		pcs  []target.Addr
		via  unwind.Via
		stop string
		want Outcome
	}{
		{"whole", []target.Addr{1, 2, 3}, unwind.ViaCFI, "", Right},
		{"a skipped frame", []target.Addr{1, 3}, unwind.ViaCFI, "", Wrong},
		{"an invented frame", []target.Addr{1, 7, 2, 3}, unwind.ViaCFI, "", Wrong},
		{"a silent end", []target.Addr{1, 2}, unwind.ViaCFI, "", Wrong},
		{"an end with a reason", []target.Addr{1, 2}, unwind.ViaCFI, "why", ShortOrGuessed},
		{"a false frame before the reason", []target.Addr{1, 7}, unwind.ViaCFI, "why", Wrong},
		{"a lucky guess", []target.Addr{1, 2, 3}, unwind.ViaGuess, "", ShortOrGuessed},
		{"hand-made, in a call that ended", []target.Addr{1, handMade, 2, 3}, unwind.ViaCFI, "", Wrong},
		{"hand-made, in an open call", []target.Addr{1, 2, handMade, 3}, unwind.ViaCFI, "", Unsettled},
	} {
		links := []link{{pc: 3, serial: 1}, {pc: 2, serial: 2}}
		stop := Stop{pc: 1, links: links, open: links[:1], handMade: map[target.Addr]bool{handMade: true}, Walk: report.Stack{Stop: test.stop}}
		for _, pc := range test.pcs {
			stop.Walk.Frames = append(stop.Walk.Frames, &report.Frame{PC: pc, Via: test.via})
		}
		if stop.judge(); stop.Outcome != test.want {
			t.Errorf("%s: got %q, want %q", test.what, stop.Outcome, test.want)
		}
	}
}

func TestJudgeHaskell(t *testing.T) {
	const pc, popped, recursion, stopFrame, scheduler = 1, 2, 3, 4, 5
	stack := stgStack{sp: 16, frames: []stgFrame{
		{pc: popped, slot: 8, own: true}, {pc: recursion, slot: 16, own: true}, {pc: recursion, slot: 24}, {pc: stopFrame, slot: 32},
	}}
	for _, test := range []struct {
		what string
		pcs  []target.Addr
		want Outcome
	}{
		{"without its own frame", []target.Addr{pc, recursion, stopFrame, scheduler}, Right},
		{"with its own frame", []target.Addr{pc, recursion, recursion, stopFrame, scheduler}, Right},
		{"a caller taken for its own frame", []target.Addr{pc, stopFrame, scheduler}, Wrong},
		{"a frame below Sp", []target.Addr{pc, popped, recursion, stopFrame, scheduler}, Wrong},
		{"only the machine's stack", []target.Addr{pc, scheduler}, Wrong},
		{"no way back to C", []target.Addr{pc, recursion, stopFrame}, Wrong},
	} {
		stop := Stop{pc: pc, links: []link{{pc: scheduler}}, runs: []run{{caller: scheduler, readings: stack.readings()}}}
		for _, pc := range test.pcs {
			stop.Walk.Frames = append(stop.Walk.Frames, &report.Frame{PC: pc, Via: unwind.ViaRuntime})
		}
		if stop.judge(); stop.Outcome != test.want {
			t.Errorf("%s: got %q, want %q", test.what, stop.Outcome, test.want)
		}
	}
}

func TestNames(t *testing.T) {
	for names, right := range map[string]bool{
		"a$b$c map a$b a main": true,
		"a$b_ a$b_ a":          true,
		"a$b a$b a":            false,
		"a$b$c a":              false,
		"a$b$c a$d a":          false,
		"a$b main":             false,
	} {
		var calls []unwind.Call
		for name := range strings.FieldsSeq(names) {
			calls = append(calls, unwind.Call{Function: name, Runtime: "some"})
		}
		if _, err := checkNames(calls, true); (err == nil) != right {
			t.Errorf("%s: got %v", names, err)
		}
	}
}

func TestNotesExcuseOnlyWhatIsMissing(t *testing.T) {
	const source, unknown = "workloads/marks.js", unwind.Line | unwind.InlinedCalls
	call := func(name string, line int, doubted unwind.Part) unwind.Call {
		return unwind.Call{Runtime: "some", Function: name, File: source, Line: line, Doubts: []unwind.Doubt{{Part: doubted}}}
	}
	odd, choose, loop, round := "round$loop$choose$odd", "round$loop$choose", call("round$loop", 23, 0), call("round", 48, 0)
	for what, c := range map[string]struct {
		calls []unwind.Call
		mark  int
		want  Outcome
	}{
		"exact":                      {[]unwind.Call{call(odd, 9, 0), call(choose, 13, 0), loop, round}, 9, Right},
		"inlined calls unknown":      {[]unwind.Call{call("round", 0, unknown)}, 9, Right},
		"a gap that is noted":        {[]unwind.Call{call(odd, 9, 0), call("round", 0, unknown)}, 0, ShortOrGuessed},
		"a gap with another note":    {[]unwind.Call{call(odd, 9, 0), call("round", 0, unwind.Line)}, 0, Wrong},
		"inlined calls dropped":      {[]unwind.Call{call("round", 0, unwind.Line)}, 9, Wrong},
		"a false line with a note":   {[]unwind.Call{call(odd, 8, unwind.Line), call(choose, 13, 0), loop, round}, 9, Wrong},
		"a caller's false line":      {[]unwind.Call{call(odd, 9, 0), call(choose, 17, unwind.Line), loop, round}, 0, Wrong},
		"a function that is not run": {[]unwind.Call{call("round$pick", 0, unknown), call("round", 50, 0)}, 9, Wrong},
		"a false caller with a note": {[]unwind.Call{call(odd, 9, 0), call("round$pick", 0, unknown), call("round", 50, 0)}, 0, Wrong},
	} {
		stop := Stop{pc: 1, calls: c.calls, mark: c.mark, Walk: report.Stack{Frames: []*report.Frame{{PC: 1}}}}
		if stop.judge(); stop.Outcome != c.want {
			t.Errorf("%s: got %q (%v), want %q", what, stop.Outcome, stop.Misnamed, c.want)
		}
	}
}

func TestCheckTrace(t *testing.T) {
	const trace = "\tat a.B.wait(java.base@17.0.1/Native Method)\n\t- locked <0x1> (a a.B)\n\tat Main.main(Main.java:7)\n"
	wait := unwind.Call{Runtime: "some", Function: "a.B.wait"}
	main := func(line int) unwind.Call { return unwind.Call{Runtime: "some", Function: "Main.main", Line: line} }
	for what, calls := range map[string][]unwind.Call{"right": {wait, main(7)}, "another line": {wait, main(8)}, "short": {wait}} {
		if err := checkTrace(report.Stack{Frames: []*report.Frame{{Calls: calls}}}, trace); (err == nil) != (what == "right") {
			t.Errorf("%s: got %v", what, err)
		}
	}
}

// namer returns what spells a stop's true stack, leaving out libc.
func namer(t *testing.T, program string) func(*Stop) string {
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	return func(stop *Stop) string {
		var names []string
		for depth, pc := range slices.Backward(stop.Truth) {
			if depth > 0 {
				pc-- // a call that never returns may end its function
			}
			if at := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return uint64(pc)-s.Value < s.Size }); at >= 0 {
				names = append(names, symbols[at].Name)
			} else if pc&^0xfff == generatedPage {
				names = append(names, "G")
			}
		}
		return strings.Join(names, " ")
	}
}
