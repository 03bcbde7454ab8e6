// Package compiled turns the walk's rules into plain data, which the C library follows without the engine.
package compiled

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A Rule unwinds every frame at one pc from its registers and memory alone,
// so it can be followed without the engine. The zero value says that only a
// walk will do.
type Rule struct {
	Kind Kind
	// The CFA is the term's value plus CFAAddend. It is the caller's sp, unless that is Recovered.
	CFA       Term
	CFAAddend int32
	// Kept registers are unchanged, Recovered ones have a term, and the rest are unknown.
	Kept, Recovered target.RegSet
	Terms           [target.MaxRegs]Term
	// Program takes the place of all these in a Programmed rule.
	Program Program
}

// A Kind says what sort of caller a frame has.
type Kind uint8

const (
	NoRule Kind = iota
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

// Term makes a term for r. An offset that does not fit spoils the rule.
func (r *Rule) Term(base target.Reg, offset int64, load bool) Term {
	if offset != int64(int32(offset)) {
		r.Kind = NoRule
	}
	return Term{int32(offset), base, load}
}

// Recover gives the caller's reg the value of a term.
func (r *Rule) Recover(reg target.Reg, term Term) {
	r.Kept &^= target.SetOf(reg)
	r.Recovered |= target.SetOf(reg)
	r.Terms[reg] = term
}

func (r *Rule) recoverSlots(base target.Reg, slots []machine.Slot) {
	for _, slot := range slots {
		r.Recover(slot.Reg, r.Term(base, slot.Offset, true))
	}
}
