package machine

import "github.com/jitbt/jitbt/internal/target"

// Code is what is known about one architecture's instructions.
//
// A pc comes with interrupted, which is false if it is a return address.
type Code interface {
	// CallBefore reports whether a call instruction ends at ret. callee is its
	// target if it is direct, and otherwise zero.
	CallBefore(ret target.Addr) (callee target.Addr, ok bool)
	// Layout works out the frame at pc from the instructions around it. start
	// and end bound the function, and are zero if unknown.
	Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool)
	// Addresses lists what a piece of code that lies at start may address relative
	// to its own place. Some may be no more than bytes that read so.
	Addresses(code []byte, start target.Addr) []target.Addr

	// Effect says what the instruction at pc does. Its Changes are appended to buffer.
	Effect(pc target.Addr, buffer []Change) Effect
	// MayBeginFrame reports whether the bytes at pc read as a prologue's first use of the stack.
	MayBeginFrame(pc target.Addr) bool
	// MayFollowTrap reports whether a thread may be stopped at pc by a trap that it has passed.
	MayFollowTrap(pc target.Addr) bool
	// Popped is how many bytes of arguments the call before ret is seen to take off the stack.
	Popped(ret target.Addr) int64

	// SignalContext reports whether pc is in a signal trampoline. If so it lists
	// the interrupted registers, at offsets from the trampoline's sp.
	SignalContext(pc target.Addr) ([]Slot, bool)
	// IsFiberBase reports whether the code to which a makecontext fiber returns starts at pc.
	IsFiberBase(pc target.Addr) bool
	// InStartup reports whether pc is in the start-up code at an ELF entry point.
	InStartup(entry, pc target.Addr) bool
	// InClone says which threads can be at pc, if it follows a clone system call.
	InClone(pc target.Addr) CloneSide
	// IsNewThread reports whether a thread that is OnBothSides is the new one.
	IsNewThread(regs *target.Registers) bool
}

// For returns the reader of an architecture's code in mem.
func For(arch *target.Arch, mem *target.Memory) Code { return readers[arch](mem) }

var readers = map[*target.Arch]func(*target.Memory) Code{
	target.AMD64: func(mem *target.Memory) Code { return x64{mem} },
	target.ARM64: func(mem *target.Memory) Code { return arm64{mem} },
}

// A CloneSide tells the thread that called clone from the one that it made.
type CloneSide uint8

const (
	NotInClone CloneSide = iota
	OnBothSides
	OnNewSide
)
