package unwind

import (
	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// The roles that a Runtime may take beside Unwinder and Interpreter. See also Scheduler, Resumer and compiled.Source.

// A Versioned is a Runtime whose layout differs between builds.
type Versioned interface {
	// Layout says in a few words where the offsets for this build come from, and lists
	// them unless fields is nil. It may read debug information to find out.
	Layout() (summary string, fields *layout.Set)
}

// A Preparer is a Runtime with slow work that does not need the process to stand still.
type Preparer interface {
	// Prepare does that work ahead of a pause. What it keeps must not change while the process runs.
	Prepare()
}

// A RegisterFinder is a Runtime that keeps a record of the registers with which it calls native code.
type RegisterFinder interface {
	// FindRegisters gives an owned frame those that it lacks because its thread was not stopped.
	FindRegisters(frame *Frame)
}

// An AddressNamer is a Runtime that can say something of a frame from its pc alone.
type AddressNamer interface {
	// CallsAt is Activation.Calls for a frame that is gone, and so was never unwound.
	CallsAt(frame *Frame) []Call
}

// A Patcher is a Runtime that takes away the right to execute its code while it changes it.
type Patcher interface {
	// IsPatching reports whether pc, which is not executable, is in such code.
	IsPatching(pc target.Addr) bool
}

// A CodeFinder is an Activation that knows the piece of generated code that its frame runs.
type CodeFinder interface {
	// Code returns the zero Code if it is unknown.
	Code() Code
}

// A StackSwitcher is an Unwinder of compiled code, which may have DWARF, and which runs on stacks beside its thread's.
type StackSwitcher interface {
	// ThreadSP returns the place on the thread's stack that stands for the stack of an unwound frame, and how deep in
	// that the frame lies. Neither changes while its function runs. Both are zero for a frame on the thread's stack.
	ThreadSP(frame *Frame) (sp, depth target.Addr)
}

// Code is a piece of generated code, from Start up to End.
type Code struct {
	Start, End target.Addr
	// Shared names code that is not one function's own, such as an interpreter or a stub.
	Shared string
}
