package main

import (
	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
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

// briefOf returns the brief form of a compiled rule, or briefNone.
func briefOf(plain *compiled.Rule) uint32 {
	if plain.Kind == compiled.Outermost {
		return briefOutermost
	}
	cfa := plain.CFA
	if plain.Kind != compiled.Called || plain.Recovered.Has(regSP) ||
		cfa.Load || plain.CFAAddend != 0 || cfa.Offset >= 1<<(32-briefSizeShift) {
		return briefNone
	}
	depth, ok := savedDepth(plain, regPC)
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
	if plain.Kept.Has(regFP) {
		return brief
	}
	if depth, ok = savedDepth(plain, regFP); !ok || depth <= gap || depth-gap > briefFPWords {
		return briefNone
	}
	return brief | uint32(depth-gap)
}

// savedDepth returns how many words below the CFA a register is saved, if that is within the frame.
func savedDepth(plain *compiled.Rule, reg target.Reg) (int32, bool) {
	term := plain.Terms[reg]
	depth := -term.Offset
	return depth / target.WordSize, plain.Recovered.Has(reg) && term.Load && term.Base == compiled.BaseCFA &&
		depth > 0 && depth <= plain.CFA.Offset && depth%target.WordSize == 0
}
