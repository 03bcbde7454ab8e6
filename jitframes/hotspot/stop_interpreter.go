package hotspot

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxCodelets is ten times what any JDK has.
const maxCodelets = 1 << 12

// A codeletRole says what a codelet, which is one piece of the interpreter, does with its frame.
type codeletRole uint8

const (
	// runsInFrame is the role of all but a few. Some of them end by taking the frame down.
	runsInFrame codeletRole = iota
	// buildsFrame enters a method, and has built the frame before any call.
	buildsFrame
	// intrinsic enters a method that it may run with no frame.
	intrinsic
	// subroutine is called by the entry of a native method.
	subroutine
)

func roleOf(description string) codeletRole {
	_, kind, enters := strings.Cut(description, "method entry point (kind = ")
	switch {
	case enters && (strings.HasPrefix(kind, "zerolocals") || strings.HasPrefix(kind, "native")):
		return buildsFrame
	case enters:
		return intrinsic
	case description == "slow signature handler", description == "result handlers for native calls":
		return subroutine
	}
	return runsInFrame
}

func (r *runtime) readCodelets() *index[codeletRole] {
	in, all := r.reader(), new(index[codeletRole])
	queue := in.Pointer(0, "AbstractInterpreter::_code")
	at := in.Pointer(queue, "StubQueue::_stub_buffer")
	for end := at.Add(in.Int(queue, "StubQueue::_buffer_limit")); at < end && all.Len() < maxCodelets; {
		size, description := in.Int(at, "InterpreterCodelet::_size"), in.Text(at, "InterpreterCodelet::_description")
		if size <= 0 || in.Err() != nil {
			break
		}
		all.Add(at, at.Add(size), roleOf(description))
		at = at.Add(size)
	}
	return all
}

// stopInInterpreter finds out whether fp is the frame of the code at the stop, or still or again its caller's.
func (r *runtime) stopInInterpreter(step *unwind.Step, f *frame) error {
	var codelets *index[codeletRole]
	fault := r.mem.Probe(func() { codelets = r.codelets.Get(r.mem, r.readCodelets) })
	switch codelet, known := codelets.Find(step.Frame.LookupPC()); {
	case !known && f.interrupted && fault != nil:
		// The frame may be half built, and hold an earlier call's method.
		return fault
	case !known && fault != nil:
		r.mem.NoteFault(fault)
	case codelet.Value == subroutine:
		f.kind = stubFrame
		return r.stopInStub(step, f)
	case codelet.Value == intrinsic, f.interrupted && (codelet.Value == buildsFrame || !known):
		if err := r.stopInEntry(step, f); err != unwind.ErrDeclined {
			return err
		}
	}
	// A frame with no other register is under a call to Java, which no exit makes.
	if !step.Frame.Regs.Known().Has(r.conv.method) {
		return unwind.ErrDeclined
	}
	var exit x64.Exit
	var exits bool
	if fault := r.mem.TrackReadFaults(func() { exit, exits = r.conv.exitAt(r.mem, f.pc) }); fault != nil && f.interrupted {
		// The frame may be taken down, and fp be its caller's.
		return fault
	} else if exits {
		return r.stopInExit(step, f, exit)
	}
	err := r.unwindInterpreted(step, f)
	// The frame's own copy is only brought up to date for a call. It is shown even if it has no caller.
	if bcp, _ := step.Frame.Regs.Get(r.conv.bcp); r.methodAt(f.method).bytecode.Contains(bcp) {
		var reloads bool
		if r.mem.Probe(func() { reloads = r.reloadsBCP(f.pc) }) != nil {
			f.bcp = 0 // so the line is unknown
		} else if !reloads {
			f.bcp = bcp
		}
	}
	return err
}

// reloadsBCP reports whether the code at pc is about to load the bytecode pointer from its
// frame. Until then the register may have a callee's, which in a recursion is in the same method.
func (r *runtime) reloadsBCP(pc addr) bool {
	const maxInstructions = 16
	slot := isa.Operand{Reg: r.space.Arch.FP, Offset: r.conv.bcpSlot}
	stores := func(c isa.Change) bool { return c.Op == isa.Store && c.A == slot && c.B.Reg == r.conv.bcp }
	for range maxInstructions {
		here := r.code.Decode(pc, nil)
		if from, _ := here.LoadInto(r.conv.bcp); from == slot || here.Control == isa.Call || !here.FallsThrough() || slices.ContainsFunc(here.Changes, stores) {
			return from == slot
		}
		pc = here.Next
	}
	return false
}

// stopInEntry unwinds a method whose frame is not yet built, and declines one whose frame is.
func (r *runtime) stopInEntry(step *unwind.Step, f *frame) error {
	for sim := range machine.Simulate(step.Arch, r.mem, step.Frame.Regs, machine.AllEvents) {
		var c machine.CallerState
		switch event := sim.Event; {
		case !f.blob.code.Contains(sim.PC):
			sim.Abandon()
			continue
		case event == machine.SetsFP:
			c = sim.CallerAt(sim.Target + returnSlot)
			c.SP, _ = sim.Regs.Get(r.conv.senderSP)
		case event == machine.JumpsThrough && !sim.Indexed() && r.isReturnAddress(sim.Target):
			c = sim.CallerAt(sim.SP() - wordSize)
			c.PC = sim.Target
		case event != machine.LoadsFP && event != machine.JumpsThrough && event != machine.Returns:
			continue
		case f.sp <= f.fp.Add(r.conv.bcpSlot):
			return unwind.ErrDeclined
		default:
			in := r.mem.Reader()
			c.Regs.Set(step.Arch.FP, in.Word(f.fp))
			if c.PC, c.SP = in.Word(f.fp+returnSlot), in.Word(f.fp.Add(r.conv.senderSPSlot)); f.sp == f.fp {
				c.SP, _ = step.Frame.Regs.Get(r.conv.senderSP)
			}
			step.Frame.CFA = f.fp + recordSize
		}
		// The method that is being entered is named if its register still has it.
		f.method, _ = step.Frame.Regs.Get(r.conv.method)
		m := r.methodAt(f.method)
		if f.bcp = m.bytecode.Start; m.name == "" {
			f.kind = stubFrame
		}
		return r.resumeChecked(step, f, c)
	}
	f.kind = stubFrame
	return errNoCaller(f)
}

func (r *runtime) resumeChecked(step *unwind.Step, f *frame, c machine.CallerState) error {
	if c.SP == 0 || !r.isReturnAddress(c.PC) {
		return errNoCaller(f)
	}
	return resume(step, r.onlyFP(c))
}

// stopInExit unwinds code that has taken its frame down, to return, to pass an
// exception on, or to go on in compiled code.
func (r *runtime) stopInExit(step *unwind.Step, f *frame, exit x64.Exit) error {
	regs := &step.Frame.Regs
	c := machine.CallerState{Regs: *regs}
	c.SP, _ = regs.Get(exit.SP)
	if c.PC, _ = regs.Get(exit.Return); !exit.Popped {
		c.PC = r.mem.Reader().Word(f.sp)
	}
	if exit.Moved {
		// Both registers may be used for a call, but are back by the jump that ends the code.
		if end := machine.First(step.Arch, r.mem, *regs, machine.JumpsThrough|machine.Returns); end != nil {
			c.PC, _ = end.Regs.Get(exit.Return)
			if top, _ := end.Word(end.SP()); top != c.PC || c.SP < end.SP() {
				c.SP = end.SP()
			}
		}
	}
	f.kind = stubFrame
	return r.resumeChecked(step, f, c)
}
