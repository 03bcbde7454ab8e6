package dwarfcfi

import (
	"cmp"
	"slices"
)

// arm64SignState is the pseudo-register RA_SIGN_STATE. Its low bit says
// whether the return address is signed.
const arm64SignState = 34

// A state is what the instructions edit, and what DW_CFA_remember_state saves.
type state struct {
	// The register and offset outlive an expression, because hand-written
	// code returns to them with DW_CFA_def_cfa_register alone.
	cfa          Rule
	registers    ruleSet
	returnSigned bool
}

func (s state) clone() state {
	s.registers = slices.Clone(s.registers)
	return s
}

// cfaRule is the CFA rule without the fields that its kind does not use.
func (s *state) cfaRule() Rule {
	switch s.cfa.Kind {
	case InRegister:
		return Rule{Kind: InRegister, Reg: s.cfa.Reg, Offset: s.cfa.Offset}
	case ValueExpression:
		return Rule{Kind: ValueExpression, Expression: s.cfa.Expression}
	}
	return Rule{}
}

// A ruleSet is sorted by register.
type ruleSet []RegisterRule

func (s ruleSet) find(reg uint16) (int, bool) {
	return slices.BinarySearchFunc(s, reg, func(r RegisterRule, reg uint16) int { return cmp.Compare(r.Reg, reg) })
}

func (s ruleSet) with(reg uint16, rule Rule) ruleSet {
	i, found := s.find(reg)
	if !found {
		return slices.Insert(s, i, RegisterRule{reg, rule})
	}
	s[i].Rule = rule
	return s
}

func (s ruleSet) without(reg uint16) ruleSet {
	if i, found := s.find(reg); found {
		return slices.Delete(s, i, i+1)
	}
	return s
}
