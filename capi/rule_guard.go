package main

// #include "rule.h"
import "C"

import (
	"bytes"
	"unsafe"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// maxWitness bounds the code that a capture reads to check one rule.
const maxWitness = 1024

// guards makes the guards of one job.
type guards struct {
	space *object.Space
	// modules has GUARD_CODE for one that nothing but its code tells from another.
	modules map[*object.Module]C.rule_guard
}

func newGuards(space *object.Space) *guards {
	return &guards{space, map[*object.Module]C.rule_guard{}}
}

// of returns the guard for a rule that rests on the code from start up to end.
func (g *guards) of(start, end target.Addr) (C.rule_guard, bool) {
	if module := g.space.Module(end - 1); module != nil && module.HasCode(end-1) {
		guard, known := g.modules[module]
		if !known {
			guard = g.ofModule(module)
			g.modules[module] = guard
		}
		if guard.kind != C.GUARD_CODE {
			return guard, true
		}
	}
	code, err := g.space.Mem.Bytes(start, int(min(end-start, maxWitness)))
	return witness(C.GUARD_CODE, start, code), err == nil
}

func (g *guards) ofModule(module *object.Module) C.rule_guard {
	switch C.guard_kind_at(C.uintptr_t(module.Start)) {
	case C.GUARD_NONE:
		return C.rule_guard{kind: C.GUARD_NONE}
	case C.GUARD_LIBRARY:
		page, _ := g.space.Mem.Bytes(module.Start, target.PageSize)
		if id := module.BuildID(); len(id) > 0 && bytes.Contains(page, id) {
			return witness(C.GUARD_LIBRARY, module.Start+target.Addr(bytes.Index(page, id)), id)
		}
	}
	return C.rule_guard{kind: C.GUARD_CODE}
}

func witness(kind C.uint32_t, addr target.Addr, data []byte) C.rule_guard {
	digest := C.witness_digest(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)))
	return C.rule_guard{kind: kind, witness: C.uintptr_t(addr), size: C.uint32_t(len(data)), digest: digest}
}
