package unwind

import "github.com/jitbt/jitbt/internal/target"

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

// Generated starts a Call for generated code of which no runtime is known.
var Generated = Call{Runtime: "jit", Kind: "jit"}
