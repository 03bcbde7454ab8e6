package v8

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A wayBack is what the code ahead of a stop shows of its caller.
type wayBack struct {
	// ownsFrame means that fp is the stopped code's own frame. Otherwise the
	// code has none, and pc, sp and fp are the caller's.
	ownsFrame  bool
	pc, sp, fp addr
	// function is the caller's JSFunction, if its frame is being built for it.
	function addr
}

func (w wayBack) leave(step *unwind.Step) {
	step.Notef("no frame of its own: the code ahead returns to %v", w.pc)
	step.Set(target.RIP, w.pc)
	step.Set(target.RSP, w.sp)
	step.Set(target.RBP, w.fp)
	if w.function != 0 {
		step.Set(functionRegister, w.function)
	}
}

// findReturn works out whose frame rbp points to, and so where the return address is.
func (r *runtime) findReturn(at *unwind.Frame, f *frame, role role) (wayBack, bool) {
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
		return wayBack{pc: top, sp: at.SP + wordSize, fp: f.fp}, true
	}
	return r.lookAhead(at, f, role)
}

// lookAhead follows the code until it builds a frame, takes one down, or does
// what shows that it has one or has none. V8's code is alike in that on every path.
func (r *runtime) lookAhead(at *unwind.Frame, f *frame, role role) (found wayBack, ok bool) {
	own := wayBack{ownsFrame: true, fp: f.fp}
	for future := range machine.Follow(r.mem, at.Regs) {
		sp := future.SP()
		switch future.Event {
		case machine.SetsFP:
			if role == resumesFrame {
				return r.returnFromResume(at, f), true
			}
			return r.returnAt(at, future, sp+wordSize)
		case machine.LoadsFP:
			if future.Target != f.fp && f.fp < at.SP {
				// An exception has cut the stack back to its handler, and rbp is yet to follow.
				own.fp, _ = future.Word(future.Target)
			}
			return own, true
		case machine.Calls:
			callee := ordinary
			if r.mem.TrackReadFaults(func() { callee = r.roleAt(future.Target) }) != nil {
				return wayBack{}, false // a builtin whose name is lost would pass for an ordinary one
			}
			switch callee {
			case buildsCaller:
				return r.returnAt(at, future, sp)
			case needsNoFrame:
			default:
				return own, true
			}
		case machine.Returns:
			if to, _ := future.Word(sp); r.isEntryPoint(to) {
				sp += wordSize // a jump, made by pushing its target
			}
			if back, onTop := r.returnAt(at, future, sp); onTop {
				return back, true
			} else if role.sharesFrame() {
				return own, true
			}
		case machine.Jumps, machine.JumpsThrough:
			callee, _ := r.builtinAt(future.Target)
			leaves := future.Target != 0 && callee.start == future.Target && callee.start != f.builtin.start
			if !leaves && future.Event == machine.Jumps {
				continue
			}
			if !f.inBuiltin() && r.isRegexp(future.PC) {
				return own, true // it backtracks
			}
			// A tail call has the return address on top. So may a switch, by chance,
			// and then other paths are believed first.
			back, onTop := r.returnAt(at, future, sp)
			switch {
			case onTop && !(role == resumesFrame && future.Wrote(sp)):
				if found, ok = back, true; leaves {
					return found, ok
				}
			case role.sharesFrame(), leaves && roleOf(callee.name).sharesFrame():
				return own, true
			case leaves:
				future.Abandon() // it took a branch that the values rule out
			}
		}
	}
	return found, ok
}

// returnAt describes frameless code, given the slot in which it will have its return address.
func (r *runtime) returnAt(at *unwind.Frame, future *machine.Future, slot addr) (wayBack, bool) {
	found := wayBack{sp: slot + wordSize}
	found.pc, _ = future.Word(slot)
	found.fp, _ = future.Regs.Get(target.RBP)
	if future.Wrote(slot) || slot < at.SP {
		// It is being moved, so the caller's part of the stack has no set end.
		found.sp = at.SP
		if r.mem.Reader().Word(at.SP) == found.pc {
			found.sp += wordSize
		}
	}
	return found, r.isReturnAddress(found.pc)
}

// returnFromSetup gives the caller of a builtin that builds its caller's frame, as it was at the call.
func (r *runtime) returnFromSetup(at *unwind.Frame, setup builtin) (wayBack, bool) {
	for future := range machine.Follow(r.mem, at.Regs) {
		if future.Event == machine.Jumps && future.Target-setup.start >= setup.size || future.Event == machine.JumpsThrough {
			future.Abandon()
		}
		if future.Event != machine.Returns {
			continue
		}
		pc, _ := future.Word(future.SP())
		if r.calleeRole(pc) != buildsCaller {
			continue
		}
		built, _ := future.Regs.Get(target.RBP)
		fp, ok := future.Word(built + callerFPSlot)
		function, _ := future.Word(built.Add(r.layout.functionSlot))
		return wayBack{pc: pc, sp: built + returnSlot, fp: fp, function: function}, ok
	}
	return wayBack{}, false
}

// returnFromResume is for a builtin that is about to make a frame, above which
// it may have saved the accumulator. If nothing called it, the frame at rbp is its own.
func (r *runtime) returnFromResume(at *unwind.Frame, f *frame) wayBack {
	const deepest = 2 * wordSize
	for slot := at.SP; slot-at.SP <= deepest; slot += wordSize {
		if pc := r.mem.Reader().Word(slot); r.isReturnAddress(pc) {
			return wayBack{pc: pc, sp: slot + wordSize, fp: f.fp}
		}
	}
	return wayBack{ownsFrame: true, fp: f.fp}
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
	if to, ok := machine.JumpAt(r.mem, pc); ok {
		b, _ := r.builtinAt(to)
		return roleOf(b.name)
	}
	return ordinary
}
