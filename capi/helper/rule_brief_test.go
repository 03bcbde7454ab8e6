package main

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var arch = target.Host

func savedAt(offset int32) unwind.Term {
	return unwind.Term{Base: unwind.BaseCFA, Offset: offset, Load: true}
}

// expand returns what the capture loop does for a brief rule.
func expand(brief uint32) unwind.Recipe {
	recipe := unwind.Recipe{Kind: unwind.Called, Kept: target.SetOf(arch.FP)}
	recipe.CFA = unwind.Term{Base: arch.SP, Offset: int32(brief >> briefSizeShift)}
	if brief&briefFromFP != 0 {
		recipe.CFA.Base = arch.FP
	}
	gap := int32(brief >> briefGapShift & briefGapWords)
	recipe.Recover(arch.PC, savedAt(-(gap+1)*target.WordSize))
	if words := int32(brief & briefFPWords); words != 0 {
		recipe.Recover(arch.FP, savedAt(-(gap+words)*target.WordSize))
	}
	return recipe
}

// drawBrief draws a rule whose words lie in its frame.
func drawBrief(t *rapid.T) uint32 {
	gap, words := rapid.Uint32Range(0, briefGapWords).Draw(t, "gap"), rapid.Uint32Range(0, briefFPWords).Draw(t, "fp")
	size := rapid.Uint32Range((gap+max(words, 1))*target.WordSize, math.MaxUint32>>briefSizeShift).Draw(t, "size")
	return size<<briefSizeShift | gap<<briefGapShift | words | rapid.SampledFrom([]uint32{0, briefFromFP}).Draw(t, "base")
}

// disturb changes one thing in a recipe.
func disturb(t *rapid.T, recipe *unwind.Recipe) {
	term := rapid.SampledFrom([]*unwind.Term{&recipe.CFA, &recipe.Terms[arch.PC], &recipe.Terms[arch.FP]}).Draw(t, "term")
	reg := rapid.SampledFrom([]target.Reg{arch.PC, arch.SP, arch.FP, 0}).Draw(t, "register")
	amount := rapid.Int32().Draw(t, "amount")
	changes := []func(){
		func() { term.Offset += amount },
		func() { term.Offset += amount * target.WordSize },
		func() { term.Offset = amount },
		func() { term.Base = reg },
		func() { term.Load = !term.Load },
		func() { recipe.CFAAddend = amount },
		func() { recipe.Kind = unwind.Signalled },
		func() { recipe.Recover(reg, *term) },
		func() { recipe.Kept, recipe.Recovered = 0, recipe.Recovered&^target.SetOf(reg) },
	}
	changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")]()
}

// briefMeansItsRecipe checks that what fits is made brief, and that nothing changes its meaning by that.
func briefMeansItsRecipe(t *rapid.T) {
	brief := drawBrief(t)
	recipe := expand(brief)
	if got := briefOf(&recipe); got != brief {
		t.Fatalf("the rule %#x came back as %#x", brief, got)
	}
	for range rapid.IntRange(1, 3).Draw(t, "changes") {
		disturb(t, &recipe)
	}
	if brief = briefOf(&recipe); brief == briefNone {
		return
	}
	got, used := expand(brief), target.SetOf(arch.PC, arch.SP, arch.FP)
	same := got.Kind == recipe.Kind && got.CFA == recipe.CFA && recipe.CFAAddend == 0 &&
		got.Kept == recipe.Kept&used && got.Recovered == recipe.Recovered&used
	for reg := range got.Recovered.All() {
		// The loop checks only that the frame can be read.
		same = same && got.Terms[reg] == recipe.Terms[reg] && -got.Terms[reg].Offset <= got.CFA.Offset
	}
	if !same {
		t.Fatalf("the rule %#x means\n%+v, but was made of\n%+v", brief, got, recipe)
	}
}

func TestBriefMeansItsRecipe(t *testing.T) { rapid.Check(t, briefMeansItsRecipe) }

func FuzzBrief(f *testing.F) { f.Fuzz(rapid.MakeFuzz(briefMeansItsRecipe)) }
