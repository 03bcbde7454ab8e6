package sampler

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// maxToFinish bounds the instructions that are stepped to see a stack return.
	maxToFinish = 20_000
	// stopsPerReturn share that work.
	stopsPerReturn = 20
)

// runDotNet is Run for Laps.cs, which writes its jitdump in dir.
func runDotNet(ctx context.Context, options Options, dir string) (Score, error) {
	s := &sampler{Options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), visited: map[target.Addr]bool{}, kept: map[Outcome]int{}}
	s.Gap = cmp.Or(s.Gap, 40)
	err := onOwnThread(func() (err error) {
		cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
		cmd.Env, cmd.Stderr = append(cmd.Environ(), s.Env...), os.Stderr
		if s.tracee, err = start(cmd); err != nil {
			return err
		}
		defer kill(cmd)
		if s.Process, err = live.Open(cmd.Process.Pid); err != nil {
			return err
		}
		defer s.Close()
		return s.sampleLaps()
	})
	names, unread := readMethodNames(dir)
	score := Score{}
	for _, stop := range s.stops {
		stop.Misnamed = names.check(stop.Walk)
		stop.judge()
		score[stop.Outcome] = append(score[stop.Outcome], stop)
	}
	return score, cmp.Or(ctx.Err(), err, unread)
}

func (s *sampler) sampleLaps() error {
	if err := errors.Join(s.runToPrint(), s.Refresh()); err != nil {
		return err
	}
	s.oneThread, s.recorder.Process = true, s.Process
	s.engine = engine.Open(&s.recorder, engineOptions)
	defer s.engine.Close()
	// Main has a frame pointer, so elfutils finds what lies below it, and the slot of its calls.
	printing := s.nativeStack()
	main := slices.IndexFunc(printing, func(l link) bool { return s.engine.Space.IsGenerated(l.pc) })
	if main < 0 {
		return errors.New("the program does not print from its Main")
	}
	if s.Distinct {
		return s.sampleFirstLap(printing)
	}
	const tries = 1000
	for failed := 0; len(s.stops) < s.Stops; failed++ {
		if failed == tries {
			return errors.New("no stack was seen to return")
		}
		s.ignorePrints = true
		if err := s.runFor(time.Duration(s.random.Int64N(int64(2*s.Pause))), s.PID()); err != nil {
			return err
		}
		r := &dotnetRound{round: round{sampler: s}, below: printing[:main], mainSlot: printing[main].slot}
		// The shadow has only the root, since it would take a return to the place that called Main for Main's.
		r.known = &shadow{tracee: s.tracee, links: slices.Clone(printing[:1]), unexplained: r.returned}
		if err := r.sample(); err == nil {
			r.keepFailures()
			s.stops, failed = append(s.stops, r.taken...), 0
		} else if err != errRoundOver {
			return err
		}
	}
	return nil
}

// sampleFirstLap steps on from the first print, while calls still go through the stubs that bind them. It stops once at
// each instruction of the runtime's routines that those lead to, and at each push and jump of other code.
func (s *sampler) sampleFirstLap(printing []link) error {
	const pushByte, group5 = 0x6a, 0xff
	r := &round{sampler: s, known: &shadow{tracee: s.tracee, links: printing, unexplained: func(_, _ link) {}}}
	for len(r.taken) < s.Stops {
		code, isNative := s.bytes(s.pc(), longestInstruction), s.engine.Space.Module(s.pc()) != nil
		if !s.visited[s.pc()] && (isNative || code[0] == pushByte || code[0] == group5 && classify(code) != call) {
			stop, err := r.capture("")
			if err != nil {
				return err
			}
			stop.calls, stop.mark, s.visited[s.pc()] = nil, 0, true
			r.taken = append(r.taken, stop)
		}
		called, err := r.known.advance()
		if err == nil && called && isNative {
			err = r.known.finishCall()
		}
		if err != nil {
			return err
		}
	}
	r.keepFailures()
	s.stops = r.taken
	return nil
}

// A dotnetRound begins with an unknown stack, whose frames show themselves as they return.
type dotnetRound struct {
	round
	// below has the calls that lead to Main, and mainSlot is where Main's calls put their return address.
	below    []link
	mainSlot target.Addr
	isInMain bool
}

// returned adds a caller to the stops so far.
func (r *dotnetRound) returned(made, _ link) {
	r.isInMain = made.slot == r.mainSlot
	for _, stop := range r.taken {
		stop.links = slices.Insert(stop.links, len(r.below), made)
	}
}

func (r *dotnetRound) sample() error {
	r.refresh()
	// The first stop is the random one itself.
	for len(r.taken) < min(stopsPerReturn, r.Stops-len(r.stops)) && !r.isInMain {
		stop, err := r.capture("")
		if err != nil {
			return err
		}
		stop.calls, stop.mark, stop.links = nil, 0, slices.Concat(r.below, stop.links[1:])
		r.taken = append(r.taken, stop)
		for range 1 + r.random.IntN(2*r.Gap-1) {
			if err := r.advance(false); err != nil {
				return err
			}
		}
	}
	for count := 0; !r.isInMain; count++ {
		if count == maxToFinish {
			return errRoundOver
		}
		if err := r.advance(true); err != nil {
			return err
		}
	}
	return nil
}

// advance runs one instruction. With stepOver, a whole call counts as one.
func (r *dotnetRound) advance(stepOver bool) error {
	if r.isInMain {
		return nil
	}
	space, wasNative := r.engine.Space, r.engine.Space.Module(r.pc()) != nil
	returns := classify(r.bytes(r.pc(), longestInstruction)) == ret
	r.trail = append(r.trail[max(0, len(r.trail)-3):], r.pc())
	called, err := r.known.advance()
	if err != nil {
		return err
	}
	// A signal asks the thread to stop, and may hijack a return. A handler's return follows no call either.
	if slices.ContainsFunc(r.known.links, func(l link) bool { return l.interrupted }) || r.hasPrinted() {
		return errRoundOver
	}
	if returns && space.Module(r.pc()) != nil {
		if _, ok := unwind.FollowsCall(space, r.pc()); !ok {
			return errRoundOver
		}
	}
	// The runtime's C++ is long, and would get most of the stops.
	const enteredOneIn = 4
	if called && (stepOver || wasNative && r.random.IntN(enteredOneIn) != 0) {
		return r.known.finishCall()
	}
	return nil
}
