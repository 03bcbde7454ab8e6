package waits

import (
	"flag"
	"os/exec"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/livestack"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

var looks = flag.Int("looks", 100, "how often to look at each healthy program")

func TestHealthyC(t *testing.T) { checkHealthy(t, exec.Command(compile(t, "gcc", "busy.c"))) }

func TestHealthyPython(t *testing.T) {
	skip.Without(t, debianPython)
	checkHealthy(t, exec.Command(debianPython, "-B", harness.Program("busy.py")))
}

// checkHealthy requires that no look shows a deadlock, or a thread that waits for any but its partner.
func checkHealthy(t *testing.T, cmd *exec.Cmd) {
	t.Parallel()
	s, owners := stage(t, cmd), 0
	announced := map[int]announcement{}
	for _, thread := range s.threads {
		announced[thread.ID] = thread
	}
	for look := 0; look < *looks || owners == 0 && look < 20**looks; look++ {
		found := s.look(livestack.Options{Interrupt: look%5 == 4})
		if cycles := found.Deadlocks(); cycles != nil {
			t.Fatalf("look %d shows a deadlock of thread %d", look, cycles[0][0].ID)
		}
		for _, got := range found.Stacks {
			if want, isPaired := announced[got.ID]; isPaired && got.RuntimeName != "" && got.RuntimeName != want.Label {
				t.Errorf("look %d calls thread %d %q, want %q", look, got.ID, got.RuntimeName, want.Label)
			}
		}
		for got, owner := range found.Owners() {
			want, reason := announced[got.ID], got.Status.Reason
			// Any thread may hold the GIL, or for a moment one of the mutexes within it.
			isGIL := reason == "GIL" || reason == "mutex" && want.Mutexes != nil && !slices.Contains(want.Mutexes, uint64(got.Status.Objects[0]))
			if owners++; owner == got || !isGIL && owner.ID != want.WaitsFor {
				t.Errorf("look %d has thread %d wait on a %s for %d, but its partner is %d", look, got.ID, reason, owner.ID, want.WaitsFor)
			}
		}
	}
	if t.Logf("%d owners were named", owners); owners == 0 {
		t.Error("no look has named an owner")
	}
}

// look reads the process as jitbt pid does, but does not spend most of its time on the names of frames.
func (s *scene) look(options livestack.Options) *report.Report {
	process, err := live.Open(s.cmd.Process.Pid)
	s.must(err)
	defer process.Close()
	found, reader := new(report.Report), livestack.Watch(process, options)
	e := engine.Open(process, engine.Options{})
	defer e.Close()
	s.must(reader.Read(e, found))
	return found
}
