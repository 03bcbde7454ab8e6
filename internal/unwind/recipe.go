package unwind

import (
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Recipe unwinds every frame at one pc from its registers and memory alone,
// so it can be followed without the engine. The zero value says that only a
// walk will do.
type Recipe struct {
	Kind RecipeKind
	// The CFA is the term's value plus CFAAddend. It is the caller's sp, unless that is Recovered.
	CFA       Term
	CFAAddend int32
	// Kept registers are unchanged, Recovered ones have a term, and the rest are lost.
	Kept, Recovered target.RegSet
	Terms           [target.MaxRegs]Term
	// Program takes the place of all these in a Programmed recipe.
	Program Program
}

// A RecipeKind says what sort of caller a frame has.
type RecipeKind uint8

const (
	NoRecipe RecipeKind = iota
	Called
	Signalled
	Outermost
	Programmed
)

// A Term is a register plus an offset or, with Load, the word at that address.
type Term struct {
	Offset int32
	Base   target.Reg
	Load   bool
}

// BaseCFA is the Base of a term that counts from the CFA.
const BaseCFA target.Reg = target.MaxRegs

// Term makes a term for r. An offset that does not fit spoils the recipe.
func (r *Recipe) Term(base target.Reg, offset int64, load bool) Term {
	if offset != int64(int32(offset)) {
		r.Kind = NoRecipe
	}
	return Term{int32(offset), base, load}
}

// Recover gives the caller's reg the value of a term.
func (r *Recipe) Recover(reg target.Reg, term Term) {
	r.Kept &^= target.SetOf(reg)
	r.Recovered |= target.SetOf(reg)
	r.Terms[reg] = term
}

func (r *Recipe) recoverSlots(base target.Reg, slots []machine.Slot) {
	for _, slot := range slots {
		r.Recover(slot.Reg, r.Term(base, slot.Offset, true))
	}
}

// A Stretch is a piece of code, usually a function, with the recipes for all of it.
type Stretch struct {
	Start, End target.Addr
	// Uniform means that there is one row, for whatever generated code no other stretch has.
	Uniform bool
	// Rows yields each LookupPC from which on a recipe holds, in ascending
	// order. The recipe is good only until the next.
	Rows iter.Seq2[target.Addr, *Recipe]
}

// A RecipeSource is a Runtime of which some frames can be unwound by recipes.
type RecipeSource interface {
	// Recipe is for an owned frame, of which only PC and Interrupted are set. It
	// also returns the start of the frame's function, or zero.
	Recipe(frame *Frame) (Recipe, target.Addr)
	// Stretches yields the runtime's code, as far as that can be listed.
	Stretches(yield func(Stretch) bool)
}

// Recipe returns what the walk does with every frame at pc, and the start of
// the function there, or zero.
func (w *Walker) Recipe(pc target.Addr, interrupted bool) (Recipe, target.Addr) {
	frame := &Frame{PC: pc, Interrupted: interrupted}
	if context, ok := looseTrampoline(w.Space, pc); ok {
		return signalRule(w.Space.Arch, context).recipe()
	}
	if owner := w.Owner(frame.LookupPC()); owner != nil {
		if source, ok := owner.(RecipeSource); ok {
			return source.Recipe(frame)
		}
	} else if module := w.Space.ModuleOfCode(frame.LookupPC()); module != nil {
		found := findRule(w.Space, module, frame)
		if found.recipe != nil {
			return found.recipe()
		}
	}
	return Recipe{}, 0
}

// RuntimeStretches yields the code of all runtimes, as far as it can be listed.
// Where two stretches overlap, the earlier one counts.
func (w *Walker) RuntimeStretches(yield func(Stretch) bool) {
	for i, runtime := range w.Unwinders {
		source, ok := runtime.(RecipeSource)
		if !ok {
			continue
		}
		for stretch := range source.Stretches {
			isTaken := slices.ContainsFunc(w.Unwinders[:i], func(other Unwinder) bool { return other.Owns(stretch.Start) })
			if !isTaken && !yield(stretch) {
				return
			}
		}
	}
}

// ModuleStretches yields the functions of a module that have call frame information.
// RuntimeStretches count before them.
func (w *Walker) ModuleStretches(module *object.Module) iter.Seq[Stretch] {
	code := machine.For(w.Space.Arch, w.Space.Mem)
	_, makesFibers := module.Lookup("makecontext")
	return func(yield func(Stretch) bool) {
		for entry := range module.FrameEntries {
			stretch := CFIStretch(w.Space.Arch, entry, module.Bias)
			if makesFibers && code.IsFiberBase(stretch.Start) {
				// Its start is used as a return address.
				stretch.Start--
				stretch.Rows = func(yield func(target.Addr, *Recipe) bool) { yield(stretch.Start, &Recipe{Kind: Outermost}) }
			}
			if entry.Signal && !isTrustedTrampoline(w.Space.Arch, entry) {
				continue
			}
			if module.HasCode(stretch.Start) && w.Owner(stretch.Start) == nil && !yield(stretch) {
				return
			}
		}
	}
}
