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

// A Scheduler is a Runtime with threads of its own, of which the kernel knows
// nothing: Haskell's threads, Java's virtual ones, goroutines, fibers.
type Scheduler interface {
	// GreenThreads lists those that have not ended. If some may be missing, it
	// returns the others with an error that says why.
	GreenThreads(walker *Walker) ([]GreenThread, error)
}

// A GreenThread is one of a Scheduler's threads.
type GreenThread struct {
	// ID is the number by which the program knows the thread.
	ID   int
	Name string
	Status
	// Frames is nil while the thread is Running. A parked stack need not be one
	// that a CPU could run, as it may lie in pieces or packed in the heap, so the
	// runtime reads it. One that is a plain stack can return a Walk's Frames.
	Frames Frames
}

// Frames yields a stack, innermost first, until yield returns false. A frame
// holds only until the next. The error says why the stack is cut short.
type Frames func(yield func(*Frame) bool) error

// Frames yields the rest of the walk.
func (w *Walk) Frames(yield func(*Frame) bool) error {
	for w.Next() && yield(w.Frame()) {
	}
	return w.Err()
}

// A Status says what a green thread is doing. What is unknown is left empty.
type Status struct {
	State GreenState
	// Reason follows "blocked on", in the runtime's own terms: "MVar", "monitor".
	Reason string
	// Objects are what the thread is blocked on.
	Objects []target.Addr
	// WaitsFor is the ID of the thread that must act first, such as a lock's owner.
	WaitsFor int
}

// A GreenState means the same for every runtime.
type GreenState string

const (
	// Running means that the thread's frames are in the stack of an OS thread.
	Running      GreenState = "running"
	Runnable     GreenState = "runnable"
	Blocked      GreenState = "blocked"
	UnknownState GreenState = "unknown"
)

// A Preparer is a Runtime with slow work that does not need the process to stand still.
type Preparer interface {
	// Prepare does that work ahead of a pause. What it keeps must not change while the process runs.
	Prepare()
}
