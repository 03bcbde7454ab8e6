package unwind

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A nativeRule unwinds every frame that is at one pc of a module.
type nativeRule struct {
	apply func(*Step) error
	plain PlainRule
}

// A PlainRule is a native rule as data. It is zero if the rule must check each frame.
type PlainRule struct {
	CFI *Rule
	// Layout was read from the instructions of the function at Start.
	Layout *machine.Layout
	Start  target.Addr
	// SignalContext has the registers that the kernel has saved, from sp.
	SignalContext []machine.Slot
	Outermost     bool
}

// PlainRule returns what the walk does with a native frame. Only its PC and Interrupted count.
func (w *Walker) PlainRule(frame *Frame) PlainRule {
	if context, ok := looseTrampoline(w.Space, frame.PC); ok {
		return PlainRule{SignalContext: context}
	}
	if module := w.Space.ModuleOfCode(frame.LookupPC()); module != nil && w.Owner(frame.LookupPC()) == nil {
		return findRule(w.Space, module, frame).plain
	}
	return PlainRule{}
}

// maxCachedRules bounds the cache of rules at some tens of megabytes.
const maxCachedRules = 1 << 17

// nativeRules caches finished rules by pc, for one version of the module list.
type nativeRules struct {
	version                int
	returning, interrupted map[target.Addr]nativeRule
	framePointers          map[target.Addr][]machine.FramePointer
}

// keepFor empties the cache if it is of another version, or full.
func (c *nativeRules) keepFor(version int) {
	if c.returning == nil || c.version != version || len(c.returning)+len(c.interrupted) > maxCachedRules {
		*c = nativeRules{version, map[target.Addr]nativeRule{}, map[target.Addr]nativeRule{}, map[target.Addr][]machine.FramePointer{}}
	}
}

func (c *nativeRules) of(frame *Frame, version int) map[target.Addr]nativeRule {
	c.keepFor(version)
	if frame.Interrupted {
		return c.interrupted
	}
	return c.returning
}

// unwindNative unwinds a frame that no runtime does. It leaves generated code alone.
func (w *Walker) unwindNative(step *Step) error {
	frame := step.Frame
	rules := w.native.of(frame, w.Space.Version())
	rule, found := rules[frame.PC]
	if !found {
		module := w.Space.ModuleOfCode(frame.LookupPC())
		if module == nil {
			return unwindBadCall(w.Space, step)
		}
		rule = findRule(w.Space, module, frame)
		rules[frame.PC] = rule
	}
	return rule.apply(step)
}

func findRule(space *object.Space, module *object.Module, frame *Frame) nativeRule {
	code := machine.For(space.Arch, space.Mem)
	if code.IsFiberBase(frame.PC) {
		return nativeRule{unwindFiberBase, PlainRule{Outermost: true}}
	}
	entry, err := module.FrameEntry(frame.LookupPC())
	if context, ok := code.SignalContext(frame.PC); ok && !IsTrustedTrampoline(space.Arch, entry) {
		return signalRule(context)
	}
	if errors.Is(err, dwarfcfi.ErrNoEntry) {
		return findRuleWithoutCFI(space, module, frame)
	}
	var rule Rule
	if err == nil {
		rule, err = NewRule(entry, frame.LookupPC(), module.Bias)
	}
	if err != nil {
		err = fmt.Errorf("damaged unwind information in %s: %w", module.Path, err)
		return nativeRule{apply: func(*Step) error { return err }}
	}
	// glibc describes this code as if it had been called.
	if code.IsFiberBase(rule.Start) {
		return outermostRule("a fiber")
	}
	if found := correction(space, module, entry, frame); found != nil {
		return found.native()
	}
	if rule.needsVectorLength(space.Arch) {
		return scalableRule(space, &rule)
	}
	pc, via := frame.LookupPC(), ViaCFI
	if frame.Interrupted && followsVectors(space.Arch, entry, uint64(pc-module.Bias)) {
		via = ViaCode // so that gdb is not left to its own reading
	}
	described := nativeRule{
		apply: func(step *Step) error {
			step.Frame.Via = via
			return rule.Apply(step)
		},
		plain: PlainRule{CFI: &rule},
	}
	if !frame.Interrupted || !space.Arch.HasLR {
		return described
	}
	// For their first instructions, glibc describes programs and threads as if they had been called too.
	if pc == rule.Start && inStartup(space, module, pc) {
		return outermostRule("the program")
	}
	return unlessNewThread(code, pc, described)
}

func findRuleWithoutCFI(space *object.Space, module *object.Module, frame *Frame) nativeRule {
	code := machine.For(space.Arch, space.Mem)
	if inStartup(space, module, frame.LookupPC()) {
		return outermostRule("the program")
	}
	rule := nativeRule{apply: func(step *Step) error { return unwindJustCalled(space, step) }}
	if found, ok := findCodeRule(space, frame); ok {
		rule = found.native()
	}
	if !frame.Interrupted && functionAt(space, frame.LookupPC()).Size == 0 {
		rule = orNoReturn(space, rule)
	}
	return unlessNewThread(code, frame.LookupPC(), rule)
}

// whyUnknown explains a frame that every way of unwinding declined.
func (w *Walker) whyUnknown(frame *Frame) error {
	module := w.Space.Module(frame.LookupPC())
	switch {
	case module != nil && module.FileErr() != nil:
		return fmt.Errorf("no unwind information for %v: %w", frame.PC, module.FileErr())
	case module != nil:
		return fmt.Errorf("no unwind information for %v in %s", frame.PC, module.Path)
	case w.Space.IsGenerated(frame.LookupPC()):
		return fmt.Errorf("nothing describes the generated code at %v", frame.PC)
	case w.Space.IsCode(frame.LookupPC()):
		return fmt.Errorf("no unwind information for %v: its file was not found", frame.PC)
	}
	return fmt.Errorf("%v is not code", frame.PC)
}
