package sampler

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	stopsPerRound = 50
	stopsPerPause = 10
	// stopsPerBurst is the mean number of stops between two turns of stepping over calls.
	stopsPerBurst = 12
	// Stepping over calls lasts up to 1<<stepOverBits instructions, and is usually short.
	stepOverBits = 10
	// maxIdle is how many instructions in a row may pass with no stop that counts.
	maxIdle = 200_000
	// revisitsPerRound is how many stops in a row Distinct may leave out.
	revisitsPerRound = 2000
)

var errRoundOver = errors.New("the round is over")

// A round is the stepping from one print towards the next.
type round struct {
	*sampler
	known *shadow
	stg   *stgShadow // nil unless Haskell
	py    *pyShadow  // nil unless Python
	taken []*Stop
	trail []target.Addr
}

// sampleRound makes no stops if the print was not from a native stack.
func (s *sampler) sampleRound() ([]*Stop, error) {
	if err := s.runToStart(); err == errRoundOver {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.refresh()
	r := &round{sampler: s, known: &shadow{tracee: s.tracee, links: s.firstStack(), java: s.Java}}
	r.known.unexplained = func(made, parent link) {
		s.handMade[made.pc] = true
		amend(r.taken, made, parent)
	}
	if len(r.known.links) == 0 || s.Pause == 0 && r.inGeneratedCode() {
		return nil, nil
	}
	if s.Haskell {
		r.stg = &stgShadow{shadow: r.known, ghcProgram: s.ghc}
		if err := r.stg.enter(); err != nil {
			return nil, err
		}
	}
	if err := r.sample(); err != nil && err != errRoundOver {
		return nil, err
	}
	// A round that was cut short leaves its last stops with no truth.
	r.taken = slices.DeleteFunc(r.taken, func(stop *Stop) bool { return stop.python != nil && stop.python.After == nil })
	for _, stop := range r.taken {
		stop.open = r.known.links
	}
	r.keepFailures()
	return r.taken, nil
}

// runToStart runs on to where the true stack can be read.
func (s *sampler) runToStart() error {
	switch {
	case s.Haskell:
		return s.runToHaskell(s.ghc)
	case s.Python != "":
		return s.runToPythonCall()
	case s.Pause > 0 && !s.Java:
		return s.runToWholeFrame()
	}
	return nil
}

func (s *sampler) firstStack() []link {
	if s.Java {
		return s.walkedStack()
	}
	return s.nativeStack()
}

func (r *round) sample() error {
	if r.Python != "" {
		r.py = &pyShadow{shadow: r.known, loop: r.loop, space: r.engine.Space}
		if err := r.py.begin(); err != nil {
			return err
		}
	}
	if r.Java {
		if err := r.leaveSafepoint(); err != nil {
			return err
		}
	}
	wanted := r.Stops - len(r.stops)
	if r.Gap > 1 {
		wanted = min(wanted, stopsPerRound)
	}
	if r.Gap > 1 && r.Pause > 0 {
		wanted = min(wanted, stopsPerPause)
	}
	if r.Distinct {
		wanted = min(r.Stops-len(r.stops), stopsPerRound)
	}
	for idle := 0; len(r.taken) < wanted && idle < maxIdle; {
		gap := 1 + r.random.IntN(2*r.Gap-1)
		if err := r.run(gap, false); err != nil {
			return err
		}
		if idle += gap; !r.inGeneratedCode() {
			continue
		}
		if r.Distinct && r.revisits() {
			idle += maxIdle / revisitsPerRound
			continue
		}
		stop, err := r.capture("")
		if err != nil {
			return err
		}
		r.taken, idle = append(r.taken, stop), 0
		if r.Gap > 1 && r.py == nil && r.random.IntN(stopsPerBurst) == 0 {
			if err := r.run(1<<r.random.IntN(stepOverBits+1), true); err != nil {
				return err
			}
		}
	}
	if r.Java {
		return nil
	}
	if r.py != nil {
		return r.py.settle()
	}
	// See the open calls return, as some may do so through addresses written by hand.
	return r.run(1<<stepOverBits, true)
}

// revisits notes the innermost place in generated code, and reports whether it has had a stop.
func (r *round) revisits() bool {
	place := r.pc()
	for _, l := range slices.Backward(r.known.links) {
		if r.engine.Space.IsGenerated(place) {
			break
		}
		place = l.pc - 1
	}
	defer func() { r.visited[place] = true }()
	return r.visited[place]
}

// run advances by count instructions. With stepOver, a whole call counts as one.
func (r *round) run(count int, stepOver bool) error {
	advance := r.known.advance
	if r.stg != nil {
		advance = r.stg.advance
	} else if r.Java {
		advance = r.known.advanceJava
	} else if r.py != nil {
		advance = r.py.advance
	}
	for ; count > 0 && (!stepOver || r.inGeneratedCode()); count-- {
		if r.Pause > 0 && !r.Java && r.known.losesTrack() {
			return errRoundOver
		}
		r.trail = append(r.trail[max(0, len(r.trail)-3):], r.pc())
		called, err := advance()
		if err == nil && called && r.skipsCall(stepOver) {
			err = r.known.finishCall()
		}
		if err != nil {
			return err
		}
		if r.hasPrinted() {
			return errRoundOver
		}
	}
	return nil
}

// skipsCall reports whether to run the call just made at full speed. Between
// Haskell threads no stop counts, and a collection would take too long to step.
func (r *round) skipsCall(stepOver bool) bool {
	if r.Java && !r.engine.Space.IsGenerated(r.pc()) {
		// The JVM's C++ is long, and would get most of the stops.
		const enteredOneIn = 4
		return stepOver || r.random.IntN(enteredOneIn) != 0
	}
	if r.stg == nil {
		return stepOver
	}
	return (stepOver || !r.inGeneratedCode()) && !r.stg.mustStep()
}

func (r *round) inGeneratedCode() bool {
	if r.stg != nil {
		return len(r.stg.activations) > 0
	}
	if r.py != nil {
		return r.Gap > 1 || r.py.inLoop()
	}
	// A runtime's builtins count too, though they lie in a module.
	generated := func(pc target.Addr) bool {
		return r.engine.Space.IsGenerated(pc) || r.Pause > 0 && r.engine.Walker.Owner(pc) != nil
	}
	return generated(r.pc()) || slices.ContainsFunc(r.known.links, func(l link) bool { return generated(l.pc) })
}

func (s *sampler) refresh() {
	s.engine.Space.Mem.Invalidate()
	s.engine.Refresh()
}

// capture makes a stop. trace is the JVM's account of it, if there is one.
func (r *round) capture(trace string) (*Stop, error) {
	const codeShown, stackKept = 24, 1 << 16
	snapshot, err := NewSnapshot(r.Process, target.Thread{ID: r.tid, Regs: r.registers()})
	if err != nil {
		return nil, err
	}
	r.recorder.snapshot = snapshot
	defer func() { r.recorder.snapshot = nil }()
	r.refresh()
	stop := &Stop{
		snapshot: snapshot, java: r.Java, spelled: r.Spelled, trace: trace, handMade: r.handMade,
		pc: r.pc(), sp: r.sp(), links: r.known.current(r.engine.Space.IsCode), trail: slices.Clone(r.trail),
		before: r.bytes(r.pc()-codeShown, codeShown), after: r.bytes(r.pc(), codeShown),
		stack: r.bytes(r.sp(), int(min(r.known.links[0].slot-r.sp(), stackKept))),
	}
	if r.stg != nil {
		stop.runs = r.stg.runs()
	}
	if stop.walk(r.engine); r.py != nil {
		stop.python, err = r.py.truth()
	}
	return stop, err
}
