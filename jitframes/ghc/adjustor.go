package ghc

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// adjustorAt returns the start of the adjustor that holds pc, or zero.
func (r *runtime) adjustorAt(pc target.Addr) target.Addr {
	if !r.space.IsGenerated(pc) {
		return 0
	}
	for start := pc; pc-start < target.Addr(len(r.adjustorCode)); start-- {
		if code, _ := r.space.Mem.Bytes(start, len(r.adjustorCode)); bytes.Equal(code, []byte(r.adjustorCode)) {
			return start
		}
	}
	return 0
}

func unwindAdjustor(step *unwind.Step, start target.Addr) error {
	step.Frame.Start = start
	step.Notef("this code leads from a C function pointer to a Haskell callback, and makes no frame")
	step.Keep(step.Arch.Preserved)
	return step.Return(step.Frame.SP)
}
