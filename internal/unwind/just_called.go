package unwind

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// returnIfJustCalled returns what would be an interrupted frame's return address, had a call just led to it.
func returnIfJustCalled(space *object.Space, frame *Frame) (ret target.Addr, ok bool) {
	if space.Arch.HasLR {
		ret, ok = frame.Regs.Get(space.Arch.LR)
		return StripSignature(space, ret), ok && frame.Interrupted
	}
	ret, err := space.Mem.Word(frame.SP)
	return ret, err == nil && frame.Interrupted
}

// unwindJustCalled unwinds a nameless function whose return address is still where
// the call put it, taking its start from that call.
func unwindJustCalled(space *object.Space, step *Step) error {
	frame := step.Frame
	ret, ok := returnIfJustCalled(space, frame)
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
	ret, ok := returnIfJustCalled(space, frame)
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
