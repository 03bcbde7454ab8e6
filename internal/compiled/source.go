package compiled

import (
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A CodeRange is a piece of code, usually a function, with the rules for all of it.
type CodeRange struct {
	Start, End target.Addr
	// Uniform means that there is one row, for whatever generated code no other range has.
	Uniform bool
	// Rows yields each LookupPC from which on a rule holds, in ascending
	// order. The rule is good only until the next.
	Rows iter.Seq2[target.Addr, *Rule]
}

// A Source is an unwind.Unwinder of which some frames can be unwound by rules.
type Source interface {
	// Compile is for an owned frame, of which only PC and Interrupted are set. It
	// also returns the start of the frame's function, or zero.
	Compile(frame *unwind.Frame) (Rule, target.Addr)
	// CodeRanges yields the runtime's code, as far as that can be listed.
	CodeRanges(yield func(CodeRange) bool)
}

// At returns what the walk does with every frame at pc, and the start of the function there, or zero.
func At(w *unwind.Walker, pc target.Addr, interrupted bool) (Rule, target.Addr) {
	arch, frame := w.Space.Arch, &unwind.Frame{PC: pc, Interrupted: interrupted}
	switch plain := w.PlainRule(frame); {
	case plain.CFI != nil:
		return FromCFI(arch, plain.CFI, frame.LookupPC()), plain.CFI.Start
	case plain.Layout != nil:
		return fromLayout(arch, plain.Layout), plain.Start
	case plain.SignalContext != nil:
		rule := Rule{Kind: Signalled, CFA: Term{Base: arch.SP}}
		rule.recoverSlots(arch.SP, plain.SignalContext)
		return rule, 0
	case plain.Outermost:
		return Rule{Kind: Outermost}, 0
	}
	if source, ok := w.Owner(frame.LookupPC()).(Source); ok {
		return source.Compile(frame)
	}
	return Rule{}, 0
}

func fromLayout(arch *target.Arch, layout *machine.Layout) Rule {
	rule := Rule{Kind: Called, Kept: layout.Unchanged}
	rule.CFA = rule.Term(layout.Base, layout.Offset, false)
	rule.recoverSlots(BaseCFA, layout.Saved)
	for reg := range layout.ReturnIn.All() {
		rule.Recover(arch.PC, Term{Base: reg})
	}
	return rule
}

// RuntimeRanges yields the code of all runtimes, as far as it can be listed.
// Where two ranges overlap, the earlier one counts.
func RuntimeRanges(w *unwind.Walker) iter.Seq[CodeRange] {
	return func(yield func(CodeRange) bool) {
		for i, runtime := range w.Unwinders {
			source, ok := runtime.(Source)
			if !ok {
				continue
			}
			for piece := range source.CodeRanges {
				isTaken := slices.ContainsFunc(w.Unwinders[:i], func(other unwind.Unwinder) bool { return other.Owns(piece.Start) })
				if !isTaken && !yield(piece) {
					return
				}
			}
		}
	}
}

// ModuleRanges yields the functions of a module that have call frame information.
// RuntimeRanges count before them.
func ModuleRanges(w *unwind.Walker, module *object.Module) iter.Seq[CodeRange] {
	code := machine.For(w.Space.Arch, w.Space.Mem)
	_, makesFibers := module.Lookup("makecontext")
	return func(yield func(CodeRange) bool) {
		for entry := range module.FrameEntries {
			piece := CFIRange(w.Space.Arch, entry, module.Bias)
			if makesFibers && code.IsFiberBase(piece.Start) {
				// Its start is used as a return address.
				piece.Start--
				piece.Rows = func(yield func(target.Addr, *Rule) bool) { yield(piece.Start, &Rule{Kind: Outermost}) }
			}
			if entry.Signal && !unwind.IsTrustedTrampoline(w.Space.Arch, entry) {
				continue
			}
			if module.HasCode(piece.Start) && w.Owner(piece.Start) == nil && !yield(piece) {
				return
			}
		}
	}
}
