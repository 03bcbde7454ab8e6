package unwind

import (
	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Fault is a signal that an instruction has raised, as against one that was sent.
type Fault struct {
	// Signal is zero if the fault is one of SIGSEGV and SIGBUS, and nothing tells which.
	Signal unix.Signal
	// Addr is the address that caused it, if HasAddr.
	Addr    target.Addr
	HasAddr bool
}

// FaultAt returns the fault for which the kernel has built a signal frame, or nil if the signal was another.
// sp is that of the frame's trampoline. fatal is the signal that ended the thread, or zero.
func FaultAt(space *object.Space, sp target.Addr, fatal unix.Signal) *Fault {
	code, r := machine.For(space.Arch, space.Mem), space.Mem.Reader()
	regs := savedRegisters(code, r, sp)
	if r.Err() != nil {
		return nil
	}
	seen := code.SignalFault(sp, &regs)
	if seen.Signal == 0 {
		return nil
	}
	fault := &Fault{seen.Signal, seen.Addr, seen.HasAddr}
	pc, _ := regs.Get(space.Arch.PC)
	mapping, mapped := space.Mapping(seen.Addr)
	isUsable := mapped && !mapping.Inaccessible && !mapping.Reserved && !mapping.Presumed
	told := toldSignal(r, sp.Add(code.SignalInfo()), seen)
	switch {
	case seen.MayBeRetry && fatal != seen.Signal && told != unix.SIGBUS && isUsable && mapping.Path == "" && (seen.Addr != pc || mapping.Executable):
		return nil
	case told != 0:
		fault.Signal = told
	case seen.Unproven && fatal != seen.Signal:
		return nil
	case !seen.MayBeBus || !isUsable || mapping.Path == "" || mapping.Path[0] == '[':
	// What is left is a page of a file. Either that has ended before it, or it may not be written.
	case seen.IsRead:
		fault.Signal = unix.SIGBUS
	case fatal == unix.SIGSEGV, fatal == unix.SIGBUS:
		fault.Signal = fatal
	case space.Module(seen.Addr) == nil:
		fault.Signal = 0
	}
	return fault
}

func savedRegisters(code machine.Code, r *target.Reader, sp target.Addr) (regs target.Registers) {
	offset, order := code.SignalRegisters()
	for i, reg := range order {
		regs.Set(reg, r.Word(sp.Add(offset+int64(i)*target.WordSize)))
	}
	return regs
}

// toldSignal returns the number in a siginfo_t, if that tells of the fault that was seen. The
// kernel fills one in only for a handler with SA_SIGINFO, and otherwise leaves what was on the stack.
func toldSignal(r *target.Reader, info target.Addr, seen isa.Fault) unix.Signal {
	const errnoAt, codeAt, addrAt, lastFaultCode, sentByKernel = 4, 8, 16, 15, 0x80
	signal, code, addr := unix.Signal(r.I32(info)), r.I32(info+codeAt), r.Word(info+addrAt)
	switch {
	case r.I32(info+errnoAt) != 0 || r.Err() != nil:
	case signal != seen.Signal && !(signal == unix.SIGBUS && seen.MayBeBus):
	case !seen.HasAddr && code == sentByKernel, 0 < code && code <= lastFaultCode && (!seen.HasAddr || addr == seen.Addr):
		return signal
	}
	return 0
}

// FaultBelow is FaultAt for a handler that has returned, after it raised the fatal signal again while that was
// blocked, as node's does. Its frame then lies below the stack, and has the very registers that the thread has.
func FaultBelow(space *object.Space, regs *target.Registers, fatal unix.Signal) *Fault {
	const alignment, largestFrame = 16, 16 << 10
	code, r := machine.For(space.Arch, space.Mem), space.Mem.Reader()
	_, order := code.SignalRegisters()
	sp, _ := regs.Get(space.Arch.SP)
search:
	for at := sp &^ (alignment - 1); sp-at < largestFrame; at -= alignment {
		saved := savedRegisters(code, r, at)
		for _, reg := range order {
			now, known := regs.Get(reg)
			if then, _ := saved.Get(reg); !known || then != now || r.Err() != nil {
				r.Reset()
				continue search
			}
		}
		return FaultAt(space, at, fatal)
	}
	return nil
}
