package livestack

import (
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/internal/unwind"
)

// An owner counts if the waiter has stood still while it was read. But each waiter is read at a moment
// of its own, and a busy program can seem to have a cycle that way. So a cycle counts only once all its
// threads have stood still together, when none of them can have let go of a lock.

const (
	// A cycle is given up after so many readings that differ, or after cyclePatience without any.
	maxRefutations = 3
	cyclePatience  = time.Second
	// quietLooks are tried before the threads are stopped.
	quietLooks = 2
)

// withoutOwner keeps what a thread waits on.
func withoutOwner(status *unwind.Status) *unwind.Status {
	if status == nil {
		return nil
	}
	rest := *status
	rest.Owner, rest.WaitsFor, rest.Note = unwind.Owner{}, 0, ""
	return &rest
}

func hasOwner(status *unwind.Status) bool {
	return status != nil && (status.Owner != unwind.Owner{} || status.WaitsFor != 0 || status.Note != "")
}

func sameWait(a, b *unwind.Status) bool {
	return a != nil && b != nil && a.Reason == b.Reason && slices.Equal(a.Objects, b.Objects) &&
		a.Owner == b.Owner && a.WaitsFor == b.WaitsFor && a.Forever == b.Forever && a.Note == b.Note
}

// readOwnersAgain is for an owner that was caught between two sleeps, as a thread that waits for
// Python's GIL is every 5 ms. It may be the missing link of a cycle.
func (r *Reader) readOwnersAgain() error {
	var found report.Report
	r.addStacks(&found)
	owners, earlier := map[*thread]bool{}, map[*thread]*report.Stack{}
	for waiter, owner := range found.Owners() {
		if waiter.Status.Forever && !hasOwner(owner.Status) {
			owners[r.byID[owner.ID]] = true
		}
	}
	for t := range owners {
		if t.moment == 0 && t.Look() && t.InCall() && t.CanStop() && t.hasMoved() {
			earlier[t], *t = t.stack, thread{Watch: t.Watch}
		}
	}
	err := r.readPending()
	for t, stack := range earlier {
		if t.stack == nil || stack.Stop == "" && t.stack.Stop != "" {
			t.stack = stack
		} else {
			r.engine.Discard(*stack)
		}
	}
	return err
}

// hasMoved reports whether a sleeping thread is not where its stack has it, or has woken while its wait was read.
func (t *thread) hasMoved() bool {
	regs := t.Sleeper().Regs
	pc, _ := regs.Get(target.Host.PC)
	return t.woke || len(t.stack.Frames) == 0 || t.stack.Frames[0].PC != pc
}

// settleWaits takes the owners out of each cycle that cannot be proven, and names those of a single thread.
func (r *Reader) settleWaits(found *report.Report) error {
	if r.options.Thread != 0 {
		r.engine.NameOwners(found, r.process.Identities)
	}
	for _, cycle := range found.Deadlocks() {
		proven, err := r.prove(cycle)
		if err != nil {
			return err
		}
		for _, stack := range cycle {
			if !proven {
				stack.Status = withoutOwner(stack.Status)
			}
		}
	}
	return nil
}

// prove reports whether the threads of a cycle are all in it at one moment.
func (r *Reader) prove(cycle []*report.Stack) (bool, error) {
	momentOf := func(stack *report.Stack) int {
		if stack.IsGreen() {
			return r.greenMoment
		}
		return r.byID[stack.ID].moment
	}
	if moment := momentOf(cycle[0]); moment != 0 && !slices.ContainsFunc(cycle, func(s *report.Stack) bool { return momentOf(s) != moment }) {
		return true, nil
	}
	if slices.ContainsFunc(cycle, (*report.Stack).IsGreen) {
		return false, nil
	}
	refutations := 0
	for looks, start := 0, time.Now(); refutations < maxRefutations && time.Since(start) < cyclePatience; looks++ {
		ids, asleep := make([]int, len(cycle)), true
		for i, stack := range cycle {
			t := r.byID[stack.ID]
			if !t.Look() {
				return false, nil
			}
			ids[i], asleep = t.ID, asleep && t.InCall()
		}
		if asleep && looks < quietLooks {
			if r.sleepsIn(cycle) {
				return true, nil
			}
			continue
		}
		if looks >= quietLooks && !slices.ContainsFunc(ids, func(id int) bool { return !r.byID[id].CanStop() }) {
			proven := false
			err := r.during(ids, func(stopped []target.Thread) {
				if len(stopped) == len(cycle) {
					proven, refutations = r.waitAsBefore(cycle, stopped), refutations+1
				}
			})
			if proven || err != nil {
				return proven, err
			}
		}
		live.Nap(10 * pollInterval)
	}
	return false, nil
}

// sleepsIn reads a cycle again and wakes nobody. The last look has found all its threads in a call.
func (r *Reader) sleepsIn(cycle []*report.Stack) bool {
	states := make([]target.Thread, len(cycle))
	for i, stack := range cycle {
		states[i] = r.byID[stack.ID].Sleeper()
	}
	return r.waitAsBefore(cycle, states) && !slices.ContainsFunc(cycle, func(s *report.Stack) bool { return !r.byID[s.ID].StillAsleep() })
}

// waitAsBefore takes the states in the order of the cycle.
func (r *Reader) waitAsBefore(cycle []*report.Stack, states []target.Thread) bool {
	r.engine.Invalidate()
	r.engine.Space.KeepMappings()
	for i, state := range states {
		reading := r.engine.Capture(state, report.Selection{Limit: 1})
		if r.engine.Discard(reading); reading.Self != cycle[i].Self || !sameWait(reading.Status, cycle[i].Status) {
			return false
		}
	}
	return true
}
