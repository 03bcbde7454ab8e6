package main

import (
	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// trampolineSize is that of the two instructions to which an arm64 signal handler returns.
const trampolineSize = 8

// addTrampolines prepares the signal trampolines that have no call frame information.
// The arm64 kernel's is in the vDSO, and qemu-user's begins a page of its own.
func (p *preparation) addTrampolines(e *engine.Engine) {
	for _, mapping := range e.Space.Mappings() {
		if module := e.Space.Module(mapping.Start); mapping.Path == target.VDSO && module != nil {
			if symbol, ok := module.Lookup("__kernel_rt_sigreturn"); ok {
				p.addTrampoline(e.Walker, symbol.Addr)
			}
		} else if mapping.Path == "" && mapping.Executable {
			p.addTrampoline(e.Walker, mapping.Start)
		}
	}
}

func (p *preparation) addTrampoline(walker *unwind.Walker, pc target.Addr) {
	plain, _ := compiled.At(walker, pc, false)
	if plain.Kind != compiled.Signalled {
		return
	}
	if guard, ok := p.guards.of(pc, pc+trampolineSize); ok {
		// Its start is used as a return address.
		rows := func(yield func(target.Addr, *compiled.Rule) bool) { yield(pc-1, &plain) }
		p.addGuarded(compiled.CodeRange{Start: pc - 1, End: pc + trampolineSize, Rows: rows}, guard)
	}
}
