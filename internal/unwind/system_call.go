package unwind

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// AtSystemCall reports whether a thread with this pc is in a system call, or within an instruction of one.
func AtSystemCall(space *object.Space, pc target.Addr) (at bool) {
	instruction := syscallABIs[space.Arch].instruction
	_ = space.Mem.Probe(func() {
		before, _ := space.Mem.Bytes(pc-target.Addr(len(instruction)), len(instruction))
		next, _ := space.Mem.Bytes(pc, len(instruction))
		at = string(before) == instruction || string(next) == instruction
	})
	return at
}
