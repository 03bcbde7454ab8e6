package ghc

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A callPhase says how far code has come in a safe call, which is always
// suspendThread, the C function and resumeThread in a row. Its value counts
// the calls that are still to be made.
type callPhase int

const (
	resuming callPhase = iota
	inCFunction
	suspending
	noSafeCall
)

// maxSafeCallLength bounds the instructions from suspendThread to the end of a safe call.
const maxSafeCallLength = 256

// phaseOf looks ahead for the end of a safe call, where BaseReg is replaced by resumeThread's result.
func (r *runtime) phaseOf(frame *unwind.Frame, base target.Addr) callPhase {
	// Recent compilers keep other values in BaseReg's register during the call, so a write to it tells nothing.
	if calls, found := r.callsBeforeReload(frame.PC); found {
		return calls
	}
	regs, phase := frame.Regs, resuming
	regs.Set(r.regBase, base)
	regs.Forget(target.SetOf(r.regResult))
	for sim := range machine.Simulate(r.space.Arch, r.space.Mem, regs, transfers) {
		if !sim.Regs.Known().Has(r.regBase) {
			return phase
		}
		if phase++; sim.Event != machine.Calls || phase == noSafeCall {
			break
		}
	}
	return noSafeCall
}

// callsBeforeReload counts the calls from pc up to code that loads the current
// thread and nursery through the result of the last.
func (r *runtime) callsBeforeReload(pc target.Addr) (calls callPhase, found bool) {
	code := machine.For(r.space.Arch, r.space.Mem)
	// results has each register that a result was put in.
	results, loadsThread := target.SetOf(r.regResult), false
	here := isa.Instruction{Next: pc}
	for range maxSafeCallLength {
		if here = code.Decode(here.Next, here.Changes[:0]); here.Control == isa.Call {
			if calls++; calls > noSafeCall {
				break
			}
			results, loadsThread = target.SetOf(r.regResult), false
			continue
		} else if here.Control != isa.Continue {
			break
		}
		for _, c := range here.Changes {
			switch fromResult := results.Has(c.A.Reg) && c.Size == word; {
			case fromResult && c.Op == isa.Move && c.A.Offset == 0:
				results |= target.SetOf(c.Reg)
			case fromResult && c.Op == isa.Load && c.A.Offset == baseCurrentTSO:
				loadsThread = true
			case fromResult && c.Op == isa.Load && c.A.Offset == baseCurrentNursery && loadsThread:
				return calls, true
			case !fromResult:
				results &^= target.SetOf(c.Reg)
			}
		}
	}
	return 0, false
}
