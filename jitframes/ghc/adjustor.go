package ghc

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// adjustorCode is what the runtime generates to make a C function pointer of a
// Haskell function. It moves each argument up a register, adds one, and jumps.
const adjustorCode = "\x4d\x89\xc1\x49\x89\xc8\x48\x89\xd1\x48\x89\xf2\x48\x89\xfe" +
	"\x48\x8b\x3d\x0a\x00\x00\x00" + "\xff\x25\x0c\x00\x00\x00"

// adjustorAt returns the start of the adjustor that holds pc, or zero.
func (r *runtime) adjustorAt(pc target.Addr) target.Addr {
	if !r.space.IsGenerated(pc) {
		return 0
	}
	for start := pc; pc-start < target.Addr(len(adjustorCode)); start-- {
		if code, _ := r.space.Mem.Bytes(start, len(adjustorCode)); bytes.Equal(code, []byte(adjustorCode)) {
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
