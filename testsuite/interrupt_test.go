package testsuite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Ctrl-C lands at a different point of the unwinder each time. Whatever was
// half read then must not show in the next backtrace.
func TestGDBInterruptedBacktrace(t *testing.T) {
	t.Parallel()
	requirePlugin(t)
	require(t, "js102")
	// This backtrace overfills a pipe, so gdb cannot finish it before the signal.
	g := startSession(t, t.Cleanup, launch{dir: t.TempDir(),
		args: []string{"--args", "js102", "--baseline-eager", "--no-ion", filepath.Join(programsDir, "deep.js")}})
	g.runToPrint()
	checkShape(t, g.wholeStack(), "...\nbottom [baseline] deep.js:3\nthrough C++\ndown [baseline] deep.js:6\n"+
		"down [baseline] deep.js:7 x1999\nthrough C++\ndown [baseline] deep.js:7\nthrough C++\n<top> [baseline] deep.js:9\n<<Entry>>\n...\n")
	// gdb reports a Ctrl-C within any pretty-printer, its own too, as a Python error and goes on.
	g.run("set print frame-arguments none")
	whole := g.run("bt")

	for _, level := range []int{20, 150, 400, 900} {
		g.run("maint flush register-cache")
		g.begin("bt")
		g.readUntil(fmt.Sprintf("#%d ", level))
		if err := g.process.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if rest := g.readUntil(prompt); !strings.Contains(rest, "Quit") || strings.Contains(rest, "<top>") {
			t.Fatalf("Ctrl-C after frame %d did not end bt:\n%s", level, abridge(rest))
		}
		if again := g.run("bt"); again != whole {
			diff := cmp.Diff(strings.Split(whole, "\n"), strings.Split(again, "\n"))
			t.Fatalf("after Ctrl-C at frame %d, bt differs (-before +after):\n%s", level, abridge(diff))
		}
	}
}
