package unwind

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// FollowsCall reports whether ret is code that follows a call instruction.
// callee is the call's target if it is direct, and otherwise zero.
func FollowsCall(space *object.Space, ret target.Addr) (callee target.Addr, ok bool) {
	if !space.IsCode(ret - 1) {
		return 0, false
	}
	callee, ok = machine.For(space.Arch, space.Mem).CallBefore(ret)
	if !space.IsCode(callee) {
		callee = 0 // the bytes also read as a direct call, but are not one
	}
	return callee, ok
}

// UnwindByCode is the checked frame-pointer step, for any code. It reads the
// instructions around the pc, so it is right in prologues, in epilogues and
// where there is no frame pointer. It sets the frame's Via, or returns
// ErrDeclined if the instructions do not settle the matter.
func UnwindByCode(space *object.Space, step *Step) error {
	rule, ok := findCodeRule(space, step.Frame)
	if !ok {
		return ErrDeclined
	}
	return rule.apply(step)
}

// A codeRule is a layout that was read from instructions.
type codeRule struct {
	machine.Layout
	space *object.Space
	start target.Addr
	// checked is the last return address that passed, which spares a recursion the check.
	checked target.Addr
}

func findCodeRule(space *object.Space, frame *Frame) (*codeRule, bool) {
	function := functionAt(space, frame.LookupPC())
	start, end := function.Addr, function.Addr+target.Addr(function.Size)
	layout, ok := machine.For(space.Arch, space.Mem).Layout(frame.PC, frame.Interrupted, start, end)
	return &codeRule{Layout: layout, space: space, start: start}, ok
}

// functionAt returns the function that is running at pc, or the zero Symbol.
func functionAt(space *object.Space, pc target.Addr) object.Symbol {
	module := space.Module(pc)
	if module == nil {
		return object.Symbol{}
	}
	symbol, ok := module.Symbol(pc)
	// A function's cold part is jumped to with the frame already built.
	if name, _, isCold := strings.Cut(symbol.Name, ".cold"); isCold {
		symbol, ok = module.Lookup(name)
	}
	// A label without a size may be anywhere in a function.
	if !ok || symbol.Size == 0 {
		return object.Symbol{}
	}
	return symbol
}

func (r *codeRule) apply(step *Step) error {
	frame, arch := step.Frame, step.Arch
	base, known := frame.Regs.Get(r.Base)
	if !known {
		return fmt.Errorf("the frame at %v needs %s, %w", frame.PC, arch.Names[r.Base], ErrNotRecovered)
	}
	cfa := base.Add(r.Offset)
	if cfa < frame.SP || r.Size != 0 && cfa != frame.SP.Add(r.Size) {
		return fmt.Errorf("the code at %v has no unwind information, and %s does not point at its frame", frame.PC, arch.Names[r.Base])
	}
	frame.CFA, frame.Start, frame.Via = cfa, r.start, ViaCode
	if r.Base == arch.FP {
		frame.Via = ViaFramePointer
	}
	if step.Tracing() {
		step.Notef("no call frame information; by the instructions, CFA = %s%+d", arch.Names[r.Base], r.Offset)
	}
	step.Set(arch.SP, cfa)
	step.Keep(r.Unchanged)
	if err := step.loadSlots(cfa, r.Saved); err != nil {
		return err
	}
	for reg := range (r.ReturnIn & frame.Regs.Known()).All() {
		ret, _ := frame.Regs.Get(reg)
		step.Set(arch.PC, ret)
	}
	ret, _ := step.caller.Get(arch.PC)
	ret = StripSignature(r.space, ret)
	if ret == 0 || ret != r.checked && !IsReturnAddress(r.space, ret) {
		return fmt.Errorf("the code at %v has no unwind information, and its return address %v follows no call", frame.PC, ret)
	}
	r.checked = ret
	return nil
}

func (r *codeRule) recipe() (Recipe, target.Addr) {
	recipe := Recipe{Kind: Called, Kept: r.Unchanged}
	recipe.CFA = recipe.Term(r.Base, r.Offset, false)
	recipe.recoverSlots(BaseCFA, r.Saved)
	for reg := range r.ReturnIn.All() {
		recipe.Recover(r.space.Arch.PC, Term{Base: reg})
	}
	return recipe, r.start
}

// IsReturnAddress is FollowsCall, but also accepts those that the kernel and makecontext make up.
func IsReturnAddress(space *object.Space, ret target.Addr) bool {
	if _, ok := FollowsCall(space, ret); ok {
		return true
	}
	code := machine.For(space.Arch, space.Mem)
	_, isSignal := code.SignalContext(ret)
	return isSignal || code.IsFiberBase(ret)
}

// loadSlots gives the caller the registers saved around base. Only losing the pc is an error.
func (s *Step) loadSlots(base target.Addr, slots []machine.Slot) error {
	for _, slot := range slots {
		if err := s.Load(slot.Reg, base.Add(slot.Offset)); err != nil && slot.Reg == s.Arch.PC {
			return err
		}
	}
	return nil
}

// freshReturn returns what would be an interrupted frame's return address, had a call just led to it.
func freshReturn(space *object.Space, frame *Frame) (ret target.Addr, ok bool) {
	if space.Arch.HasLR {
		ret, ok = frame.Regs.Get(space.Arch.LR)
		return StripSignature(space, ret), ok && frame.Interrupted
	}
	ret, err := space.Mem.Word(frame.SP)
	return ret, err == nil && frame.Interrupted
}

// unwindFreshCall unwinds a nameless function whose return address is still where
// the call put it, taking its start from that call.
func unwindFreshCall(space *object.Space, step *Step) error {
	frame := step.Frame
	ret, ok := freshReturn(space, frame)
	if !ok {
		return ErrDeclined
	}
	start, _ := FollowsCall(space, ret)
	if start == 0 || frame.PC-start >= target.PageSize {
		return ErrDeclined
	}
	layout, ok := machine.For(space.Arch, space.Mem).Layout(frame.PC, true, start, frame.PC+1)
	if !ok || !space.Arch.HasLR && (layout.Base != space.Arch.SP || layout.Offset != target.WordSize) {
		return ErrDeclined
	}
	return (&codeRule{Layout: layout, space: space, start: start}).apply(step)
}

// unwindBadCall unwinds a frame that was interrupted at an address that is not
// code, if a call led there.
func unwindBadCall(space *object.Space, step *Step) error {
	frame := step.Frame
	if !frame.Interrupted || space.IsCode(frame.PC) || space.Err() != nil {
		return ErrDeclined
	}
	ret, ok := freshReturn(space, frame)
	if !ok || hasJustReturned(space, frame) || !IsReturnAddress(space, ret) {
		return ErrDeclined
	}
	frame.Via = ViaCall
	step.Keep(step.Arch.Preserved)
	if step.Arch.HasLR {
		step.Notef("the pc is not code, so the call that led here has only set the link register")
		step.Set(step.Arch.SP, frame.SP)
		step.Set(step.Arch.PC, ret)
		return nil
	}
	step.Notef("the pc is not code, so the call that led here has only pushed its return address")
	return step.Return(frame.SP)
}

// hasJustReturned recognises a return to a smashed address. That is left in the
// link register, or just below an aligned sp.
func hasJustReturned(space *object.Space, frame *Frame) bool {
	if space.Arch.HasLR {
		const tagBits = 8 // which a jump drops
		link, _ := frame.Regs.Get(space.Arch.LR)
		return link<<tagBits == frame.PC<<tagBits
	}
	popped, err := space.Mem.Word(frame.SP - target.WordSize)
	return err == nil && popped == frame.PC && frame.SP%target.StackAlignment == 0
}
