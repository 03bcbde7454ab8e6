// Package guess unwinds generated code that nothing describes.
//
// All that is known of such a frame is that its return address lies at or above
// sp, among words that may look just like it:
//
//	CFA ->  return address
//	        pushed registers     perhaps the caller's frame pointer
//	        locals               if not yet written, what deeper calls left there:
//	sp  ->                       stale return addresses, with whole chains above
//
// So the code is asked first: whether it made the frame pointer its own, and
// what it takes off the stack on the way to a return. Only then is the stack
// searched. A caller must follow a call that can lead to the frame's code, and
// the walk from it must reach the outermost frame. Where two callers would do,
// the stack stops. On arm64 only the code is asked (linked.go).
package guess

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// New returns the runtime that owns all generated code, so it must come last
// among the walker's. Unless enabled, it ends each stack with a reason.
func New(walker *unwind.Walker, enabled bool) unwind.Runtime {
	return &runtime{walker: walker, enabled: enabled}
}

type runtime struct {
	walker  *unwind.Walker
	enabled bool
	// solvers holds the one solver of the current stop.
	solvers target.Memo[*solver]
}

func (r *runtime) Info() unwind.Info { return unwind.Info{Name: unwind.Generated.Runtime} }

func (r *runtime) Owns(pc target.Addr) bool { return r.walker.Space.IsGenerated(pc) }

func (r *runtime) Unwind(step *unwind.Step) error {
	frame := step.Frame
	frame.Via = ""
	if !r.enabled {
		return fmt.Errorf("nothing describes the generated code at %v, and guessing is off", frame.PC)
	}
	solver := r.solvers.Get(step.Mem, func() *solver { return newSolver(r.walker) })
	if solver.inTrial {
		return errReachedGuess
	}
	found, err := solver.callerOf(frame)
	if err != nil {
		return fmt.Errorf("nothing describes the generated code at %v, and no guess holds: %w", frame.PC, err)
	}
	frame.Via, frame.CFA = unwind.ViaGuess, found.cfa
	if step.Tracing() {
		step.Notef("nothing describes this code; guessed from %s", found.evidence)
		step.Notef("the return address follows a call, and the walk from it reaches the outermost frame")
	}
	step.Set(step.Arch.SP, found.sp)
	if found.needsFP {
		step.Set(step.Arch.FP, found.fp)
	}
	if found.slot == 0 {
		step.Set(step.Arch.PC, found.pc)
		return nil
	}
	return step.Load(step.Arch.PC, found.slot)
}

func (r *runtime) Calls(frame *unwind.Frame) []unwind.Call {
	call := unwind.Generated
	if frame.Via == unwind.ViaGuess {
		call.Note = "guessed"
	}
	return []unwind.Call{call}
}
