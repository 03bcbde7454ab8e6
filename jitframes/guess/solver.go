package guess

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A site is a place in the code.
type site struct {
	pc          target.Addr
	interrupted bool
}

func siteOf(frame *unwind.Frame) site { return site{frame.PC, frame.Interrupted} }

// A position identifies a frame within one stop.
type position struct{ pc, sp target.Addr }

// A caller is a guess at one frame's caller.
type caller struct {
	slot   target.Addr // of the return address, or zero if that is in a register
	cfa    target.Addr
	pc, sp target.Addr
	// fp is zero if unknown. It is shown only if the frames above need it, since
	// only then has it been checked.
	fp       target.Addr
	needsFP  bool
	evidence string
}

// A solver guesses the frames of one stop. It settles each frame once and never
// goes back on it, so its cost is linear in the depth of a stack.
type solver struct {
	walker *unwind.Walker
	arch   *target.Arch
	mem    *target.Memory
	code   machine.Code
	// pushing is nil where calls set a link register.
	pushing machine.Pushing

	callers  map[position]caller
	failures map[position]error

	layouts   target.Cache[site, *machine.Layout]
	prologues target.Cache[site, machine.Prologue]
	popped    target.Cache[target.Addr, int64]
	routes    target.Cache[call, machine.Route]

	inTrial bool
	// wasted counts the work that may be spent on wrong guesses in the current stack.
	wasted int
}

// That work is bounded at a few seconds. Its unit is a step of a walk.
const maxWaste, routeCost = 1 << 22, 1 << 11

func newSolver(walker *unwind.Walker) *solver {
	space := walker.Space
	code := machine.For(space.Arch, space.Mem)
	pushing, _ := code.(machine.Pushing)
	return &solver{
		walker: walker, arch: space.Arch, mem: space.Mem, code: code, pushing: pushing,
		callers: map[position]caller{}, failures: map[position]error{},
	}
}

func (s *solver) callerOf(frame *unwind.Frame) (caller, error) {
	at := position{frame.PC, frame.SP}
	if !s.isSettled(at) {
		s.settle(*frame)
	}
	return s.callers[at], s.failures[at]
}

func (s *solver) isSettled(at position) bool {
	_, ok := s.callers[at]
	return ok || s.failures[at] != nil
}

// settle guesses every frame from first to the outermost. They stand or fall together.
func (s *solver) settle(first unwind.Frame) {
	var chain []position
	var err error
	s.wasted = 0
	seen := map[position]bool{}
	for frame := &first; frame != nil && err == nil; {
		at := position{frame.PC, frame.SP}
		if seen[at] {
			err = errors.New("the frames above come round in a circle")
			break
		}
		if s.isSettled(at) {
			err = s.failures[at]
			break
		}
		seen[at], chain = true, append(chain, at)
		var passed trial
		if passed, err = s.guess(frame); err != nil && len(chain) > 1 {
			err = fmt.Errorf("further up, at %v, %w", at.pc, err)
		}
		s.callers[at], frame = passed.caller, passed.next
	}
	if err != nil {
		for _, at := range chain {
			s.failures[at] = err
		}
	}
}

// guess finds one frame's caller, by the best evidence that there is.
func (s *solver) guess(frame *unwind.Frame) (trial, error) {
	if code, ok := s.code.(machine.Linking); ok {
		return s.guessLinked(frame, code)
	}
	frame = s.unaligned(frame)
	if found, ok := s.byCode(frame); ok {
		// If this fails, a search would only find a way round the frames that do.
		return s.try(frame, found)
	}
	return s.search(frame)
}
