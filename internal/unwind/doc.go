// Package unwind walks a stack. It holds the one walk loop, the native steps,
// and the seam through which runtimes take part. It names no runtime.
//
// A Walk hands each Frame to a Step, which finds the caller. An Unwinder that owns
// the pc is asked first. Otherwise native.go picks a rule for the pc and keeps it:
// call frame information (cfi.go), a layout that is read from the instructions
// (code.go), a signal's context (signal.go), or the end of the stack (outermost.go).
//
// # The seam
//
// A Runtime takes the roles that it needs. An Unwinder makes machine frames, and
// gives an Activation for each, which lists the frame's Calls and brings what it has
// learnt to the next step. An Interpreter lists a thread's Runs, which a Merge places
// in native frames by their addresses. roles.go has the others.
//
// A Call's variables are in its Scope, and are read only when they are shown. What is
// unknown about it is in its Doubts, each of which names a Part.
//
// Read faults are tracked around all that a runtime does. If one occurs and no Doubt
// tells of it, the frame gets one that does, and a value becomes unavailable. So a
// runtime calls Memory.TrackReadFaults only where a fault would lead it to a wrong
// caller or a wrong name, and Memory.Probe where a fault costs nothing.
package unwind
