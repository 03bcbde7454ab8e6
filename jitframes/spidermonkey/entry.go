package spidermonkey

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

// The entry frame, from its base. Below the base lie the arguments.
//
//	+56  return address into C++
//	+48  rbp
//	+8   r15, r14, r13, r12, rbx
//	+0   where to store the result
const (
	entrySavedOffset  = 8
	entryFPOffset     = 48
	entryReturnOffset = 56
)

// entrySaved lists the registers from entrySavedOffset up.
var entrySaved = [...]target.Reg{target.R15, target.R14, target.R13, target.R12, target.RBX, target.RBP}

// entryReturn reads the return address of the entry frame at base.
func (v *view) entryReturn(base addr) (addr, error) {
	r := v.mem.Reader()
	pc := r.Word(base + entryReturnOffset)
	if r.Err() == nil && !v.inEngine(pc) {
		return 0, damaged(base, "the entry frame's return address %v is not in the engine", pc)
	}
	return pc, r.Err()
}

// endsEntry reports whether the return at pc is that of the entry trampoline.
func (v *view) endsEntry(code *block, pc addr) bool {
	return bytes.HasPrefix(v.codeFrom(code, pc+1-addr(len(opEntryEpilogue))), opEntryEpilogue)
}
