// Package unwind walks a stack. It holds the one walk loop, the native steps,
// and the seam through which runtimes take part. It names no runtime.
//
// A Walk hands each Frame to a Step, which finds the caller. A Runtime that owns
// the pc is asked first; abilities.go lists what else one may offer. Otherwise
// native.go picks a rule for the pc and keeps it: call frame information
// (cfi.go), a layout that is read from the instructions (code.go), a signal's
// context (signal.go), or the end of the stack (outermost.go).
//
// A Recipe is such a rule as plain data, which the C library follows without the engine.
package unwind
