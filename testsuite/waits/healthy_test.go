package waits

import (
	"flag"
	"os/exec"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

var looks = flag.Int("looks", 30, "how often to look at each healthy program")

func TestHealthyC(t *testing.T) { checkHealthy(t, exec.Command(compile(t, "gcc", "busy.c"))) }

func TestHealthyPython(t *testing.T) {
	skip.Without(t, debianPython)
	checkHealthy(t, exec.Command(debianPython, "-B", harness.Program("busy.py")))
}

// checkHealthy requires that no look shows a deadlock, or a thread that waits for any but its partner.
func checkHealthy(t *testing.T, cmd *exec.Cmd) {
	s, owners := stage(t, cmd), 0
	announced := map[int]announcement{}
	for _, thread := range s.threads {
		announced[thread.ID] = thread
	}
	for look := 0; look < *looks || owners == 0 && look < 20**looks; look++ {
		report, err := backtrace.ReadProcess(cmd.Process.Pid, backtrace.Options{Interrupt: look%5 == 4})
		s.must(err)
		if cycles := report.Deadlocks(); cycles != nil {
			t.Fatalf("look %d shows the deadlocks %+v", look, cycles)
		}
		for _, got := range report.Threads() {
			want, isPaired := announced[got.ID]
			if isPaired && got.Label != "" && got.Label != want.Label {
				t.Errorf("look %d calls thread %d %q, want %q", look, got.ID, got.Label, want.Label)
			}
			// Any thread may hold the GIL, or for a moment one of the mutexes within it.
			isGIL := got.Reason == "GIL" || got.Reason == "mutex" && want.Mutexes != nil && !slices.Contains(want.Mutexes, got.Objects[0])
			switch {
			case got.WaitsFor == 0:
			case got.WaitsFor == got.ID, !isGIL && got.WaitsFor != want.WaitsFor:
				t.Errorf("look %d has thread %d wait on a %s for %d, but its partner is %d", look, got.ID, got.Reason, got.WaitsFor, want.WaitsFor)
			default:
				owners++
			}
		}
	}
	if t.Logf("%d owners were named", owners); owners == 0 {
		t.Error("no look has named an owner")
	}
}
