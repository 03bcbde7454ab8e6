package glibc

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The kernel refuses a priority-inheriting mutex that would close a cycle, or whose owner is gone.
// glibc then sleeps on a word of its own stack, and keeps no trace of the mutex. Only its caller knows.

func isRefused(futex unwind.Futex, frames []unwind.Frame) bool {
	return futex.Op != unwind.FutexLockPI && futex.Value == 0 && len(frames) > 1 && frames[0].SP <= futex.Addr && futex.Addr < frames[1].CFA
}

func (l *Locks) refusedWait(code *functions, thread unwind.Thread, frames []unwind.Frame) *unwind.Status {
	status := &unwind.Status{Reason: "mutex"}
	last := slices.IndexFunc(frames, func(f unwind.Frame) bool { return code.families[mutex].has(f.LookupPC()) })
	if last < 0 || last+1 == len(frames) {
		return status
	}
	caller, r := &frames[last+1], l.space.Mem.Reader()
	at := l.argumentOf(caller, code.families[mutex])
	if at == 0 {
		status.NeedsRegisters = l.space.Arch.CalleeSaved()&^caller.Regs.Known() != 0
		return status
	}
	// The argument may have come from memory that has changed since, so the mutex must bear it out.
	owner := mutexHolder(r, at)
	isOwn := owner != 0 && owner == l.space.Pthreads().OwnID(thread.Pointer)
	if r.U32(at+mutexKind)&inherits != 0 && (isOwn || r.U32(at)&hasWaiters != 0) && r.Err() == nil {
		status.Objects, status.Owner.OwnID = []addr{at}, owner
	}
	return status
}

var firstArgument = map[*target.Arch]target.Reg{target.AMD64: target.RDI, target.ARM64: target.X0}

// argumentOf works out again what a frame has passed first to one of the callees, or to a
// stub that leads there. It returns zero if it cannot.
func (l *Locks) argumentOf(frame *unwind.Frame, callees spans) addr {
	arch, regs := l.space.Arch, frame.Regs
	start, written := l.blockBefore(frame.PC)
	if start == 0 {
		return 0
	}
	regs.Forget(written | ^(arch.Preserved | target.SetOf(arch.SP)))
	regs.Set(arch.PC, start)
	for state := range machine.Simulate(arch, l.space.Mem, regs, machine.AllEvents) {
		switch {
		case callees.has(state.Target):
			argument, _ := state.Regs.Get(firstArgument[arch])
			return argument
		case state.Next == frame.PC && state.Target != 0:
			state.Enter()
		case state.Event != machine.SetsFP && state.Event != machine.LoadsFP:
			return 0
		}
	}
	return 0
}

// blockBefore returns the start of the instructions that always run before the call
// that returns to ret, or zero, and the registers that they change.
func (l *Locks) blockBefore(ret addr) (start addr, written target.RegSet) {
	module := l.space.Module(ret - 1)
	if module == nil {
		return 0, 0
	}
	entry, err := module.FrameEntry(ret - 1)
	if err != nil || entry.End-entry.Start > maxCaller {
		return 0, 0
	}
	code, end := machine.For(l.space.Arch, l.space.Mem), addr(entry.End)+module.Bias
	start = addr(entry.Start) + module.Bias
	var in isa.Instruction
	for pc := start; pc < end; pc = in.Next {
		if in = code.Decode(pc, in.Changes[:0]); in.Control == isa.Invalid {
			return 0, 0
		}
		if to := in.JumpTarget(); to < ret {
			start = max(start, to)
		}
		if in.Next < ret && (in.Control != isa.Continue || changes(&in).Has(l.space.Arch.SP)) {
			start = max(start, in.Next)
		}
	}
	for in = code.Decode(start, nil); in.Next < ret && in.Control == isa.Continue; in = code.Decode(in.Next, nil) {
		written |= changes(&in)
	}
	return start, written
}

// maxCaller bounds the code that is decoded for one thread.
const maxCaller = 64 << 10

func changes(in *isa.Instruction) target.RegSet {
	set := in.Clobbers
	for _, change := range in.Changes {
		set |= target.SetOf(change.Reg)
	}
	return set &^ target.SetOf(isa.Scratch, isa.Zero)
}
