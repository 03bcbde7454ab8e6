package v8

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A lookAheadResult is what the code ahead of a stop shows of its caller.
type lookAheadResult struct {
	// Regs has rbp, and the caller's JSFunction if its frame is being built for it.
	machine.CallerState
	// ownsFrame means that rbp is the stopped code's own frame, and nothing else is set.
	ownsFrame bool
}

func ownFrame(fp addr) lookAheadResult {
	found := frameless(0, 0, fp)
	found.ownsFrame = true
	return found
}

func frameless(pc, sp, fp addr) lookAheadResult {
	found := lookAheadResult{CallerState: machine.CallerState{PC: pc, SP: sp}}
	found.Regs.Set(target.RBP, fp)
	return found
}

func (l *lookAheadResult) fp() addr {
	fp, _ := l.Regs.Get(target.RBP)
	return fp
}

// findReturn works out whose frame rbp points to, and so where the return address is.
func (r *runtime) findReturn(at *unwind.Frame, f *frame, role role) (lookAheadResult, bool) {
	if role == buildsCaller {
		if found, ok := r.returnFromSetup(at, f.builtin); ok {
			return found, true
		}
	}
	top := r.mem.Reader().Word(at.SP)
	switch {
	case role == buildsCaller && r.calleeRole(top) == buildsCaller,
		role == resumesFrame && r.isReturnAddress(top),
		!f.interrupted && !f.inBuiltin():
		// What lies ahead may drop or replace the return address.
		return frameless(top, at.SP+wordSize, f.fp), true
	}
	return r.lookAhead(at, f, role)
}

// lookAhead follows the code until it builds a frame, takes one down, or does
// what shows that it has one or has none. V8's code is alike in that on every path.
func (r *runtime) lookAhead(at *unwind.Frame, f *frame, role role) (found lookAheadResult, ok bool) {
	own := ownFrame(f.fp)
	for sim := range machine.Simulate(r.space.Arch, r.mem, at.Regs, machine.AllEvents) {
		sp := sim.SP()
		switch sim.Event {
		case machine.SetsFP:
			if role == resumesFrame {
				return r.returnFromResume(at, f), true
			}
			return r.returnAt(at, sim, sim.Target+returnSlot)
		case machine.LoadsFP:
			if sim.Target != f.fp && f.fp < at.SP {
				// An exception has cut the stack back to its handler, and rbp is yet to follow.
				fp, _ := sim.Word(sim.Target)
				return ownFrame(fp), true
			}
			return own, true
		case machine.Calls:
			callee := ordinary
			if r.mem.TrackReadFaults(func() { callee = r.roleAt(sim.Target) }) != nil {
				return lookAheadResult{}, false // a builtin whose name is lost would pass for an ordinary one
			}
			switch callee {
			case buildsCaller:
				return r.returnAt(at, sim, sp)
			case needsNoFrame:
			default:
				return own, true
			}
		case machine.Returns:
			if to, _ := sim.Word(sp); r.isEntryPoint(to) {
				sp += wordSize // a jump, made by pushing its target
			}
			if back, onTop := r.returnAt(at, sim, sp); onTop {
				return back, true
			} else if role.sharesFrame() {
				return own, true
			}
		case machine.Jumps, machine.JumpsThrough:
			callee, _ := r.builtinAt(sim.Target)
			leaves := sim.Target != 0 && callee.start == sim.Target && callee.start != f.builtin.start
			if !leaves && sim.Event == machine.Jumps {
				continue
			}
			if !f.inBuiltin() && r.isRegexp(sim.PC) {
				return own, true // it backtracks
			}
			// A tail call has the return address on top. So may a switch, by chance,
			// and then other paths are believed first.
			back, onTop := r.returnAt(at, sim, sp)
			switch {
			case onTop && !(role == resumesFrame && sim.Wrote(sp)):
				if found, ok = back, true; leaves {
					return found, ok
				}
			case role.sharesFrame(), leaves && roleOf(callee.name).sharesFrame():
				return own, true
			case leaves:
				sim.Abandon() // it took a branch that the values rule out
			}
		}
	}
	return found, ok
}

