package main

// #include "rule.h"
import "C"

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// loopRegisters are those that the capture loop tracks.
const loopRegisters target.RegSet = 1<<C.REG_COUNT - 1

var ruleKinds = [...]C.uint32_t{
	unwind.Called: C.RULE_STEP, unwind.Signalled: C.RULE_SIGNAL, unwind.Outermost: C.RULE_OUTERMOST,
}

// ruleNumbers holds the index of each rule in frame_rules.
var ruleNumbers = map[C.frame_rule]uint16{}

// ruleNumber returns the number of the rule that follows a recipe, or 0 if the loop cannot.
func ruleNumber(recipe *unwind.Recipe) uint16 {
	if recipe.Kind == unwind.Programmed {
		return programNumber(recipe.Program)
	}
	if recipe.Kind == unwind.NoRecipe || recipe.Recovered&^loopRegisters != 0 {
		return 0
	}
	rule := C.frame_rule{
		kind: ruleKinds[recipe.Kind], brief: C.uint32_t(briefOf(recipe)),
		kept:      C.reg_set(recipe.Kept & loopRegisters &^ target.SetOf(C.REG_PC, C.REG_SP)),
		recovered: C.reg_set(recipe.Recovered), cfa_addend: C.int32_t(recipe.CFAAddend),
	}
	var ok bool
	if rule.cfa, ok = termOf(recipe.CFA); !ok {
		return 0
	}
	for reg := range recipe.Recovered.All() {
		if rule.regs[reg], ok = termOf(recipe.Terms[reg]); !ok {
			return 0
		}
	}
	return numberOf(rule)
}

func numberOf(rule C.frame_rule) uint16 {
	number := ruleNumbers[rule]
	if number == 0 && len(ruleNumbers)+1 < C.MAX_RULES {
		number = uint16(len(ruleNumbers) + 1)
		C.frame_rules[number], ruleNumbers[rule] = rule, number
	}
	return number
}

func termOf(term unwind.Term) (C.rule_term, bool) {
	base, tracked := loopRegister(term.Base)
	made := C.rule_term{offset: C.int32_t(term.Offset), base: base}
	if term.Load {
		made.load = 1
	}
	return made, tracked
}

// loopRegister returns the loop's number for a register or the CFA, and whether it has one.
func loopRegister(reg target.Reg) (C.uint16_t, bool) {
	if reg == unwind.BaseCFA {
		return C.REG_CFA, true
	}
	return C.uint16_t(reg), loopRegisters.Has(reg)
}
