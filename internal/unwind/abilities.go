package unwind

import "github.com/jitbt/jitbt/internal/target"

// What a Runtime may offer besides. See also Scheduler and RecipeSource.

// A Host is a Runtime with calls that have no machine frame of their own, but
// run within a native one, as an interpreter's do.
type Host interface {
	// Hosts reports whether a native frame at pc (its LookupPC) may hold such
	// calls. Like Owns it must be quick, and its answer must never change.
	Hosts(pc target.Addr) bool
	// Hosted lists the calls in an unwound native frame, innermost first. The
	// frame's part of the stack lies from its SP up to its CFA.
	Hosted(frame *Frame) []Call
}

// A Versioned is a Runtime whose layout differs between builds.
type Versioned interface {
	// LayoutOrigin says where the offsets for this build come from. It may read
	// debug information to find out.
	LayoutOrigin() string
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
	// CallsAt is Calls for a frame that is gone, and so was never unwound.
	CallsAt(frame *Frame) []Call
}

// A Patcher is a Runtime that takes away the right to execute its code while it changes it.
type Patcher interface {
	// IsPatching reports whether pc, which is not executable, is in such code.
	IsPatching(pc target.Addr) bool
}
