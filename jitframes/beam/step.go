package beam

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gdb knows a frame by its SecondCFA, which must last while the collector moves the stack.
// So that is no address, but counts down by the frame's depth from a number that is the process's own.
const (
	depthBits = 40
	pidMask   = 1<<22 - 1
)

// A link is what a step hands on about the caller that it has found.
type link struct {
	pc, sp target.Addr
	// scannable means that the caller's slots are all in order.
	scannable bool
	// exact means that pc is where the caller goes on or has failed, and follows no call.
	exact  bool
	awaits builtin
	run    *run
}

// A run is the frames of one process on one scheduler.
type run struct {
	process process
	stack   stack
	// foot is the sp with which the scheduler calls C. It is every frame's CFA, since gdb wants those in order.
	foot target.Addr
	// dirtyCaller is the caller of a dirty scheduler's loop, and nil on a normal one.
	dirtyCaller *machine.CallerState
}

// A stepper unwinds one frame.
type stepper struct {
	*runtime
	*unwind.Step
	*run
	found *activation
	at    *place
	// ownSP is the frame's sp on the process's stack, once running ahead has shown it.
	ownSP target.Addr
}

// ThreadSP implements unwind.StackSwitcher.
func (*runtime) ThreadSP(frame *unwind.Frame) (sp, depth target.Addr) {
	return frame.CFA, frame.SecondCFA
}

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	frame := step.Frame
	s := stepper{runtime: r, Step: step, found: &activation{runtime: r, site: site{frame.LookupPC(), frame.Interrupted}}}
	if r.space.Module(frame.LookupPC()) != nil {
		return s.found, s.unwindDirtyLoop()
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	var from link
	if inner, ok := step.Inner.(*activation); ok && !frame.Interrupted && inner.caller.pc == frame.PC && inner.caller.sp == frame.SP {
		from = inner.caller
	}
	if s.run, s.found.awaits = from.run, from.awaits; from.exact {
		s.found.pc = frame.PC
	}
	s.at = r.placeOf(s.found.pc)
	frame.Start = s.at.start
	return s.found, s.unwind(from)
}

func (s *stepper) unwind(from link) error {
	if s.at.kind == unlisted {
		return s.whyUnlisted(s.at, s.Frame.PC)
	}
	if s.run == nil {
		if err := s.beginRun(); err != nil {
			return err
		}
	}
	s.Frame.CFA = s.foot
	switch {
	case s.at.kind == exitStub, s.at.kind == killer, s.process.addr == 0:
		return s.returnToScheduler()
	case from.scannable:
		slot, pc, err := s.stack.nextReturn(s.Frame.SP, s.mem.Word, s.at.kind == stub)
		if err != nil {
			return err
		}
		return s.returnTo(link{pc: pc, sp: slot + word, scannable: true}, nil)
	case s.at.isFunction() && !s.isCollecting():
		return s.leaveFunction()
	}
	s.found.runs = s.runningBuiltin()
	return s.leaveFragment()
}

// beginRun finds the scheduler's frame and its process, which is left zero if it has none that runs code.
func (s *stepper) beginRun() (err error) {
	s.run = new(run)
	if s.foot, err = s.findFoot(); err != nil {
		return err
	}
	addr, known := s.Frame.Regs.Get(s.regProcess)
	// Between two processes the register is stale.
	if !known || s.at.kind == schedulerLoop {
		if addr, err = s.scheduledProcess(s.Thread, nil); err != nil || addr == 0 {
			if s.at.kind == schedulerLoop {
				return nil
			}
			_, err = s.Need(s.regProcess)
			return err
		}
		if !known && s.at.kind != schedulerLoop {
			s.Frame.Regs.Set(s.regProcess, addr)
		}
	}
	p, err := s.processAt(addr)
	// A BIF goes on for a moment after it has had its process exit.
	if err != nil || p.state&freeFlag != 0 || p.hasEnded() && !s.at.isFunction() && !s.at.scans() {
		return err
	}
	s.process = p
	return s.followCollection()
}

// onThreadStack reports whether code with this sp has left the process's stack, to call C.
func (s *stepper) onThreadStack(sp target.Addr) bool {
	const arguments = 16 * word
	return s.foot-sp <= arguments
}

// openStack finds the end of the process's stack, given a place on it from which it can be scanned.
func (s *stepper) openStack(sp target.Addr) (err error) {
	if s.stack.end != 0 {
		return nil
	}
	s.stack, err = s.stackOf(&s.process, sp)
	return err
}

// returnTo makes a frame on the process's stack the caller. regs has more of its registers, or is nil.
func (s *stepper) returnTo(caller link, regs *target.Registers) error {
	caller.run = s.run
	s.found.caller = caller
	depth := s.stack.end - caller.sp + word
	if s.dirtyCaller == nil {
		s.Keep(target.SetOf(s.regScheduler))
		s.Set(s.regProcess, s.process.addr)
	}
	if s.at != nil {
		s.Frame.SecondCFA = s.process.top() - depth
	}
	if regs != nil {
		s.SetFrom(regs, s.Arch.Preserved)
	}
	s.Set(s.Arch.SP, caller.sp)
	s.Set(s.Arch.PC, caller.pc)
	if s.Tracing() {
		s.Notef("the caller's frame is at %v, on the stack of the Erlang process at %v", caller.sp, s.process.addr)
	}
	return nil
}

// top is the SecondCFA of the exit address.
func (p *process) top() target.Addr { return (p.pid>>immediateBits&pidMask + 1) << depthBits }

// parkedCaller returns the newest frame of a process that has saved this pc and sp.
func (s *stepper) parkedCaller(resume, sp target.Addr) (link, error) {
	state, err := s.parkedAt(resume)
	if err != nil {
		return link{}, err
	}
	if state.pc != 0 {
		return link{pc: state.pc, sp: sp, scannable: true, exact: true}, s.openStack(sp)
	}
	caller, err := s.scannedCaller(sp, s.mem.Word)
	caller.awaits = state.awaits
	return caller, err
}

// scannedCaller returns the frame of the first return address from sp on.
func (s *stepper) scannedCaller(sp target.Addr, read slotReader) (link, error) {
	if err := s.openStack(sp); err != nil {
		return link{}, err
	}
	slot, pc, err := s.stack.nextReturn(sp, read, s.at != nil && s.at.kind == stub)
	return link{pc: pc, sp: slot + word, scannable: true}, err
}

// runningBuiltin names the BIF or NIF that a fragment has called, where the emulator's record is sure to be of that call.
func (s *stepper) runningBuiltin() builtin {
	if s.Frame.Interrupted || !s.at.scans() {
		return builtin{}
	}
	f, read := &s.fields, s.mem.Reader()
	found := builtin{bifKind, read.Word(f.current.At(read, s.process.addr))}
	switch s.at.kind {
	case lightBIFCaller:
		found.name = f.exportName.At(read, read.Word(f.calledExport.At(read, s.foot)))
	case bifCaller:
		// A BIF that is about to trap has recorded the next function, and a pc elsewhere.
		const toFirstInstruction = nameSize + 2*word
		if s.process.resume-found.name > toFirstInstruction {
			return builtin{}
		}
	case nifCaller:
		// The fragment's callee makes the record.
		if pc, _ := s.Stopped.Get(s.Arch.PC); s.emulator.Contains(pc) {
			if caller, err := s.nativeCaller(s.Stopped, true); err == nil && caller.SP == s.Frame.SP {
				return builtin{}
			}
		}
		found.kind = nifKind
	default:
		return builtin{}
	}
	if read.Err() != nil {
		return builtin{}
	}
	return found
}
