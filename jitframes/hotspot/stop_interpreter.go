package hotspot

import (
	"sort"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The interpreter is entered with the Method in rbx and the caller's sp in r13.
// Once the frame is built, r13 points to the bytecode being run.
const (
	methodRegister   = target.RBX
	senderSPRegister = target.R13
	bcpRegister      = target.R13

	// maxCodelets is ten times what any JDK has.
	maxCodelets = 1 << 12
)

// A codelet is one piece of the interpreter.
type codelet struct {
	end  addr
	role codeletRole
}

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

// roleAt finds the role of the codelet at pc, and reports whether the JVM tells it.
func (r *runtime) roleAt(pc addr) (codeletRole, bool) {
	all := r.codelets.Get(r.mem, r.readCodelets)
	if i := sort.Search(len(all), func(i int) bool { return pc < all[i].end }); i < len(all) {
		return all[i].role, true
	}
	return runsInFrame, false
}

func (r *runtime) readCodelets() (all []codelet) {
	in, interpreter := r.reader(), r.codeCache().interpreter
	for at := interpreter.start; interpreter.contains(at) && len(all) < maxCodelets; {
		size, description := in.int(at, "InterpreterCodelet::_size"), in.text(at, "InterpreterCodelet::_description")
		if size <= 0 || in.Err() != nil {
			break
		}
		at = at.Add(size)
		all = append(all, codelet{at, roleOf(description)})
	}
	return all
}

// stopInInterpreter finds out whether rbp is the frame of the code at the stop, or still or again its caller's.
func (r *runtime) stopInInterpreter(step *unwind.Step, f *frame) error {
	var role codeletRole
	var known bool
	lost := r.mem.TrackReadFaults(func() { role, known = r.roleAt(step.Frame.LookupPC()) })
	switch {
	case !known && f.interrupted && lost != nil:
		// The frame may be half built, and hold an earlier call's method.
		return lost
	case role == subroutine:
		f.kind = stubFrame
		return r.stopInStub(step, f)
	case role == intrinsic, f.interrupted && (role == buildsFrame || !known):
		if done, err := r.stopInEntry(step, f); done {
			return err
		}
	}
	// A frame with no other register is under a call to Java, which no exit makes.
	if _, fromNative := step.Frame.Regs.Get(methodRegister); !fromNative {
		return unwind.ErrDeclined
	}
	var exit x64.Exit
	var exits bool
	if lost := r.mem.TrackReadFaults(func() { exit, exits = x64.ExitAt(r.mem, f.pc) }); lost != nil && f.interrupted {
		// The frame may be taken down, and rbp be its caller's.
		return lost
	} else if exits {
		f.kind = stubFrame
		return r.stopInExit(step, f, exit)
	}
	err := r.unwindWhole(step, f)
	// The frame's own copy is only brought up to date for a call. It is shown even if it has no caller.
	if bcp, _ := step.Frame.Regs.Get(bcpRegister); r.methodAt(f.method).bytecode.contains(bcp) {
		var reloads bool
		if lost := r.mem.TrackReadFaults(func() { reloads = r.reloadsBCP(f.pc) }); lost != nil {
			f.bcp = 0
		} else if !reloads {
			f.bcp = bcp
		}
	}
	return err
}

// reloadsBCP reports whether the code at pc is about to load the bytecode pointer from its
// frame. Until then the register may have a callee's, which in a recursion is in the same method.
func (r *runtime) reloadsBCP(pc addr) bool {
	const load, store, maxInstructions = "\x4c\x8b\x6d\xc0", "\x4c\x89\x6d\xc0", 16 // mov r13, [rbp+bcpSlot], and back
	for range maxInstructions {
		here := machine.For(r.space.Arch, r.mem).Decode(pc, nil)
		if loads := r.hasCode(pc, load); loads || here.Control == isa.Call || !here.FallsThrough() || r.hasCode(pc, store) {
			return loads
		}
		pc = here.Next
	}
	return false
}

// stopInEntry unwinds a method whose frame is not yet built, and reports whether it was one.
func (r *runtime) stopInEntry(step *unwind.Step, f *frame) (bool, error) {
	for sim := range machine.Simulate(r.space.Arch, r.mem, step.Frame.Regs, machine.AllEvents) {
		switch event := sim.Event; {
		case !r.codeCache().interpreter.contains(sim.PC):
			sim.Abandon()
		case event == machine.SetsFP:
			c := sim.CallerAt(sim.Target + returnSlot).Only(onlyFP)
			c.SP, _ = sim.Regs.Get(senderSPRegister)
			return true, r.leaveEntry(step, f, c)
		case event == machine.JumpsThrough && !sim.Indexed() && r.isReturnAddress(sim.Target):
			c := sim.CallerAt(sim.SP() - wordSize).Only(onlyFP)
			c.PC = sim.Target
			return true, r.leaveEntry(step, f, c)
		case event == machine.LoadsFP, event == machine.JumpsThrough, event == machine.Returns:
			if f.sp <= f.fp.Add(bcpSlot) {
				return false, nil
			}
			c := machine.CallerState{PC: r.mem.Reader().Word(f.fp + returnSlot), SP: r.mem.Reader().Word(f.fp.Add(senderSPSlot))}
			c.Regs.Set(target.RBP, r.mem.Reader().Word(f.fp))
			if f.sp == f.fp {
				c.SP, _ = step.Frame.Regs.Get(senderSPRegister)
			}
			step.Frame.CFA = f.fp + linkSize
			return true, r.leaveEntry(step, f, c)
		}
	}
	f.kind = stubFrame
	return true, errNoWayBack(f)
}

// leaveEntry names the method that is being entered, if rbx still has it, and resumes its caller.
func (r *runtime) leaveEntry(step *unwind.Step, f *frame, c machine.CallerState) error {
	f.method, _ = step.Frame.Regs.Get(methodRegister)
	m := r.methodAt(f.method)
	if f.bcp = m.bytecode.start; m.err != nil {
		f.kind = stubFrame
	}
	if c.SP == 0 || !r.isReturnAddress(c.PC) {
		return errNoWayBack(f)
	}
	return resume(step, c)
}

// stopInExit unwinds code that has taken its frame down, to return, to pass an
// exception on, or to go on in compiled code.
func (r *runtime) stopInExit(step *unwind.Step, f *frame, exit x64.Exit) error {
	regs := &step.Frame.Regs
	c := machine.CallerState{Regs: *regs}.Only(onlyFP)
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
	if c.SP == 0 || !r.isReturnAddress(c.PC) {
		return errNoWayBack(f)
	}
	return resume(step, c)
}
