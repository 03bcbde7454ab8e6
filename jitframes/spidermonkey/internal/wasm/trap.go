package wasm

// A trap is a fault or an undefined instruction. The engine's signal handler records it in the
// JitActivation, and resumes the thread in the trap stub, as if by a jump: nothing
// on the stack says which function trapped. Interrupts and stack checks trap too.

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
)

const (
	// maxActivationGap bounds the stack between a trap and its activation.
	maxActivationGap = 16 << 20
	// maxTrapDataGap bounds the activation from its exit pointer to its TrapData.
	maxTrapDataGap = 256
)

func (m *Map) trapReturn(code *Code, at *unwind.Frame) (Caller, error) {
	ret, err := m.stubReturn(code, at)
	if err == nil && m.followsTrap(ret.PC) {
		ret.Trapped = true // it has been handled, and the function goes on
		return ret, nil
	}
	pending, ok := m.pendingTrap(at)
	if !ok {
		return ret, fmt.Errorf("cannot unwind the trap stub at %v: its activation does not say which WebAssembly function trapped", at.PC)
	}
	if fp, _ := pending.Regs.Get(m.Arch.FP); err == nil && ret.SP <= fp {
		pending.SP = ret.SP
	}
	return pending, nil
}

// throwReturn leaves the stub to which traps and exits jump in order to throw. It
// runs under their fp, until it returns from the outermost function.
func (m *Map) throwReturn(code *Code, at *unwind.Frame) (Caller, error) {
	if next := machine.First(m.Arch, m.Mem, at.Regs, jitcode.LookAheadEvents); next != nil && next.Event == machine.Returns {
		return m.stubReturn(code, at)
	}
	if pending, ok := m.pendingTrap(at); ok {
		return pending, nil
	}
	return m.linkedReturn(code, at)
}

func (m *Map) followsTrap(pc addr) bool {
	code := m.At(pc - m.TrapSize)
	if code == nil || code.kind != function {
		return false
	}
	_, ok := code.trapRow(m.Mem.Reader(), pc-m.TrapSize)
	return ok
}

// pendingTrap finds the trap of the function that fp belongs to. The activation
// is further up the stack, and known by its tagged pointer to the function's frame,
// or after a failed signature check to its caller's. The function's sp is unknown
// once the stub throws, and is taken to be just above the stub's.
func (m *Map) pendingTrap(at *unwind.Frame) (Caller, bool) {
	r := m.Mem.Reader()
	fp, _ := at.Regs.Get(m.Arch.FP)
	callerFP := r.Word(fp)
	for field := fp; field-fp < maxActivationGap && r.Err() == nil; field += wordSize {
		if exit := r.Word(field); exit != fp|ExitTag && exit != callerFP|ExitTag {
			continue
		}
		for data := field; data < field+maxTrapDataGap; data += wordSize {
			resume, unwound := r.Word(data), r.Word(data+wordSize)
			if m.followsTrap(resume) && m.At(unwound) != nil && (r.Word(field) == fp|ExitTag || unwound == r.Word(fp+wordSize)) {
				ret := returnsTo(resume, min(at.SP+wordSize, fp), at.Regs, "from the trap that its activation recorded")
				ret.Trapped = true
				return ret, true
			}
		}
	}
	return Caller{}, false
}
