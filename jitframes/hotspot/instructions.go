package hotspot

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxSearched is far more bytes than come before the stores and loads that are looked for.
const maxSearched = 1 << 12

// loadOf and storeOf match the move of a whole register from or to an offset from base.
func loadOf(reg, base target.Reg) func(isa.Change) bool {
	return func(c isa.Change) bool {
		return c.Op == isa.Load && c.Size == wordSize && c.A.Reg == base && c.Reg == reg
	}
}

func storeOf(reg, base target.Reg) func(isa.Change) bool {
	return func(c isa.Change) bool {
		return c.Op == isa.Store && c.Size == wordSize && c.A.Reg == base && c.B.Reg == reg
	}
}

// findAccess decodes code in the order of its addresses, up to the first matching load or
// store. It returns the offset from the base, and the end of the instruction or zero.
func (r *runtime) findAccess(code span, matches func(isa.Change) bool) (offset int64, next addr) {
	for pc := code.Start; code.Contains(pc) && pc-code.Start < maxSearched; {
		here := r.code.Decode(pc, nil)
		if here.Control == isa.Invalid {
			break
		}
		if i := slices.IndexFunc(here.Changes, matches); i >= 0 {
			return here.Changes[i].A.Offset, here.Next
		}
		pc = here.Next
	}
	return 0, 0
}
