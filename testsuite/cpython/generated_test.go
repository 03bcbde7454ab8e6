package cpython

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestVersionsJIT(t *testing.T) {
	runOnVersions(t, "jit", func(b *build) bool { return b.minor >= 13 && !b.freeThreaded })
}

func TestVersionsPerfTrampolines(t *testing.T) {
	runOnVersions(t, "perf", func(b *build) bool { return b.minor >= 12 && b.String() != "3.13t" })
}

func TestVersionsNumba(t *testing.T) {
	python := filepath.Join(os.Getenv("JITBT_TOOLS"), "numba-0.68/bin/python")
	skip.Without(t, python)
	harness.Run(t, "numba", "PYTHON="+python)
}

// The command for generated code:
//
//	stepgenerated
//		Find where native code has called the innermost generated code on the stack, and run to that call
//		again. Then step until it returns, and into native functions for one instruction. At each step the
//		stack must be the calls that were seen to run, the native caller must have the registers that it had,
//		and a Python call with an argument "at" must be at that line, or at the next. Only the innermost may
//		have no line. stdout has each innermost frame and line that were seen.
func init() { harness.Commands["stepgenerated"] = stepGenerated }

const sharedStub = "_PyJIT_Entry"

func isGenerated(f harness.Frame) bool { return f.Internal || f.Function == sharedStub }

// machineFrames has one entry for each frame, without the Python calls that stand at it.
func machineFrames(frames []harness.Frame) []harness.Frame {
	return harness.FoldNativeInlines(harness.Without(frames, harness.Frame.Script))
}

func wholeStack(s *harness.Script) []harness.Frame {
	stack := harness.ParseJSON(s, s.GDB.Run("jitbt bt --json"))[0]
	if !stack.Complete {
		s.Fatalf("cut short: %s\n%s%s", stack.Stop, harness.ListFrames(stack.Frames), s.GDB.Run("x/4i $pc"))
	}
	return stack.Frames
}

// runToCall continues to the instruction from which the innermost generated code was called.
func runToCall(s *harness.Script) {
	const longestCall = 7
	frames := machineFrames(wholeStack(s))
	first := slices.IndexFunc(frames, isGenerated)
	if first < 0 {
		s.Fatalf("no generated code in:\n%s", harness.ListFrames(frames))
	}
	ret := frames[first+slices.IndexFunc(frames[first:], func(f harness.Frame) bool { return !isGenerated(f) })].PC
	// The first byte of a call may be a prefix, so the longest reading is the true one.
	for size := longestCall; size > 0; size-- {
		listing := s.GDB.Run(fmt.Sprintf("x/2i %v-%d", ret, size))
		if m := callListing.FindStringSubmatch(listing); m != nil && harness.ParseAddress(m[1]) == ret {
			s.GDB.Run("delete", fmt.Sprintf("tbreak *%v-%d", ret, size))
			s.GDB.Expect("continue", "Temporary breakpoint")
			return
		}
	}
	s.Fatalf("%v follows no call", ret)
}

var callListing = regexp.MustCompile(`:\tcall .*\n +(0x\w+)`)

func stepGenerated(s *harness.Script, _ []string) {
	const showRegisters = "info registers rsp rbp rbx r12 r13 r14 r15"
	g, seen := s.GDB, map[string]bool{}
	runToCall(s)
	want, registers := harness.ReturnAddresses(machineFrames(wholeStack(s))), g.Run(showRegisters)
	for base, inNative := len(want), false; ; {
		next := g.Expect("x/2i $pc", `:\t(?:addr32 |notrack )?(\w+).*\n +(0x\w+)`)
		switch {
		case inNative:
			g.Run("finish")
			want = want[1:]
		case next[1] == "call":
			g.Run("stepi")
			want = slices.Insert(want, 0, harness.ParseAddress(next[2]))
		case next[1] == "ret":
			g.Run("stepi")
			want = want[1:]
		default:
			g.Run("stepi")
		}
		if len(want) == base {
			break
		}
		calls := wholeStack(s)
		frames := machineFrames(calls)
		if got := harness.ReturnAddresses(frames); !slices.Equal(got, want) {
			s.Fatalf("at %sreturn addresses are %v, want %v", g.Run("x/i $pc"), got, want)
		}
		g.Run(fmt.Sprint("frame ", len(want)-base))
		if diff := cmp.Diff(registers, g.Run(showRegisters)); diff != "" {
			s.Fatalf("the native caller's registers at %v differ (-true +unwound):\n%s", frames[0].PC, diff)
		}
		g.Run("frame 0")
		// The first callee may be native code that jumps on to the generated code.
		inNative = !isGenerated(frames[0]) && len(want) > base+1
		if state := fmt.Sprint(frames[0], " in ", checkLines(s, harness.ScriptFrames(calls))); !seen[state] {
			seen[state] = true
			fmt.Fprintln(s.Stdout(), state)
		}
	}
}

var atArgument = regexp.MustCompile(`^at=(\d+)`)

// checkLines describes the calls, innermost first.
func checkLines(s *harness.Script, calls []harness.Frame) string {
	var places []string
	for i, call := range calls {
		places = append(places, fmt.Sprintf("%s:%d", call.Function, call.Line))
		if i == 0 && call.Line == 0 || call.Line != 0 && !strings.HasPrefix(string(call.Args), "at=") {
			continue
		}
		at := -1
		if m := atArgument.FindStringSubmatch(string(call.Args)); m != nil {
			at, _ = strconv.Atoi(m[1])
		}
		if call.Line == 0 || call.Line != at && call.Line != at+1 {
			s.Fatalf("at %s%v has the arguments (%s)", s.GDB.Run("x/i $pc"), call, call.Args)
		}
	}
	return strings.Join(places, " ")
}
