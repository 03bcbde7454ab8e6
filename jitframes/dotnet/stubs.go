package dotnet

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// unwindStub runs code that has no tables on to where it returns, or jumps away with a return address on top
// of the stack. Some stubs first push words for a helper, and the run then goes on through that. mem has the code.
func (r *runtime) unwindStub(step *unwind.Step, mem *target.Memory) error {
	frame := step.Frame
	var found *machine.CallerState
	// A branch that cannot be read must not leave the answer to another.
	fault := mem.TrackReadFaults(func() {
		for s := range machine.Simulate(step.Arch, mem, frame.Regs, machine.Returns|machine.Jumps|machine.JumpsThrough) {
			if s.Event == machine.Jumps && r.staysInStubs(s.PC, s.Target) || s.SP() < frame.SP || s.Wrote(s.SP()) {
				continue
			}
			if caller := s.Caller(); r.isReturnAddress(caller.PC) {
				found = &caller
				return
			}
		}
	})
	if found == nil && fault != nil {
		return fmt.Errorf("the .NET stub at %v cannot be followed: %w", frame.PC, fault)
	} else if found == nil {
		return fmt.Errorf("the .NET stub at %v does not show its caller", frame.PC)
	}
	step.Notef("a stub, which was run on until it left")
	step.SetFrom(&found.Regs, step.Arch.Preserved)
	return r.returnFrom(step, found.SP-target.WordSize)
}

// staysInStubs reports whether a direct jump may be made with words of the stub's own on the stack.
func (r *runtime) staysInStubs(from, to addr) bool {
	const longestStub = 256
	return r.space.Module(from) != nil || to-from+longestStub < 2*longestStub
}

// isReturnAddress is unwind.IsReturnAddress with the code that a core leaves to an assembly.
func (r *runtime) isReturnAddress(ret addr) bool {
	if r.space.Module(ret-1) != nil || !r.HasCode(ret-1) {
		return r.isHijack(ret) || unwind.IsReturnAddress(r.space, ret)
	}
	code, err := r.clr().CodeAt(ret - 1)
	if err != nil {
		return false
	}
	_, ok := machine.For(r.space.Arch, code.Mem).CallBefore(ret)
	return ok
}
