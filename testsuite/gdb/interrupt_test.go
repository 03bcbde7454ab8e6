package gdb

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// Ctrl-C lands at a different point of the unwinder each time. Whatever was
// half read then must not show in the next backtrace.
func TestGDBInterruptedBacktrace(t *testing.T) {
	t.Parallel()
	harness.RequirePlugin(t)
	skip.Without(t, "js102")
	// This backtrace overfills a pipe, so gdb cannot finish it before the signal.
	g := harness.StartSession(t, t.Cleanup, harness.Launch{Dir: t.TempDir(),
		Args: []string{"--args", "js102", "--baseline-eager", "--no-ion", filepath.Join(harness.Root, "testsuite/spidermonkey/programs/deep.js")}})
	g.RunToPrint()
	harness.CheckShape(t, g.WholeStack(), "...\nbottom [baseline] deep.js:3\nthrough C++\ndown [baseline] deep.js:6\n"+
		"down [baseline] deep.js:7 x1999\nthrough C++\ndown [baseline] deep.js:7\nthrough C++\n<top> [baseline] deep.js:9\n<<Entry>>\n...\n")
	// gdb reports a Ctrl-C within any pretty-printer, its own too, as a Python error and goes on.
	g.Run("set print frame-arguments none")
	whole := g.Run("bt")

	for _, level := range []int{20, 150, 400, 900} {
		g.Run("maint flush register-cache")
		g.Begin("bt")
		g.ReadUntil(fmt.Sprintf("#%d ", level))
		if err := g.Process.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if rest := g.ReadUntil(harness.Prompt); !strings.Contains(rest, "Quit") || strings.Contains(rest, "<top>") {
			t.Fatalf("Ctrl-C after frame %d did not end bt:\n%s", level, harness.Abridge(rest))
		}
		if again := g.Run("bt"); again != whole {
			diff := cmp.Diff(strings.Split(whole, "\n"), strings.Split(again, "\n"))
			t.Fatalf("after Ctrl-C at frame %d, bt differs (-before +after):\n%s", level, harness.Abridge(diff))
		}
	}
}
