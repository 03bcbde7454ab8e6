package main

// #include "rule.h"
import "C"

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The fields of a brief rule, which rule.h explains. A test cannot import C.
const (
	briefNone      = C.BRIEF_NONE
	briefOutermost = C.BRIEF_OUTERMOST
	briefFromFP    = C.BRIEF_FROM_FP
	briefFPWords   = C.BRIEF_FP_WORDS
	briefGapWords  = C.BRIEF_GAP_WORDS
	briefGapShift  = C.BRIEF_GAP_SHIFT
	briefSizeShift = C.BRIEF_SIZE_SHIFT
)

// briefOf returns the brief form of a recipe, or briefNone.
func briefOf(recipe *unwind.Recipe) uint32 {
	if recipe.Kind == unwind.Outermost {
		return briefOutermost
	}
	cfa := recipe.CFA
	if recipe.Kind != unwind.Called || recipe.Recovered.Has(C.REG_SP) ||
		cfa.Load || recipe.CFAAddend != 0 || cfa.Offset >= 1<<(32-briefSizeShift) {
		return briefNone
	}
	depth, ok := savedDepth(recipe, C.REG_PC)
	gap := depth - 1
	if !ok || gap > briefGapWords {
		return briefNone
	}
	brief := uint32(cfa.Offset)<<briefSizeShift | uint32(gap)<<briefGapShift
	if cfa.Base == C.REG_FP {
		brief |= briefFromFP
	} else if cfa.Base != C.REG_SP {
		return briefNone
	}
	if recipe.Kept.Has(C.REG_FP) {
		return brief
	}
	if depth, ok = savedDepth(recipe, C.REG_FP); !ok || depth <= gap || depth-gap > briefFPWords {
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
