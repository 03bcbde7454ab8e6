package sampler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
)

// mostSaved is how many stops of each outcome keep their snapshots, in one run.
const mostSaved = 10

var engineOptions = engine.Options{Values: true}

// keepFailures drops the snapshots of a round's right stops, and completes the others.
// The sampler's engine reads little at a stop, since it remembers much. A replay's knows
// nothing, so one like it is shown the stop now, while the process can give what it asks for.
func (r *round) keepFailures() {
	for _, stop := range r.taken {
		trial := *stop
		if trial.judge(); trial.Outcome == Right || r.kept[trial.Outcome] == mostSaved {
			stop.snapshot = nil
			continue
		}
		r.kept[trial.Outcome]++
		trial.walkSnapshot()
	}
}

func (s *Stop) walkSnapshot() {
	e := engine.Open(s.snapshot, engineOptions)
	defer e.Close()
	s.walk(e)
}

// A savedStop is a Stop's snapshot and what is known of its true stack, in a form that gob can write.
type savedStop struct {
	Snapshot *Snapshot
	// Account is what was said of the stop when it was made.
	Account        string
	Links          []savedLink
	Runs           []savedRun
	Python         *pyTruth
	HandMade       map[target.Addr]bool
	Trail          []target.Addr
	Before, After  []byte
	Java           bool
	Spelled, Trace string
}

type savedLink struct {
	PC, Slot                         target.Addr
	Lifted, Optional, Diverted, Open bool
}

type savedRun struct {
	Caller   target.Addr
	Readings [][]target.Addr
}

// Save writes each failure that has a snapshot to a file in dir, or in a new temporary folder
// if dir is empty. Such a stop's String then ends with the command that replays it.
func (s Score) Save(dir string) (err error) {
	for i, stop := range s.Failures() {
		if stop.snapshot == nil {
			continue
		}
		if dir == "" {
			if dir, err = os.MkdirTemp("", "jitbt-stops"); err != nil {
				return err
			}
		}
		path := filepath.Join(dir, fmt.Sprint("stop-", i))
		if err := WriteFile(path, stop.saved()); err != nil {
			return err
		}
		stop.File = path
	}
	return nil
}

func (s *Stop) saved() *savedStop {
	saved := &savedStop{
		Snapshot: s.snapshot, Account: s.String(), HandMade: s.handMade, Trail: s.trail,
		Before: s.before, After: s.after, Java: s.java, Spelled: s.spelled, Trace: s.trace, Python: s.python,
	}
	for _, l := range s.links {
		saved.Links = append(saved.Links, savedLink{l.pc, l.slot, l.lifted, l.optional, l.diverted, slices.ContainsFunc(s.open, l.is)})
	}
	for _, r := range s.runs {
		saved.Runs = append(saved.Runs, savedRun{r.caller, r.allReadings()})
	}
	return saved
}

// Replay walks and judges a saved stop again, without its process. account is what was said of it at first.
func Replay(path string) (stop *Stop, account string, err error) {
	var saved savedStop
	if err := ReadFile(path, &saved); err != nil {
		return nil, "", err
	}
	regs := saved.Snapshot.Regs
	stop = &Stop{
		snapshot: saved.Snapshot, pc: regs[target.AMD64.PC], sp: regs[target.AMD64.SP], handMade: saved.HandMade, trail: saved.Trail,
		before: saved.Before, after: saved.After, java: saved.Java, spelled: saved.Spelled, trace: saved.Trace, python: saved.Python,
	}
	for i, l := range saved.Links {
		stop.links = append(stop.links, link{pc: l.PC, slot: l.Slot, serial: i, lifted: l.Lifted, optional: l.Optional, diverted: l.Diverted})
		if l.Open {
			stop.open = append(stop.open, stop.links[i])
		}
	}
	for _, r := range saved.Runs {
		stop.runs = append(stop.runs, run{caller: r.Caller, readings: r.Readings})
	}
	stop.walkSnapshot()
	stop.judge()
	return stop, saved.Account, nil
}
