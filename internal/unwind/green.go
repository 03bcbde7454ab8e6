package unwind

import "github.com/jitbt/jitbt/internal/target"

// A Scheduler is a Runtime with threads of its own, of which the kernel knows
// nothing: Haskell's threads, Java's virtual ones, goroutines, fibers.
type Scheduler interface {
	Runtime
	// GreenThreads lists those that have not ended. If some may be missing, it
	// returns the others with an error that says why. What it returns in a
	// rehearsal (target.Memory.Rehearse) is dropped.
	GreenThreads(walker *Walker) ([]GreenThread, error)
}

// A Prefetcher is a Scheduler whose threads take too long to describe while a live process
// is paused. It only fetches their memory then, and they are listed from that after the pause.
type Prefetcher interface {
	Scheduler
	// PrefetchGreen reads all that GreenThreads and its frames will. It is called in
	// a rehearsal, and again in the pause, where it may leave out what is unchanged.
	PrefetchGreen(walker *Walker)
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
	// A call that has no machine frame comes as one with an Activation, and no pc or Runtime.
	// Threads whose stacks are known to be equal may share one, which is then read once.
	Frames *Frames
}

// Frames yields a stack, innermost first, until yield returns false. A frame
// holds only until the next. The error says why the stack is cut short.
type Frames func(yield func(*Frame) bool) error

// A Status says what a thread is doing. What is unknown is left empty.
type Status struct {
	State GreenState
	// Reason follows "blocked on", in the runtime's own terms: "MVar", "monitor".
	Reason string
	// Objects are what the thread is blocked on.
	Objects []target.Addr
	// Class is that of the object, if the runtime's objects have one.
	Class string
	// WaitsFor is the ID of the green thread that must act first, such as a lock's owner. Where that
	// is one of the kernel's, Owner names it instead. Both are left empty unless they are proven.
	WaitsFor int
	Owner    Owner
	// Note says why no owner is named, where that is known: "its owner has ended".
	Note string
	// Forever means that the wait is known to have no time-out, so that it can be part of a deadlock.
	Forever bool
	// NeedsRegisters means that more could be said of a sleeping thread if it were stopped.
	NeedsRegisters bool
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
