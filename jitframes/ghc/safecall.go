package ghc

import (
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/machine"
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
	// Recent compilers keep other values in r13 during the call, so a write to it tells nothing.
	if calls, found := r.callsBeforeReload(frame.PC); found {
		return calls
	}
	regs, phase := frame.Regs, resuming
	regs.Set(regBase, base)
	regs.Forget(target.SetOf(target.RAX))
	for future := range machine.Ahead(r.space.Mem, regs) {
		if !future.Regs.Known().Has(regBase) {
			return phase
		}
		if phase++; future.Event != machine.Calls || phase == noSafeCall {
			break
		}
	}
	return noSafeCall
}

// callsBeforeReload counts the calls from pc up to code that loads the current
// thread and nursery through the result of the last.
func (r *runtime) callsBeforeReload(pc target.Addr) (calls callPhase, found bool) {
	const rax = 1 << 0
	// results has a bit, by the number in instructions, for each register that a result was put in.
	results, loadsThread := rax, false
	for range maxSafeCallLength {
		here, ok := machine.InstructionAt(r.space.Mem, pc)
		if !ok || !here.FallsThrough || here.Target != 0 && !here.Calls {
			break
		}
		code, _ := r.space.Mem.Bytes(pc, int(here.Next-pc))
		switch move := decodeMove(code); {
		case here.Calls:
			if calls++; calls > noSafeCall {
				return 0, false
			}
			results, loadsThread = rax, false
		case move.from&results == 0:
			results &^= move.to
		case !move.loads:
			results |= move.to
		case move.offset == baseCurrentTSO:
			loadsThread = true
		case move.offset == baseCurrentNursery && loadsThread:
			return calls, true
		}
		pc = here.Next
	}
	return 0, false
}

// A move copies a register, or loads the word at an offset from it. from and to have one bit set.
type move struct {
	from, to int
	loads    bool
	offset   uint32
}

// decodeMove knows the two forms of a 64-bit mov that reload the registers. Any other instruction gives the zero move.
func decodeMove(code []byte) move {
	const rexW, store, load, direct, offset32 = 0x48, 0x89, 0x8b, 3, 2
	if len(code) < 3 || code[0]&0xf8 != rexW {
		return move{}
	}
	mode, reg, rm := code[2]>>6, int(1)<<(code[0]&4<<1|code[2]>>3&7), int(1)<<(code[0]&1<<3|code[2]&7)
	switch {
	case code[1] == store && mode == direct:
		return move{from: reg, to: rm}
	case code[1] == load && mode == offset32 && len(code) == 7:
		return move{from: rm, to: reg, loads: true, offset: binary.LittleEndian.Uint32(code[3:])}
	}
	return move{}
}
