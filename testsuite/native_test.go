package testsuite

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The scripts in testdata/native have two commands of their own:
//
//	chain NAME...
//		Check that the stack is complete and has just these frames. "..." stands
//		for one or more frames of the C library, and "signal" for a trampoline.
//	stepthrough
//		Step to the end of the current function, one instruction at a time. At each,
//		the stack must be the return addresses of the calls that were seen to run.
func TestGDBNative(t *testing.T) { runScripts(t, "native") }

func init() {
	commands["chain"] = (*script).chain
	commands["stepthrough"] = (*script).stepThrough
}

func (s *script) completeStack() []frame {
	stack := parseJSON(s, s.gdb.run("jitbt bt --json"))[0]
	if !stack.Complete {
		s.Fatalf("cut short: %s\n%s%s", stack.Stop, listFrames(stack.Frames), s.gdb.run("x/4i $pc"))
	}
	return slices.DeleteFunc(stack.Frames, func(f frame) bool { return f.Inlined })
}

func (s *script) chain(want []string) { s.checkChain(s.completeStack(), want) }

func (s *script) checkChain(frames []frame, want []string) {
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
		s.Fatalf("want %v, got:\n%s", want, listFrames(frames))
	}
}

// returnAddresses lists the pcs of the machine frames after the first.
func returnAddresses(frames []frame) (pcs []address) {
	for _, f := range foldNativeInlines(frames)[1:] {
		pcs = append(pcs, f.PC)
	}
	return pcs
}

func (s *script) stepThrough([]string) {
	want := returnAddresses(s.completeStack())
	for depth := len(want); len(want) >= depth; {
		mnemonic := s.gdb.expect("x/i $pc", `:\t(?:bnd |repz |addr32 |notrack )?(\w+)`)[1]
		s.gdb.run("stepi")
		switch mnemonic {
		case "call":
			want = slices.Insert(want, 0, parseAddress(s.gdb.expect("p/x *(long *)$sp", `= (\w+)`)[1]))
		case "ret":
			want = want[1:]
		}
		if got := returnAddresses(s.completeStack()); !slices.Equal(got, want) {
			s.Fatalf("at %sreturn addresses are %v, want %v", s.gdb.run("x/i $pc"), got, want)
		}
	}
}