// returnAt describes frameless code, given the slot in which it will have its return address.
func (r *runtime) returnAt(at *unwind.Frame, sim *machine.SimState, slot addr) (lookAheadResult, bool) {
	found := lookAheadResult{CallerState: sim.CallerAt(slot).Only(target.SetOf(target.RBP))}
	if sim.Wrote(slot) || slot < at.SP {
		// It is being moved, so the caller's part of the stack has no set end.
		found.SP = at.SP
		if r.mem.Reader().Word(at.SP) == found.PC {
			found.SP += wordSize
		}
	}
	return found, r.isReturnAddress(found.PC)
}

// returnFromSetup gives the caller of a builtin that builds its caller's frame, as it was at the call.
func (r *runtime) returnFromSetup(at *unwind.Frame, setup builtin) (lookAheadResult, bool) {
	for sim := range machine.Simulate(r.space.Arch, r.mem, at.Regs, machine.Jumps|machine.JumpsThrough|machine.Returns) {
		if sim.Event == machine.Jumps && sim.Target-setup.start >= setup.size || sim.Event == machine.JumpsThrough {
			sim.Abandon()
		}
		if sim.Event != machine.Returns {
			continue
		}
		pc, _ := sim.Word(sim.SP())
		if r.calleeRole(pc) != buildsCaller {
			continue
		}
		built, _ := sim.Regs.Get(target.RBP)
		fp, ok := sim.Word(built + callerFPSlot)
		found := frameless(pc, built+returnSlot, fp)
		if function, _ := sim.Word(built.Add(r.layout.functionSlot)); function != 0 {
			found.Regs.Set(functionRegister, function)
		}
		return found, ok
	}
	return lookAheadResult{}, false
}

// returnFromResume is for a builtin that is about to make a frame, above which
// it may have saved the accumulator. If nothing called it, the frame at rbp is its own.
func (r *runtime) returnFromResume(at *unwind.Frame, f *frame) lookAheadResult {
	const deepest = 2 * wordSize
	for slot := at.SP; slot-at.SP <= deepest; slot += wordSize {
		if pc := r.mem.Reader().Word(slot); r.isReturnAddress(pc) {
			return frameless(pc, slot+wordSize, f.fp)
		}
	}
	return ownFrame(f.fp)
}

// isReturnAddress does not ask for a call before pc, since V8 also writes return addresses by hand.
func (r *runtime) isReturnAddress(pc addr) bool { return r.space.IsCode(pc - 1) }

func (r *runtime) isRegexp(pc addr) bool {
	c, ok := r.codeAt(pc)
	return ok && c.kind == regexpCode
}

// isEntryPoint reports whether a function starts at pc.
func (r *runtime) isEntryPoint(pc addr) bool {
	const alignment = 32
	if pc%alignment != 0 {
		return false
	}
	if b, ok := r.builtinAt(pc); ok {
		return b.start == pc
	}
	c, ok := r.codeAt(pc)
	return ok && c.start == pc
}

// calleeRole is the role of what the direct call before a return address called.
func (r *runtime) calleeRole(returnAddress addr) role {
	callee, _ := machine.For(r.space.Arch, r.mem).CallBefore(returnAddress)
	return r.roleAt(callee)
}

// roleAt is the role of the builtin to which a call of pc leads. WebAssembly calls through tables of jumps.
func (r *runtime) roleAt(pc addr) role {
	if b, ok := r.builtinAt(pc); ok {
		return roleOf(b.name)
	}
	if to, ok := machine.For(r.space.Arch, r.mem).JumpAt(pc); ok {
		b, _ := r.builtinAt(to)
		return roleOf(b.name)
	}
	return ordinary
}
