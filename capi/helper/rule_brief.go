package main

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The fields of a brief rule, which ../rule.h explains.
const (
	briefNone      = 0
	briefFPWords   = 1<<briefFPBits - 1
	briefFromFP    = 1 << briefFPBits
	briefOutermost = briefFromFP << 1
	briefGapShift  = briefFPBits + 2
	briefGapWords  = 1<<briefGapBits - 1
	briefSizeShift = briefGapShift + briefGapBits
)

// briefOf returns the brief form of a recipe, or briefNone.
func briefOf(recipe *unwind.Recipe) uint32 {
	if recipe.Kind == unwind.Outermost {
		return briefOutermost
	}
	cfa := recipe.CFA
	if recipe.Kind != unwind.Called || recipe.Recovered.Has(regSP) ||
		cfa.Load || recipe.CFAAddend != 0 || cfa.Offset >= 1<<(32-briefSizeShift) {
		return briefNone
	}
	depth, ok := savedDepth(recipe, regPC)
	gap := depth - 1
	if !ok || gap > briefGapWords {
		return briefNone
	}
	brief := uint32(cfa.Offset)<<briefSizeShift | uint32(gap)<<briefGapShift
	if cfa.Base == regFP {
		brief |= briefFromFP
	} else if cfa.Base != regSP {
		return briefNone
	}
	if recipe.Kept.Has(regFP) {
		return brief
	}
	if depth, ok = savedDepth(recipe, regFP); !ok || depth <= gap || depth-gap > briefFPWords {
		return briefNone
	}
	return brief | uint32(depth-gap)
}

// savedDepth returns how many words below the CFA a register is saved, if that is within the frame.
func savedDepth(recipe *unwind.Recipe, reg target.Reg) (int32, bool) {
	term := recipe.Terms[reg]
	depth := -term.Offset
	return depth / target.WordSize, recipe.Recovered.Has(reg) && term.Load && term.Base == unwind.BaseCFA &&
		depth > 0 && depth <= recipe.CFA.Offset && depth%target.WordSize == 0
}
