// Package guess unwinds generated code that nothing describes.
//
// The return address of such a frame lies among words that may look just like it:
//
//	CFA ->  return address
//	        pushed registers     perhaps the caller's frame pointer
//	        locals               if not yet written, what deeper calls left there:
//	sp  ->                       stale return addresses, with whole chains above
//
// No test of a word tells those apart, so the stack is never searched. A caller is
// accepted only where the instructions prove the frame's size or its frame pointer:
// by the way to a return (by_exit.go), or by the way from the function's entry
// (by_entry.go). Otherwise the stack stops.
package guess

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// New returns the runtime that owns all generated code, so it must come last
// among a walker's. Unless enabled, it ends each stack with a reason.
func New(space *object.Space, enabled bool) unwind.Unwinder {
	return &runtime{space: space, enabled: enabled}
}

type runtime struct {
	space   *object.Space
	enabled bool
	// provers holds the one prover of the current stop.
	provers target.Memo[*prover]
}

// guessed is a frame, with what was learnt about its caller.
type guessed struct {
	pc, sp target.Addr
	popped int64
}

func (r *runtime) Info() unwind.Info { return unwind.Info{Name: unwind.Generated.Runtime} }

func (r *runtime) Owns(pc target.Addr) bool { return r.space.IsGenerated(pc) }

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	frame, arch := step.Frame, step.Arch
	frame.Via = ""
	if !r.enabled {
		return nil, fmt.Errorf("nothing describes the generated code at %v, and guessing is off", frame.PC)
	}
	var popped int64
	if inner, ok := step.Inner.(*guessed); ok && inner.pc == frame.PC && inner.sp == frame.SP {
		popped = inner.popped
	}
	found, err := r.provers.Get(step.Mem, func() *prover { return newProver(r.space) }).callerOf(frame, popped)
	if err != nil {
		return nil, fmt.Errorf("nothing describes the generated code at %v, and %w", frame.PC, err)
	}
	if step.Tracing() {
		if found.entry != 0 {
			found.evidence += fmt.Sprintf(" at %v", found.entry)
		}
		step.Notef("nothing describes this code; %s", found.evidence)
	}
	step.SetFrom(&found.Regs, found.Regs.Known())
	if found.Slot != 0 {
		step.SetSaved(arch.PC, found.pc, found.Slot)
	}
	frame.Via, frame.CFA = unwind.ViaGuess, found.sp
	return &guessed{found.pc, found.sp, found.Popped}, nil
}

var guessedCalls = func() []unwind.Call {
	call := unwind.Generated
	call.Doubt(unwind.Callers, unwind.Caveatf("guessed"))
	return []unwind.Call{call}
}()

func (*guessed) Calls(*unwind.Frame) []unwind.Call { return guessedCalls }
