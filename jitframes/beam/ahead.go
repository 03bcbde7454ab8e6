package beam

import (
	"cmp"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// runAhead simulates the frame's code, and shows visit each call, jump and return until that returns false.
// Code saves its sp by way of a vector register, which the simulation does not follow, so that is made up for.
func (s *stepper) runAhead(visit func(*machine.SimState) bool) {
	const events = machine.Returns | machine.Calls | machine.Jumps | machine.JumpsThrough | machine.SwitchesSP | machine.LoadsSP
	stop := s.savedSP()
	s.ownSP = s.Frame.SP
	for sim := range machine.Simulate(s.Arch, s.mem, s.Frame.Regs, events) {
		switch {
		case sim.Event != machine.SwitchesSP && sim.Event != machine.LoadsSP:
			if !visit(sim) {
				return
			}
		case s.onThreadStack(s.ownSP):
			s.ownSP = cmp.Or(sim.Target, s.ownSP)
		case s.onThreadStack(sim.Target) && !s.onThreadStack(sim.SP()):
			sim.Store(stop, sim.SP())
			if fp, known := sim.Regs.Get(s.Arch.FP); known && s.code().framePointers {
				sim.Store(stop+word, fp)
			}
		}
	}
}

// savedSP returns the address of the process's stop.
func (s *stepper) savedSP() target.Addr { return s.fields.stop.At(s.mem.Reader(), s.process.addr) }

func (s *stepper) errLost() error {
	if !s.Frame.Regs.Known().Has(s.Arch.FP) {
		_, err := s.Need(s.Arch.FP)
		return err
	}
	return fmt.Errorf("the Erlang code at %v does not show where its frame ends", s.Frame.PC)
}

// leaveFunction finds the caller of a function whose slots may not all be in order. They are once
// it returns, or comes to where the stack can be scanned. A slot that it fills on the way is one of its own.
func (s *stepper) leaveFunction() error {
	var caller link
	err := s.errLost()
	s.runAhead(func(sim *machine.SimState) bool {
		from := sim.SP()
		if s.onThreadStack(from) {
			return true
		}
		to := s.placeOf(s.pastTrampoline(sim.Target))
		switch sim.Event {
		case machine.Calls:
			if to.kind >= fragment && !to.scans() && s.mayReturn(to) {
				return true
			}
		case machine.Jumps:
			if to == s.at {
				return true
			}
		case machine.JumpsThrough:
			if sim.Indexed() && sim.Operand.Index != s.regCodeIndex { // by a table of clauses
				if to != s.at {
					sim.Abandon()
				}
				return true
			}
		}
		if sim.Event != machine.Returns && to.kind == raiser {
			from += s.returnSize() // it has pushed the place of the error
		}
		caller, err = s.scannedCaller(from, func(slot target.Addr) (target.Addr, error) {
			if sim.Wrote(slot) {
				return emptyList, nil
			}
			return s.mem.Word(slot)
		})
		return false
	})
	if err != nil {
		return err
	}
	return s.returnTo(caller, nil)
}

// returnSize is what a call and the callee's first instructions push.
func (s *stepper) returnSize() target.Addr {
	if s.code().framePointers {
		return 2 * word
	}
	return word
}

func (r *runtime) pastTrampoline(pc target.Addr) target.Addr {
	if r.placeOf(pc).kind == trampoline {
		if to, jumps := machine.For(r.space.Arch, r.mem).JumpAt(pc); jumps {
			return to
		}
	}
	return pc
}

// mayReturn reports whether a fragment has a return, or jumps to one that has. What follows a call of another is not its continuation.
func (r *runtime) mayReturn(at *place) bool {
	places := []*place{at}
	for i := 0; i < len(places); i++ {
		for in := range r.instructions(places[i].start, places[i].end) {
			if in.Control == isa.Return {
				return true
			}
			if to := in.JumpTarget(); i == 0 && to != 0 && to-at.start >= at.end-at.start {
				places = append(places, r.placeOf(to))
			}
		}
	}
	return false
}

// leaveFragment finds the caller of shared code. A path that returns shows it best. Without one,
// the code is on its way to a function, a handler or the scheduler, and shows how the process goes on.
func (s *stepper) leaveFragment() error {
	var caller link
	var regs *target.Registers
	var err error
	switch {
	case s.at.kind == schedulerLoop && !s.Frame.Interrupted:
		caller, err = s.parkedCaller(s.process.resume, s.process.stop)
	case s.at.kind == raiser && !s.Frame.Interrupted:
		caller, err = s.raisingCaller(s.process.stop, s.mem.Word)
	case s.isCollecting():
		caller, err = s.scannedCaller(s.process.stop, s.mem.Word)
	default:
		caller, regs, err = s.followFragment()
	}
	switch {
	case err != nil:
		return err
	case caller.pc == 0:
		return s.returnToScheduler()
	}
	return s.returnTo(caller, regs)
}

// followFragment returns a zero caller for a process that is about to end.
func (s *stepper) followFragment() (caller link, regs *target.Registers, err error) {
	err = s.errLost()
	settled := false
	s.runAhead(func(sim *machine.SimState) bool {
		in, to := s.placeOf(sim.PC), s.placeOf(sim.Target)
		switch {
		case sim.Event == machine.Returns:
			caller, err = s.returningCaller(sim, in)
			regs = new(sim.Caller().Regs)
			return false
		case sim.Event == machine.Calls && in.kind != raiser && in.kind != killer && in.kind != schedulerLoop,
			sim.Event != machine.Calls && to.kind >= trampoline:
			return true
		case !settled:
			caller, err = s.continuation(sim, in, to)
			settled = true
		}
		sim.Abandon()
		return s.at.kind != schedulerLoop // its other paths are those of other processes
	})
	return caller, regs, err
}

func (s *stepper) returningCaller(sim *machine.SimState, in *place) (link, error) {
	slot := sim.SP()
	pc, err := s.mem.Word(slot)
	switch {
	case err != nil:
		return link{}, err
	case pc != sim.Target:
		// Tracing keeps the address elsewhere while it adds frames. The traced function has yet to start.
		return s.scannedCaller(s.ownSP, s.mem.Word)
	case in.scans():
		return s.scannedCaller(slot, s.mem.Word)
	case s.placeOf(pc-1).kind == unlisted:
		return link{}, s.whyUnlisted(s.placeOf(pc-1), pc)
	}
	// No collection is under way, so the block is right.
	s.stack = stack{runtime: s.runtime, end: s.process.heapEnd}
	return link{pc: pc, sp: slot + word, scannable: s.at.kind != trampoline && s.followsErlangCall(pc)}, nil
}

// followsErlangCall reports whether a return address is that of a function's call, after which there may be no code.
// Short fragments are called directly, or through a constant.
func (s *stepper) followsErlangCall(pc target.Addr) bool {
	const throughConstant = 6
	code := machine.For(s.Arch, s.mem)
	callee, _ := code.CallBefore(pc)
	in := code.Decode(pc-throughConstant, nil)
	if at, loads := in.LoadInto(isa.Scratch); callee == 0 && in.Control == isa.Call && in.Next == pc && loads && at.IsConstant() {
		callee, _ = s.mem.Word(target.Addr(at.Offset))
	}
	return pc&tagMask == 0 && s.placeOf(callee).kind < trampoline
}

// continuation returns the newest frame of a process whose code does not return from here.
func (s *stepper) continuation(sim *machine.SimState, in, to *place) (link, error) {
	sp, known := sim.SP(), true
	if s.onThreadStack(sp) {
		sp, known = sim.Word(s.savedSP())
	}
	resume, _ := sim.Word(s.fields.resume.At(s.mem.Reader(), s.process.addr))
	read := func(slot target.Addr) (target.Addr, error) {
		if value, known := sim.Word(slot); known {
			return value, nil
		}
		return s.mem.Word(slot)
	}
	switch {
	case !known:
		return link{}, s.errLost()
	case sp > s.ownSP && !s.onThreadStack(s.ownSP) && s.holdsReturn(sp-word):
		return s.realCaller(sp - word) // which the code is about to drop
	case in.kind == killer, in.kind == schedulerLoop && s.placeOf(resume).kind == killer:
		return link{}, nil
	case in.kind == schedulerLoop:
		return s.parkedCaller(resume, sp)
	case sim.Event == machine.Calls:
		caller, err := s.raisingCaller(sp, read)
		if slot := caller.sp - word; err == nil && slot >= s.ownSP && sim.Wrote(slot) && s.holdsReturn(slot) {
			return s.realCaller(slot) // which the code is about to round down
		}
		return caller, err
	case to.isFunction() && sim.Target > to.body:
		return s.parkedCaller(sim.Target, sp)
	}
	return s.scannedCaller(sp, read) // a tail call
}

// holdsReturn reports whether a slot points into a function. It need not be aligned.
func (s *stepper) holdsReturn(slot target.Addr) bool {
	return s.placeOf(s.mem.Reader().Word(slot) - 1).isFunction()
}

// realCaller returns the frame whose return address is in a slot, above which the stack can be scanned.
func (s *stepper) realCaller(slot target.Addr) (link, error) {
	pc, err := s.mem.Word(slot)
	return link{pc: pc, sp: slot + word, scannable: true}, cmp.Or(err, s.openStack(slot+word))
}

// raisingCaller returns the newest frame of a process whose exception is being handled. Its stack
// starts with the place of the error, and later with the return address into the handler's frame.
func (s *stepper) raisingCaller(sp target.Addr, read slotReader) (link, error) {
	if top, err := read(sp); err == nil && top&tagMask != 0 {
		sp -= word // that address has just been popped
	}
	caller, err := s.scannedCaller(sp, read)
	if err != nil {
		return caller, err
	}
	// A call of a bad fun has both its own address and its return address there.
	const longestCall = 8
	if slot, pc, err := s.stack.nextReturn(caller.sp, read, false); err == nil && slot < caller.sp+s.returnSize() && pc-caller.pc-1 < longestCall {
		caller.pc, caller.sp = pc, slot+word
	}
	_, followsCall := machine.For(s.Arch, s.mem).CallBefore(caller.pc)
	caller.exact = !followsCall && s.placeOf(caller.pc).kind == function
	return caller, nil
}
