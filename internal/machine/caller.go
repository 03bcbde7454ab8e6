package machine

import "github.com/jitbt/jitbt/internal/target"

// A CallerState is the caller's state as the code ahead of a stop will leave it.
type CallerState struct {
	// PC is zero if unknown. It may still have a signature.
	PC, SP target.Addr
	// Regs holds those of its other registers that are known.
	Regs target.Registers
}

// Only returns the state with no other registers than those in set.
func (c CallerState) Only(set target.RegSet) CallerState {
	c.Regs.Forget(^set)
	return c
}

func (s *SimState) caller(pc, sp target.Addr) CallerState {
	c := CallerState{pc, sp, s.Regs}
	c.Regs.Forget(target.SetOf(s.code.arch.PC, s.code.arch.SP))
	c.Regs.Flags = target.Flags{}
	return c
}

// Caller is for code that has no frame, as at a return or a tail call. Its return
// address is where a call puts it, unless a return names another register.
func (s *SimState) Caller() CallerState {
	switch arch := s.code.arch; {
	case !arch.HasLR:
		return s.CallerAt(s.SP())
	case s.Event == Returns:
		return s.caller(s.Target, s.SP())
	default:
		return s.caller(s.reg(arch.LR).bits, s.SP())
	}
}

// CallerAt is for code that has its return address in slot, just below its caller's sp.
func (s *SimState) CallerAt(slot target.Addr) CallerState {
	pc, _ := s.Word(slot)
	return s.caller(pc, slot+target.WordSize)
}

// CallerOfRecord is for a frame that ends with a record of its caller's frame pointer
// and return address. No other register is known.
func (s *SimState) CallerOfRecord(record target.Addr) CallerState {
	c := s.CallerAt(record + target.WordSize).Only(0)
	if fp, known := s.Word(record); known {
		c.Regs.Set(s.code.arch.FP, fp)
	}
	return c
}
