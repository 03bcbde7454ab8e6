package unwind

import "github.com/jitbt/jitbt/internal/target"

// Via names the way in which a frame's caller was found.
type Via string

const (
	ViaRuntime      Via = "runtime"
	ViaCFI          Via = "cfi"
	ViaFramePointer Via = "frame-pointer"
	// ViaCode means that the instructions around the pc showed the frame's layout.
	ViaCode Via = "code"
	// ViaCall means that a call had just jumped to the pc, so its return
	// address was still where the call instruction put it.
	ViaCall Via = "call"
	// ViaGuess means that nothing describes the code, but the caller passed every check.
	ViaGuess Via = "guess"
)

// A Frame is one machine frame.
type Frame struct {
	// PC and SP repeat the two registers that every frame knows.
	PC, SP target.Addr
	Regs   target.Registers
	// Interrupted is true if PC is the next instruction to run (the innermost
	// frame, or one under a signal), and false if it is a return address.
	Interrupted bool
	// Newer is the Activation of the nearest newer frame that has one, or nil. It tells
	// an interpreter that its loop has passed control to compiled code.
	Newer Activation

	// The step that finds the caller fills in the rest.

	// CFA and Start (the function's first instruction) identify the frame to
	// gdb, so they must not change while the function runs. A step that leaves
	// CFA zero gets the caller's sp.
	CFA, Start target.Addr
	// SecondCFA is the frame's place on a second stack, if it lies on one. Such
	// frames may share their sp and CFA, so this tells them apart.
	SecondCFA target.Addr
	// Signal marks a signal trampoline, whose caller was interrupted.
	Signal bool
	Via    Via
	// Runtime owns the frame. It is nil for native code.
	Runtime    Unwinder
	Activation Activation
	// Gap is nil unless the frame's caller is unknown, in a walk that shows gaps.
	Gap *Gap
}

// Calls lists what the frame's runtime has in it, with a doubt if that rests on memory which cannot be read.
func (f *Frame) Calls(mem *target.Memory) (calls []Call) {
	if f.Activation == nil {
		return nil
	}
	fault := mem.TrackReadFaults(func() { calls = f.Activation.Calls(f) })
	return withReadFault(calls, fault)
}

// A faulted is an Activation that was made in spite of a read fault.
type faulted struct {
	Activation
	fault error
}

func (a faulted) Calls(frame *Frame) []Call { return withReadFault(a.Activation.Calls(frame), a.fault) }

// LookupPC returns an address within the instruction that the frame is
// running. A return address may already belong to the next line or function.
func (f *Frame) LookupPC() target.Addr {
	if f.Interrupted {
		return f.PC
	}
	return f.PC - 1
}
