package main

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
)

var arch = target.Host

func savedAt(offset int32) compiled.Term {
	return compiled.Term{Base: compiled.BaseCFA, Offset: offset, Load: true}
}

// expand returns what the capture loop does for a brief rule.
func expand(brief uint32) compiled.Rule {
	plain := compiled.Rule{Kind: compiled.Called, Kept: target.SetOf(arch.FP)}
	plain.CFA = compiled.Term{Base: arch.SP, Offset: int32(brief >> briefSizeShift)}
	if brief&briefFromFP != 0 {
		plain.CFA.Base = arch.FP
	}
	gap := int32(brief >> briefGapShift & briefGapWords)
	plain.Recover(arch.PC, savedAt(-(gap+1)*target.WordSize))
	if words := int32(brief & briefFPWords); words != 0 {
		plain.Recover(arch.FP, savedAt(-(gap+words)*target.WordSize))
	}
	return plain
}

// drawBrief draws a rule whose words lie in its frame.
func drawBrief(t *rapid.T) uint32 {
	gap, words := rapid.Uint32Range(0, briefGapWords).Draw(t, "gap"), rapid.Uint32Range(0, briefFPWords).Draw(t, "fp")
	size := rapid.Uint32Range((gap+max(words, 1))*target.WordSize, math.MaxUint32>>briefSizeShift).Draw(t, "size")
	return size<<briefSizeShift | gap<<briefGapShift | words | rapid.SampledFrom([]uint32{0, briefFromFP}).Draw(t, "base")
}

// disturb changes one thing in a compiled rule.
func disturb(t *rapid.T, plain *compiled.Rule) {
	term := rapid.SampledFrom([]*compiled.Term{&plain.CFA, &plain.Terms[arch.PC], &plain.Terms[arch.FP]}).Draw(t, "term")
	reg := rapid.SampledFrom([]target.Reg{arch.PC, arch.SP, arch.FP, 0}).Draw(t, "register")
	amount := rapid.Int32().Draw(t, "amount")
	changes := []func(){
		func() { term.Offset += amount },
		func() { term.Offset += amount * target.WordSize },
		func() { term.Offset = amount },
		func() { term.Base = reg },
		func() { term.Load = !term.Load },
		func() { plain.CFAAddend = amount },
		func() { plain.Kind = compiled.Signalled },
		func() { plain.Recover(reg, *term) },
		func() { plain.Kept, plain.Recovered = 0, plain.Recovered&^target.SetOf(reg) },
	}
	changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")]()
}

// briefMeansItsRule checks that what fits is made brief, and that nothing changes its meaning by that.
func briefMeansItsRule(t *rapid.T) {
	brief := drawBrief(t)
	plain := expand(brief)
	if got := briefOf(&plain); got != brief {
		t.Fatalf("the rule %#x came back as %#x", brief, got)
	}
	for range rapid.IntRange(1, 3).Draw(t, "changes") {
		disturb(t, &plain)
	}
	if brief = briefOf(&plain); brief == briefNone {
		return
	}
	got, used := expand(brief), target.SetOf(arch.PC, arch.SP, arch.FP)
	same := got.Kind == plain.Kind && got.CFA == plain.CFA && plain.CFAAddend == 0 &&
		got.Kept == plain.Kept&used && got.Recovered == plain.Recovered&used
	for reg := range got.Recovered.All() {
		// The loop checks only that the frame can be read.
		same = same && got.Terms[reg] == plain.Terms[reg] && -got.Terms[reg].Offset <= got.CFA.Offset
	}
	if !same {
		t.Fatalf("the rule %#x means\n%+v, but was made of\n%+v", brief, got, plain)
	}
}

func TestBriefMeansItsRule(t *testing.T) { rapid.Check(t, briefMeansItsRule) }

func FuzzBrief(f *testing.F) { f.Fuzz(rapid.MakeFuzz(briefMeansItsRule)) }
