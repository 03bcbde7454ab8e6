package dotnet

import (
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// TestVersionsHijack follows a thread that the collector stops: through the signal's handler, the rest of
// the method whose return that has hijacked, and the runtime's routine to which it returns.
func TestVersionsHijack(t *testing.T) {
	onEachVersion(t, func(a *app) {
		g := a.gdb("--args", a.launcher, "Tour.dll", "collect")
		innermost := func() string { return g.Backtrace("bt").Frames[0].Function }
		check := func(top string) []harness.Frame {
			frames := g.WholeStack()
			harness.CheckShape(a, frames, top+"\nCollector.Spin [jit]\nCollector.Run [jit]\nTour.Play [jit]\nTour.Main [jit]\n...")
			return frames
		}
		g.Run("handle SIG34 stop print pass", "run")
		var slot string
		for tries := 0; ; tries++ {
			if tries == 500 {
				a.Fatal("no return was hijacked")
			}
			if g.ThreadID() == g.PID() && innermost() == "Collector.Slow" && strings.Contains(g.Run("x/4i $pc"), "div") {
				// The handler runs while no other thread does.
				g.Run("set scheduler-locking on", "frame 1", "set $slot = (long *)$sp - 1", "frame 0")
				slot = g.Run("output/x *$slot")
				// gdb cannot write a breakpoint into the JIT's code.
				g.Run("x/2i $pc", "thbreak *$_", "handle SIG34 nostop noprint")
				g.Expect("continue", "breakpoint")
				if g.Run("output/x *$slot") != slot {
					break
				}
				g.Run("set scheduler-locking off", "handle SIG34 stop")
			}
			g.Run("continue")
		}
		if frames := check("Collector.Slow [jit]"); frames[1].PC.String() != slot {
			a.Fatalf("the caller is at %v, but the return address was %s", frames[1].PC, slot)
		}
		g.Run("tbreak *(*$slot)", "continue")
		for isInRoutine := true; isInRoutine; g.Run("stepi") {
			isInRoutine = !strings.Contains(g.Run("x/i $pc"), "call")
			check("<<hijacked return>>")
		}
		if frames := check("...\n<<hijacked return>>"); !slices.ContainsFunc(frames, func(f harness.Frame) bool { return f.PC.String() == slot }) {
			a.Fatalf("the return address %s is not in\n%s", slot, harness.ListFrames(frames))
		}
	})
}
