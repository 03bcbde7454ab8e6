package unwind

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

func outermostRule(what string) nativeRule {
	return nativeRule{plain: PlainRule{Outermost: true}, apply: func(step *Step) error {
		step.Frame.Via = ViaCode
		if step.Tracing() {
			step.Notef("this code starts %s, so it has no caller", what)
		}
		return ErrOutermost
	}}
}

// inStartup reports whether pc is in the code that the kernel or the loader jumps to.
func inStartup(space *object.Space, module *object.Module, pc target.Addr) bool {
	if symbol, ok := module.Symbol(pc); ok && symbol.Name == "_start" {
		return true
	}
	const entryOffset = 24 // of e_entry in the ELF header
	entry, err := space.Mem.Word(module.Start + entryOffset)
	return err == nil && machine.For(space.Arch, space.Mem).InStartup(module.Bias+entry, pc)
}

// unlessNewThread keeps a rule from a thread that clone has just made.
func unlessNewThread(code machine.Code, pc target.Addr, rule nativeRule) nativeRule {
	newThread := outermostRule("a thread")
	switch code.InClone(pc) {
	case machine.OnNewSide:
		return newThread
	case machine.OnBothSides:
		return nativeRule{apply: func(step *Step) error {
			if code.IsNewThread(&step.Frame.Regs) {
				return newThread.apply(step)
			}
			return rule.apply(step)
		}}
	}
	return rule
}

// unwindFiberBase ends a fiber at the return address that makecontext planted.
// No call precedes that, so the byte before it is another function's.
func unwindFiberBase(step *Step) error {
	step.Frame.Interrupted, step.Frame.Via = true, ViaCode
	step.Notef("this code ends a fiber, so it has no caller")
	return ErrOutermost
}
