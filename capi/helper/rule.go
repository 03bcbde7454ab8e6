package main

import (
	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
)

// regCFA is only ever a base.
const regCFA = regCount

// loopRegisters are those that the capture loop tracks.
const loopRegisters target.RegSet = 1<<regCount - 1

var ruleKinds = [...]uint32{
	compiled.Called: ruleStep, compiled.Signalled: ruleSignal, compiled.Outermost: ruleOutermost,
}

// A ruleBook numbers rules from 1, and tells the library each once.
type ruleBook struct {
	plain map[frameRule]uint32
	// programs is by the program's bytes.
	programs map[string]uint32
}

// number returns the number of a rule as the loop has it, or 0 if the loop cannot follow it.
func (b *ruleBook) number(plain *compiled.Rule) uint32 {
	if b.plain == nil {
		b.plain, b.programs = map[frameRule]uint32{}, map[string]uint32{}
	}
	if plain.Kind == compiled.Programmed {
		return b.programNumber(plain.Program)
	}
	if plain.Kind == compiled.NoRule || plain.Recovered&^loopRegisters != 0 {
		return 0
	}
	rule := frameRule{
		kind: ruleKinds[plain.Kind], brief: briefOf(plain),
		kept:      plain.Kept & loopRegisters &^ target.SetOf(regPC, regSP),
		recovered: plain.Recovered, cfaAddend: plain.CFAAddend,
	}
	var ok bool
	if rule.cfa, ok = termOf(plain.CFA); !ok {
		return 0
	}
	for reg := range plain.Recovered.All() {
		if rule.regs[reg], ok = termOf(plain.Terms[reg]); !ok {
			return 0
		}
	}
	number := b.plain[rule]
	if number == 0 {
		if number = b.add(rule, nil); number != 0 {
			b.plain[rule] = number
		}
	}
	return number
}

// add returns 0 if there is no number left.
func (b *ruleBook) add(rule frameRule, program []byte) uint32 {
	number, body := len(b.plain)+len(b.programs)+1, append(bytesOf(rule), program...)
	if number >= maxRules || len(body) > maxBody {
		return 0
	}
	say(sayRule, uint64(number), 0, body)
	return uint32(number)
}

func termOf(term compiled.Term) (ruleTerm, bool) {
	base, tracked := loopRegister(term.Base)
	made := ruleTerm{offset: term.Offset, base: base}
	if term.Load {
		made.load = 1
	}
	return made, tracked
}

// loopRegister returns the loop's number for a register or the CFA, and whether it has one.
func loopRegister(reg target.Reg) (uint16, bool) {
	if reg == compiled.BaseCFA {
		return regCFA, true
	}
	return uint16(reg), loopRegisters.Has(reg)
}
