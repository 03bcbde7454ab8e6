package unwind

import "github.com/jitbt/jitbt/internal/target"

// A ThreadNamer is a Runtime that has names of its own for the kernel's threads.
type ThreadNamer interface {
	// ThreadName returns nothing for a thread that the runtime does not know, or has not named.
	ThreadName(thread Thread) string
}

// A Locker is a Runtime that has locks, or other things for which the kernel's threads wait.
type Locker interface {
	// Wait says what a thread is Blocked on, or returns nil. frames are its innermost, up to WaitFrames.
	// They hold only for this call. The first answer counts, and the C library is asked last.
	Wait(thread Thread, frames []Frame) *Status
}

// WaitFrames reaches from a system call to the code that has asked for a lock.
const WaitFrames = 16

// An Owner names a kernel's thread as the process knows it. One of the fields is enough.
type Owner struct {
	// Pointer is the thread's Thread.Pointer.
	Pointer target.Addr
	// OwnID is what gettid gives the thread. In a container that is not its Thread.ID.
	OwnID int
}
