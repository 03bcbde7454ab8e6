package v8

import (
	"cmp"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
)

// A callerState is what the code ahead of a stop shows of its caller.
type callerState struct {
	// ownsFrame means that fp is the stopped code's own frame. Otherwise the
	// code has none, and pc, sp and fp are the caller's.
	ownsFrame  bool
	pc, sp, fp addr
	// function is the caller's JSFunction, if its frame is being built for it.
	function addr
}

// findCaller works out whose frame fp points to, and so where the return address is.
// A wrong answer would skip a frame, so it fails if a read fault may hide what some builtin does.
func (s step) findCaller() (found callerState, err error) {
	role, top, ok := s.builtin.Role, s.word(s.Frame.SP, 0), false
	onTop := role == code.ResumesFrame && s.isReturnAddress(top) || !s.interrupted && !s.inBuiltin()
	if role == code.BuildsCaller {
		err = s.mem.TrackReadFaults(func() {
			found, ok = s.callerOfSetup()
			onTop = s.builtins.CalleeRole(top) == code.BuildsCaller
		})
	}
	switch err = cmp.Or(err, s.builtin.Err); {
	case ok, err != nil:
	case onTop:
		// What lies ahead may drop or replace the return address.
		found, ok = callerState{pc: top, sp: s.Frame.SP + wordSize, fp: s.fp}, true
	default:
		err = s.mem.TrackReadFaults(func() { found, ok = s.lookAhead() })
	}
	if ok {
		return found, nil
	}
	return found, cmp.Or(err, fmt.Errorf("the code at %v does not show where its return address is", s.Frame.PC))
}

// lookAhead follows the code until it builds a frame, takes one down, or does
// what shows that it has one or has none. V8's code is alike in that on every path.
func (s step) lookAhead() (found callerState, ok bool) {
	own, role := callerState{ownsFrame: true, fp: s.fp}, s.builtin.Role
	for state := range machine.Simulate(s.Arch, s.mem, s.Frame.Regs, machine.AllEvents) {
		sp := state.SP()
		switch state.Event {
		case machine.SetsFP:
			if role == code.ResumesFrame {
				return s.callerOfResume(), true
			}
			return s.callerAt(state, state.Target+returnSlot)
		case machine.LoadsFP:
			if state.Target != s.fp && s.fp < s.Frame.SP {
				// An exception has cut the stack back to its handler, and fp is yet to follow.
				own.fp, _ = state.Word(state.Target)
			}
			return own, true
		case machine.Calls:
			var callee code.Role
			if s.mem.TrackReadFaults(func() { callee = s.builtins.RoleAt(state.Target) }) != nil {
				return own, false // a builtin whose name is unreadable would pass for an ordinary one
			} else if callee == code.BuildsCaller {
				return s.callerAt(state, sp)
			} else if callee != code.NeedsNoFrame {
				return own, true
			}
		case machine.Returns:
			if to, _ := state.Word(sp); s.isEntryPoint(to) {
				sp += wordSize // a jump, made by pushing its target
			}
			if caller, onTop := s.callerAt(state, sp); onTop {
				return caller, true
			} else if role.SharesFrame() {
				return own, !s.mem.HasFaulted() // what could not be read may be the return address
			}
		case machine.Jumps, machine.JumpsThrough:
			callee, _ := s.builtins.At(state.Target)
			leaves := state.Target != 0 && callee.Start == state.Target && callee.Start != s.builtin.Start
			if !leaves && state.Event == machine.Jumps {
				continue
			}
			if !s.inBuiltin() {
				if c, _ := s.code.At(state.PC); c.Kind == code.Regexp {
					return own, true // it backtracks
				}
			}
			// A tail call has the return address on top. So may a switch, by chance,
			// and then other paths are believed first.
			switch caller, onTop := s.callerAt(state, sp); {
			case onTop && !(role == code.ResumesFrame && state.Wrote(sp)):
				if found, ok = caller, true; leaves {
					return found, ok
				}
			case role.SharesFrame(), leaves && callee.Role.SharesFrame():
				return own, !s.mem.HasFaulted()
			case leaves:
				state.Abandon() // it took a branch that the values rule out
			}
		}
	}
	return found, ok
}

// callerAt describes frameless code, given the slot in which it will have its return address.
func (s step) callerAt(state *machine.SimState, slot addr) (callerState, bool) {
	found := callerState{sp: slot + wordSize}
	found.pc, _ = state.Word(slot)
	found.fp, _ = state.Regs.Get(s.Arch.FP)
	if state.Wrote(slot) || slot < s.Frame.SP {
		// It is being moved, so the caller's part of the stack has no set end.
		if found.sp = s.Frame.SP; s.word(found.sp, 0) == found.pc {
			found.sp += wordSize
		}
	}
	return found, s.isReturnAddress(found.pc)
}

// callerOfSetup gives the caller of a builtin that builds its caller's frame, as it was at the call.
func (s step) callerOfSetup() (callerState, bool) {
	for state := range machine.Simulate(s.Arch, s.mem, s.Frame.Regs, machine.Returns|machine.Jumps|machine.JumpsThrough) {
		if state.Event != machine.Returns {
			if state.Event == machine.JumpsThrough || state.Target-s.builtin.Start >= s.builtin.Size {
				state.Abandon()
			}
		} else if pc, _ := state.Word(state.SP()); s.builtins.CalleeRole(pc) == code.BuildsCaller {
			built, _ := state.Regs.Get(s.Arch.FP)
			fp, ok := state.Word(built + callerFPSlot)
			function, _ := state.Word(built.Add(functionSlot))
			return callerState{pc: pc, sp: built + returnSlot, fp: fp, function: function}, ok
		}
	}
	return callerState{}, false
}

// callerOfResume is for a builtin that is about to make a frame, above which
// it may have saved the accumulator. If nothing called it, the frame at fp is its own.
func (s step) callerOfResume() callerState {
	const deepest = 2 * wordSize
	for slot := s.Frame.SP; slot-s.Frame.SP <= deepest; slot += wordSize {
		if pc := s.word(slot, 0); s.isReturnAddress(pc) {
			return callerState{pc: pc, sp: slot + wordSize, fp: s.fp}
		}
	}
	return callerState{ownsFrame: true, fp: s.fp}
}

// isReturnAddress does not ask for a call before pc, since V8 also writes return addresses by hand.
func (s step) isReturnAddress(pc addr) bool { return s.space.IsCode(pc - 1) }

// isEntryPoint reports whether a function starts at pc.
func (s step) isEntryPoint(pc addr) bool {
	const alignment = 32
	if pc%alignment != 0 {
		return false
	}
	if b, ok := s.builtins.At(pc); ok {
		return b.Start == pc
	}
	c, ok := s.code.At(pc)
	return ok && c.Start == pc
}
