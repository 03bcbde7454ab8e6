package unwind

import (
	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// signalRule unwinds a signal trampoline by the kernel's context, without call frame information.
func signalRule(context []machine.Slot) nativeRule {
	return nativeRule{plain: PlainRule{SignalContext: context}, apply: func(step *Step) error {
		step.Frame.Signal, step.Frame.Via = true, ViaCode
		step.Notef("this code returns from a signal handler, and the kernel's context is at sp")
		return step.loadSlots(step.Frame.SP, context)
	}}
}

// looseTrampoline returns the context of a signal trampoline that belongs to no
// module. qemu keeps one at the start of a page of its own.
func looseTrampoline(space *object.Space, pc target.Addr) ([]machine.Slot, bool) {
	if !space.Arch.HasLR || space.Module(pc) != nil {
		return nil, false
	}
	return machine.For(space.Arch, space.Mem).SignalContext(pc)
}

// IsTrustedTrampoline reports whether an entry describes a signal trampoline, and
// can be believed. What some arm64 kernels say of theirs skips the interrupted frame.
func IsTrustedTrampoline(arch *target.Arch, entry dwarfcfi.Entry) bool {
	return entry.Signal && !arch.HasLR
}
