package spidermonkey

// A trap is a fault or a ud2. The engine's signal handler records it in the
// JitActivation, and resumes the thread in the trap stub, as if by a jump: nothing
// on the stack says which function trapped. Interrupts and stack checks trap too.

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// maxActivationGap bounds the stack between a trap and its activation.
	maxActivationGap = 16 << 20
	// maxTrapDataGap bounds the activation from its exit pointer to its TrapData.
	maxTrapDataGap = 256
)

func (v *view) trapReturn(code *wasmCode, at *unwind.Frame) (wasmReturn, error) {
	ret, err := v.stubReturn(code, at)
	if err == nil && v.followsTrap(ret.pc) {
		ret.trapped = true // it has been handled, and the function goes on
		return ret, nil
	}
	pending, ok := v.pendingTrap(at)
	if !ok {
		return ret, fmt.Errorf("cannot unwind the trap stub at %v: its activation does not say which WebAssembly function trapped", at.PC)
	}
	if fp, _ := pending.regs.Get(target.RBP); err == nil && ret.sp <= fp {
		pending.sp = ret.sp
	}
	return pending, nil
}

// throwReturn leaves the stub to which traps and exits jump in order to throw. It
// runs under their rbp, until it returns from the outermost function.
func (v *view) throwReturn(code *wasmCode, at *unwind.Frame) (wasmReturn, error) {
	if next := machine.First(target.AMD64, v.mem, at.Regs, lookAheadEvents); next != nil && next.Event == machine.Returns {
		return v.stubReturn(code, at)
	}
	if pending, ok := v.pendingTrap(at); ok {
		return pending, nil
	}
	return v.linkedReturn(code, at)
}

func (v *view) followsTrap(pc addr) bool {
	code := v.wasmAt(pc - trapInstructionSize)
	if code == nil || code.kind != wasmFunction {
		return false
	}
	_, ok := code.trapRow(v.mem.Reader(), pc-trapInstructionSize)
	return ok
}

// pendingTrap finds the trap of the function that rbp belongs to. The activation
// is further up the stack, and known by its tagged pointer to the function's frame,
// or after a failed signature check to its caller's. The function's rsp is lost
// once the stub throws, and is taken to be just above the stub's.
func (v *view) pendingTrap(at *unwind.Frame) (wasmReturn, bool) {
	r := v.mem.Reader()
	fp, _ := at.Regs.Get(target.RBP)
	callerFP := r.Word(fp)
	for field := fp; field-fp < maxActivationGap && r.Err() == nil; field += wordSize {
		if exit := r.Word(field); exit != fp|exitTag && exit != callerFP|exitTag {
			continue
		}
		for data := field; data < field+maxTrapDataGap; data += wordSize {
			resume, unwound := r.Word(data), r.Word(data+wordSize)
			if v.followsTrap(resume) && v.wasmAt(unwound) != nil && (r.Word(field) == fp|exitTag || unwound == r.Word(fp+wordSize)) {
				sp := min(at.SP+wordSize, fp)
				return wasmReturn{pc: resume, sp: sp, regs: at.Regs, trapped: true, how: "from the trap that its activation recorded"}, true
			}
		}
	}
	return wasmReturn{}, false
}
