package hotspot

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The foreign-function API calls C through a downcall stub, which is an
// ordinary one. C calls Java through an upcall stub. That hangs on rbp, and
// saves C's registers at an offset from sp that only its code tells.
const (
	downcallName = "nep_invoker_blob"
	upcallName   = "upcall_stub"

	upcallReturn = 0xc3
)

// upcallSaves lists the saved registers in the order of their slots.
var upcallSaves = []stackStore{
	{target.RBX, 0x48, 3 << 3}, {target.R12, 0x4c, 4 << 3}, {target.R13, 0x4c, 5 << 3},
	{target.R14, 0x4c, 6 << 3}, {target.R15, 0x4c, 7 << 3},
}

func (r *runtime) unwindUpcall(step *unwind.Step, f *frame) error {
	in := r.reader()
	code := in.code(f.blob)
	if in.Err() != nil {
		return in.Err()
	}
	done := int(f.pc - f.blob.code.start)
	if f.interrupted && code[done] == upcallReturn {
		step.Keep(step.Arch.Preserved)
		return returnAtSP(step, f)
	}
	switch slot, end, found := findStores(code, upcallSaves...); {
	case found && done < end:
		step.Keep(step.Arch.Preserved)
	case found:
		for i, save := range upcallSaves {
			step.Restore(save.register, f.sp.Add(int64(slot+i*wordSize)))
		}
	}
	return leaveEntered(step, f)
}
