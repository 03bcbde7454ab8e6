// Package machine reads machine code, for frames that no table describes. It
// sees only bytes, so what it says of a pc holds for every frame there.
package machine

import "github.com/jitbt/jitbt/internal/target"

// Code is what is known about one architecture's instructions.
//
// A pc comes with interrupted, which is false if it is a return address.
type Code interface {
	// CallBefore reports whether a call instruction ends at ret. callee is its
	// target if it is direct, and otherwise zero.
	CallBefore(ret target.Addr) (callee target.Addr, ok bool)
	// CalledPointer returns the address of the global through which the call before ret went.
	CalledPointer(ret target.Addr) (target.Addr, bool)
	// Popped is how many bytes of arguments the direct call before ret takes off the stack.
	Popped(ret target.Addr) int64
	// Layout works out the frame at pc from the instructions around it. start
	// and end bound the function, and are zero if unknown.
	Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool)
	// Prologue looks before pc for the instructions that made its frame.
	Prologue(pc target.Addr, interrupted bool) Prologue
	// RestoresSP reports whether the code at pc goes straight on to load sp from
	// the stack, as after a call for which it aligned sp. It does so from offset
	// bytes above sp, and goes on at next.
	RestoresSP(pc target.Addr) (offset int64, next target.Addr, ok bool)
	// Route follows a call to callee, to see whether its frame can come to be at pc.
	Route(callee, pc target.Addr, interrupted bool) Route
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

// A Layout says where a frame keeps its caller's registers.
type Layout struct {
	// The CFA, which is the caller's sp, is Base plus Offset.
	Base   target.Reg
	Offset int64
	// Size, unless zero, is the distance from sp to the CFA. If a frame has
	// another, the layout is not its own.
	Size int64
	// Popped is how many bytes of arguments the return takes off the stack.
	Popped int64
	// Saved has offsets from the CFA. It includes the pc unless ReturnIn is set.
	Saved []Slot
	// ReturnIn holds the one register that has the return address, if any has.
	ReturnIn  target.RegSet
	Unchanged target.RegSet
}

// A Slot is where a register is saved.
type Slot struct {
	Reg    target.Reg
	Offset int64
}

// A Prologue is what is known of a frame whose function has no known start.
type Prologue struct {
	// SetsFP means that the code made the frame pointer its own.
	SetsFP bool
	// FPDepth, unless zero, is how far above sp that points, if calls leave sp alone.
	FPDepth int64
	// Reserved bytes were taken from the stack at once, so they may hold anything.
	// They end Depth bytes above sp.
	Reserved, Depth int64
}

// A Route says how a call can lead to a pc. Its sizes are from sp to the CFA.
type Route struct {
	// Arrives means that direct jumps lead there. Size is zero if it varies.
	Arrives bool
	Size    int64
	// Exits lists the frame's size at each jump that could lead anywhere, or
	// zero where that is unknown.
	Exits []int64
}
