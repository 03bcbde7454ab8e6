package harness

import (
	"regexp"
	"slices"
	"strings"
)

func init() {
	Commands["chain"] = (*Script).chain
	Commands["stepthrough"] = (*Script).stepThrough
}

func (s *Script) CompleteStack() []Frame {
	stack := ParseJSON(s, s.GDB.Run("jitbt bt --json"))[0]
	if !stack.Complete {
		s.Fatalf("cut short: %s\n%s%s", stack.Stop, ListFrames(stack.Frames), s.GDB.Run("x/4i $pc"))
	}
	return slices.DeleteFunc(stack.Frames, func(f Frame) bool { return f.Inlined })
}

func (s *Script) chain(want []string) { s.CheckChain(s.CompleteStack(), want) }

func (s *Script) CheckChain(frames []Frame, want []string) {
	// The test programs use no such names.
	const libraryFrames = `((\?\?|_\S+|\S*(libc|clone|kill|vfork|thread|init|raise|abort|clock_gettime)\S*|start) )+`
	var pattern, got strings.Builder
	for _, name := range want {
		if name == "..." {
			pattern.WriteString(libraryFrames)
		} else {
			pattern.WriteString(regexp.QuoteMeta(name) + " ")
		}
	}
	for _, f := range frames {
		got.WriteString(strings.Replace(f.String(), signalFrame, "signal", 1) + " ")
	}
	if !regexp.MustCompile("^" + pattern.String() + "$").MatchString(got.String()) {
		s.Fatalf("want %v, got:\n%s", want, ListFrames(frames))
	}
}

// ReturnAddresses lists the pcs of the machine frames after the first.
func ReturnAddresses(frames []Frame) (pcs []Address) {
	for _, f := range FoldNativeInlines(frames)[1:] {
		pcs = append(pcs, f.PC)
	}
	return pcs
}

func (s *Script) stepThrough([]string) {
	want := ReturnAddresses(s.CompleteStack())
	for depth := len(want); len(want) >= depth; {
		mnemonic := s.GDB.Expect("x/i $pc", `:\t(?:bnd |repz |addr32 |notrack )?(\w+)`)[1]
		s.GDB.Run("stepi")
		switch mnemonic {
		case "call":
			want = slices.Insert(want, 0, ParseAddress(s.GDB.Expect("p/x *(long *)$sp", `= (\w+)`)[1]))
		case "ret":
			want = want[1:]
		}
		if got := ReturnAddresses(s.CompleteStack()); !slices.Equal(got, want) {
			s.Fatalf("at %sreturn addresses are %v, want %v", s.GDB.Run("x/i $pc"), got, want)
		}
	}
}
