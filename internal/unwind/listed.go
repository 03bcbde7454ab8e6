package unwind

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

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
