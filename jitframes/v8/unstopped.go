package v8

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// exitSPSlot is where an exit frame keeps the sp with which it calls native code.
	exitSPSlot = -16
	// maxExitFrame has room for the floating-point registers, which older versions may save there.
	maxExitFrame = 64 * wordSize
)

// FindRegisters finds the exit frame under native code that has not saved rbp.
func (r *runtime) FindRegisters(at *unwind.Frame) {
	// Other code calls C with no exit frame, and may have an old one in its unused slots.
	if _, inBuiltin := r.builtinAt(at.LookupPC()); !inBuiltin || at.Interrupted || at.Regs.Known().Has(target.RBP) {
		return
	}
	for fp := at.SP.Add(-exitSPSlot); fp-at.SP < maxExitFrame; fp += wordSize {
		sp, err := r.mem.Word(fp.Add(exitSPSlot))
		if err != nil {
			return
		}
		if kind, _ := r.kindAt(fp); sp == at.SP && kind.isExit() {
			at.Regs.Set(target.RBP, fp)
			return
		}
	}
}
