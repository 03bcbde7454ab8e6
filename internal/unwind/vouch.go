package unwind

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// What a runtime knows of a caller, and the walk cannot see for itself.

// A CodeLister is an Unwinder that has its own list of its code. A core may not say that
// such code is executable, if it lies in a file that is not ELF.
type CodeLister interface {
	HasCode(pc target.Addr) bool
}

func (w *Walker) isListed(pc target.Addr) bool {
	return slices.ContainsFunc(w.Unwinders, func(runtime Unwinder) bool {
		lister, ok := runtime.(CodeLister)
		return ok && lister.HasCode(pc)
	})
}

// A FaultFrame is an Activation whose caller was interrupted, though the frame is not the kernel's.
type FaultFrame interface {
	InterruptsCaller()
}

func (f *Frame) interruptsCaller() bool {
	activation := f.Activation
	if wrapped, ok := activation.(faulted); ok {
		activation = wrapped.Activation
	}
	_, interrupts := activation.(FaultFrame)
	return f.Signal || interrupts
}
