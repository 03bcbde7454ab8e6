package machine

import "github.com/jitbt/jitbt/internal/target"

// A Pushing is a Code whose calls push their return address, so that it can be searched for.
type Pushing interface {
	// CalledPointer returns the address of the global through which the call before ret went.
	CalledPointer(ret target.Addr) (target.Addr, bool)

	// Popped is how many bytes of arguments the direct call before ret takes off the stack.
	Popped(ret target.Addr) int64

	// Prologue looks before pc for the instructions that made its frame.
	Prologue(pc target.Addr, interrupted bool) Prologue

	// RestoresSP reports whether the code at pc goes straight on to load sp from
	// the stack, as after a call for which it aligned sp. It does so from offset
	// bytes above sp, and goes on at next.
	RestoresSP(pc target.Addr) (offset int64, next target.Addr, ok bool)

	// Route follows a call to callee, to see whether its frame can come to be at pc.
	Route(callee, pc target.Addr, interrupted bool) Route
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

// A Linking is a Code whose calls leave their return address in a register.
type Linking interface {
	// LayoutAtStop is Layout for an interrupted frame of a nameless function. The
	// registers may show where that starts, and whether the link is still its own.
	LayoutAtStop(regs *target.Registers) (Layout, bool)
}

var (
	_ Pushing = x64{}
	_ Linking = arm64{}
)
