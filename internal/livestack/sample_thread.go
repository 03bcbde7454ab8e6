package livestack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	// Once a thread is known, a sample waits for it to run for some ticks of the scheduler,
	// since its counters move no sooner. One that lacks a CPU is waited for for samplePatience.
	maxDelay       = 12 * time.Millisecond
	samplePatience = 250 * time.Millisecond
	slowestPoll    = 2 * time.Millisecond
	// Where CPUs are scarce, a thread that has just woken waits for one, and would seem to run. So it
	// must go on for briefRun to count, and a snapshot is taken at a random time up to longestLead later.
	briefRun, longestLead = 200 * time.Microsecond, 2 * time.Millisecond
)

const (
	sleptFirst = "the thread went to sleep before it could be read"
	unsteady   = "other threads kept changing the thread's frames"
)

// readAll adds a sample for each thread, with a stack or with the reason why there is none.
func (s *Sampler) readAll(ctx context.Context, pending []*sampled) error {
	start := time.Now()
	for poll, first := pollInterval, true; ctx.Err() == nil && !s.process.SeriesMustEnd(); poll, first = min(2*poll, slowestPoll), false {
		var err error
		pending = slices.DeleteFunc(pending, func(t *sampled) (done bool) {
			if err == nil && !s.process.SeriesMustEnd() {
				done, err = s.try(t, first, time.Since(start) > samplePatience)
			}
			return done
		})
		if err != nil || len(pending) == 0 {
			return err
		}
		live.Doze(poll)
	}
	return nil
}

// try reads a thread in the gentlest way that it allows just now, and reports whether its sample is settled.
func (s *Sampler) try(t *sampled, first, last bool) (bool, error) {
	if alive := t.Look(); !alive || !t.Running() {
		// Threads that take turns, as under a GIL, are read in their next one.
		again := alive && !last && t.FragileCall() == "" && s.census.UsedSince(t.ID) >= briefRun
		if !again {
			s.missed(t)
		}
		return !again, nil
	}
	// A thread that sleeps now and then is seldom fit for a stop, and only late in its longer runs.
	slept := t.Sleeps() != t.sleeps
	if first {
		t.ranBefore = t.Ran()
	}
	t.sleeps = t.Sleeps()
	mayStop := s.options.Interrupt || !t.harmed && t.CanStop()
	if first && !s.options.Interrupt && (slept || !mayStop) && !s.engine.HasInterpreter() && s.readSnapshot(t) {
		return true, nil
	}
	if !mayStop && !t.harmed {
		t.ExpectStop()
	} else if mayStop && (s.options.Interrupt || t.AwaitStop(slowestPoll)) {
		if done, err := s.readStopped(t); done || err != nil {
			return done, err
		}
	}
	if last && s.census.UsedSince(t.ID) < briefRun {
		return true, nil // it has had no CPU
	}
	if !last && (t.Ran() < busyAfter || t.Ran()-t.ranBefore < maxDelay) {
		return false, nil
	}
	if !s.readBusy(t) {
		s.samples.AddUnread(t.tally, whyNotStopped(t))
	}
	return true, nil
}

// missed counts a thread that has gone to sleep or ended, unless it had only woken for a moment.
func (s *Sampler) missed(t *sampled) {
	if s.census.UsedSince(t.ID) < briefRun {
		return
	}
	if t.FragileCall() != "" {
		s.samples.AddUnread(t.tally, whyNotStopped(t))
	} else {
		s.samples.AddUnread(t.tally, sleptFirst)
	}
}

func whyNotStopped(t *sampled) string {
	if call := t.FragileCall(); call != "" {
		return fmt.Sprintf("a stop could cut the thread's %s short; --interrupt stops it", call)
	}
	return "the thread may be in a system call that a stop would cut short; --interrupt stops it"
}

// readStopped reports whether the thread did stop, and had not gone to sleep before.
func (s *Sampler) readStopped(t *sampled) (done bool, err error) {
	var stack report.Stack
	var steady bool
	s.modules.renewIfOld()
	err = s.process.During(live.Pause{Threads: []int{t.ID}, Gentle: !s.options.Interrupt}, func(stopped []target.Thread) error {
		if done = len(stopped) > 0 && !t.InCall(); !done {
			return nil
		}
		t.DiscountStop()
		defer func(start time.Time) { s.paused += time.Since(start) }(time.Now())
		return engine.Guard(func() error {
			stack, _, steady = s.read(t, stopped[0])
			return nil
		})
	})
	switch s.noteHarm(t); {
	case err != nil || !done:
	case !steady:
		s.samples.AddUnread(t.tally, unsteady)
	default:
		s.samples.Add(t.tally, stack, s.engine.Keep)
	}
	return done, err
}

// readSnapshot samples a thread with no stop. It is for a process whose calls are all on its stacks.
func (s *Sampler) readSnapshot(t *sampled) bool {
	stack, ok := s.snapshot(t, func() (target.Thread, bool) { return t.SnapshotAfter(briefRun + rand.N(longestLead-briefRun)) })
	if ok {
		s.samples.Add(t.tally, stack, s.engine.Keep)
	}
	return ok
}

// readBusy samples a thread that stays in the kernel. An interpreter's lists are
// read later than a snapshot was taken, so two of those must agree.
func (s *Sampler) readBusy(t *sampled) bool {
	earlier, ok := s.snapshot(t, t.Snapshot)
	if !ok {
		return false
	}
	stack, ok := s.snapshot(t, t.Snapshot)
	if ok = ok && sameStack(earlier, stack); ok {
		s.samples.Add(t.tally, stack, s.engine.Keep)
	}
	return ok
}

// snapshot fails where what the thread has done since could change the reading: for
// a stack that is deeper than the copy, and where libraries come and go.
func (s *Sampler) snapshot(t *sampled, take func() (target.Thread, bool)) (report.Stack, bool) {
	defer s.process.DropStackCopies()
	if s.modules.renewIfOld(); s.modules.unloads {
		return report.Stack{}, false
	}
	modules := s.engine.Space.Version()
	state, ok := take()
	if !ok {
		return report.Stack{}, false
	}
	stack, outermost, steady := s.read(t, state)
	return stack, steady && s.process.IsCopied(outermost) && s.engine.Space.Version() == modules
}

// read walks a thread. If other threads write to the memory that the walk rests on, two readings must agree.
func (s *Sampler) read(t *sampled, state target.Thread) (stack report.Stack, outermost target.Addr, steady bool) {
	var earlier []report.Stack
	for len(earlier) < readingsBeforeContest && !steady {
		s.engine.Invalidate()
		s.engine.Space.KeepMappings()
		walk := func() { stack, outermost = s.engine.Sample(state) }
		if steady = s.engine.Space.Mem.Steady(s.process, s.process.IsCopied, walk); len(earlier) == 0 && s.modules.renewFor(stack) {
			steady = s.engine.Space.Mem.Steady(s.process, s.process.IsCopied, walk)
		}
		steady = steady || isNative(stack) || slices.ContainsFunc(earlier, func(other report.Stack) bool { return sameStack(other, stack) })
		earlier = append(earlier, stack)
	}
	if !t.named {
		t.named, t.tally.Name, t.tally.RuntimeName = true, state.Name, s.engine.RuntimeName(state)
	}
	return stack, outermost, steady
}

func sameStack(a, b report.Stack) bool {
	return a.Stop == b.Stop && slices.EqualFunc(a.Frames, b.Frames, sameFrame)
}
