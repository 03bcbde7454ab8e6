package waits

import (
	"errors"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// A holed is a core that lacks one page, and notes those that are read.
type holed struct {
	*core.Process
	hole target.Addr
	read map[target.Addr]bool
}

func (h *holed) ReadAt(data []byte, at target.Addr) error {
	for page := at &^ (target.PageSize - 1); page < at+target.Addr(len(data)); page += target.PageSize {
		if h.read[page] = true; page == h.hole {
			return errors.New("a hole")
		}
	}
	return h.Process.ReadAt(data, at)
}

func TestFailedReads(t *testing.T) {
	skip.Without(t, debianPython)
	t.Run("C", func(t *testing.T) { stage(t, locks(t)).checkHoles() })
	t.Run("Python", func(t *testing.T) {
		stage(t, exec.Command(debianPython, "-B", harness.Program("threads.py"))).checkHoles()
	})
	t.Run("GIL", func(t *testing.T) { gilScene(t, "1000", "main", debianPython).checkHoles() })
}

// checkHoles takes each page away in turn. That may cost a name or an owner, but must not change one.
func (s *scene) checkHoles() {
	dump, err := core.Open(s.dump(), core.Options{})
	s.must(err)
	defer dump.Close()
	process := &holed{Process: dump, hole: 1, read: map[target.Addr]bool{}}
	e := engine.Open(process, engine.Options{})
	defer e.Close()
	// look returns how many owners are missing.
	look := func() (missing int) {
		e.Invalidate()
		found, byID := new(report.Report), map[int]*report.Stack{}
		for _, thread := range dump.Threads() {
			found.Stacks = append(found.Stacks, e.Capture(thread, report.Selection{Limit: 1}))
		}
		for i := range found.Stacks {
			byID[found.Stacks[i].ID] = &found.Stacks[i]
		}
		owners, deadlocked := found.Owners(), slices.Concat(found.Deadlocks()...)
		for _, want := range s.threads {
			got := byID[want.ID]
			if owners[got] != nil && owners[got].ID != want.WaitsFor || got.Status != nil && got.Status.Reason != want.Reason ||
				got.RuntimeName != "" && got.RuntimeName != want.Label || slices.Contains(deadlocked, got) && !want.Deadlocked {
				s.Errorf("without page %v, thread %q has the status %+v, want %+v", process.hole, got.RuntimeName, got.Status, want)
			}
			if owners[got] == nil && want.WaitsFor != 0 {
				missing++
			}
		}
		return missing
	}
	if missing := look(); missing != 0 {
		s.Fatalf("%d owners are missing from the whole core", missing)
	}
	missing := 0
	for _, process.hole = range slices.Sorted(maps.Keys(process.read)) {
		missing += look()
	}
	if missing == 0 {
		s.Error("no hole has cost an owner")
	}
}
