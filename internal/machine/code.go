package machine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine/arm64"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/target"
)

// Code is the machine code of a process.
//
// A pc comes with interrupted, which is false if it is a return address.
type Code struct {
	architecture
	arch *target.Arch
	mem  *target.Memory
}

// For returns the reader of an architecture's code in mem.
func For(arch *target.Arch, mem *target.Memory) Code {
	if arch == target.ARM64 {
		return Code{arm64.Code{Mem: mem}, arch, mem}
	}
	return Code{x64.Code{Mem: mem}, arch, mem}
}

// An architecture is what must be written anew for each kind of CPU.
type architecture interface {
	// Decode says what the instruction at pc does. Its Changes are appended to buffer, which may be nil.
	Decode(pc target.Addr, buffer []isa.Change) isa.Instruction
	// CallBefore reports whether a call instruction ends at ret. callee is its
	// target if it is direct, and otherwise zero.
	CallBefore(ret target.Addr) (callee target.Addr, ok bool)
	// Popped is how many bytes of arguments the call before ret is seen to take off the stack.
	Popped(ret target.Addr) int64
	// Addresses lists what a piece of code that lies at start may address relative
	// to its own place. Some may be no more than bytes that read so.
	Addresses(code []byte, start target.Addr) []target.Addr
	// MayBeginFrame reports whether the bytes at pc read as a prologue's first use of the stack.
	MayBeginFrame(pc target.Addr) bool
	// MayFollowTrap reports whether a thread may be stopped at pc by a trap that it has passed.
	MayFollowTrap(pc target.Addr) bool

	// InSignalTrampoline reports whether pc is in the code to which a signal handler returns.
	InSignalTrampoline(pc target.Addr) bool
	// SignalRegisters lists the words that the kernel has saved from an offset above
	// that code's sp. The flags follow them.
	SignalRegisters() (offset int64, order []target.Reg)
	// SignalInfo is the offset of the siginfo_t above that sp.
	SignalInfo() int64
	// SignalFault says how the instruction failed for which a handler was called. regs are those that were saved.
	SignalFault(sp target.Addr, regs *target.Registers) isa.Fault
	// IsFiberBase reports whether the code to which a makecontext fiber returns starts at pc.
	IsFiberBase(pc target.Addr) bool
	// IsStartup reports whether an ELF entry point has a program's start-up code, or the loader's.
	IsStartup(entry target.Addr) (isProgram, isLoader bool)
	// AfterClone returns the end of a clone system call shortly before pc, or zero.
	AfterClone(pc target.Addr) target.Addr
}

// JumpAt returns the target of the instruction at pc, if that is a jump, direct or through a global.
func (c Code) JumpAt(pc target.Addr) (target.Addr, bool) {
	in := c.Decode(pc, nil)
	if at, loads := in.LoadInto(isa.Scratch); in.Control == isa.Jump && loads && at.IsConstant() {
		to, err := c.mem.Word(target.Addr(at.Offset))
		return to, err == nil
	}
	return in.JumpTarget(), in.Control == isa.Jump && !in.JumpsThrough()
}

// SignalContext reports whether pc is in a signal trampoline. If so it lists
// the interrupted registers, at offsets from the trampoline's sp.
func (c Code) SignalContext(pc target.Addr) (slots []Slot, ok bool) {
	if !c.InSignalTrampoline(pc) {
		return nil, false
	}
	offset, order := c.SignalRegisters()
	for i, reg := range order {
		slots = append(slots, Slot{reg, offset + int64(i)*target.WordSize})
	}
	return slots, true
}

// SignalFlags returns the flags of the code that a signal interrupted, given its trampoline's pc and sp.
func (c Code) SignalFlags(pc, sp target.Addr) target.Flags {
	offset, order := c.SignalRegisters()
	if register, err := c.mem.Word(sp.Add(offset + int64(len(order))*target.WordSize)); err == nil && c.InSignalTrampoline(pc) {
		return c.arch.DecodeFlags(register)
	}
	return target.Flags{}
}

// InStartup reports whether pc is in the start-up code at an ELF entry point.
func (c Code) InStartup(entry, pc target.Addr) bool {
	const longest = 256
	if pc-entry >= longest {
		return false
	}
	// A program's first call never returns, and anything may follow it. The
	// loader goes on, to run constructors and jump to the program.
	isProgram, isLoader := c.IsStartup(entry)
	for at, goesOn := entry, isProgram || isLoader; goesOn; {
		in := c.Decode(at, nil)
		if at = in.Next; in.Control != isa.Invalid && pc < at {
			return true
		}
		goesOn = in.FallsThrough() && (in.Control != isa.Call || isLoader)
	}
	return false
}

// A CloneSide tells the thread that called clone from the one that it made.
type CloneSide uint8

const (
	NotInClone CloneSide = iota
	OnBothSides
	OnNewSide
)

// InClone says which threads can be at pc, if it follows a clone system call. There
// the new thread branches off, clears its frame pointer, calls its function and exits.
func (c Code) InClone(pc target.Addr) CloneSide {
	const reach = 64
	clearsFP := func(change isa.Change) bool {
		return change.Reg == c.arch.FP && change.A == isa.Constant(0) && change.B == isa.Constant(0)
	}
	resume, parted := c.AfterClone(pc), false
	for at := resume; resume != 0 && at < resume+reach; {
		in := c.Decode(at, nil)
		parts := !parted && slices.ContainsFunc(in.Changes, clearsFP)
		switch parted, at = parted || parts, in.Next; {
		case parts && pc < in.PC:
			return OnBothSides
		case parted && pc < in.Next:
			return OnNewSide
		case in.Control == isa.Invalid, parted && (in.IsSyscall || !in.FallsThrough()):
			return NotInClone
		}
	}
	return NotInClone
}

// IsNewThread reports whether a thread that is OnBothSides is the new one.
func (Code) IsNewThread(regs *target.Registers) bool {
	const resultRegister target.Reg = 0 // rax and x0
	result, known := regs.Get(resultRegister)
	return known && result == 0
}
