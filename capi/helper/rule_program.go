package main

import (
	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
)

// maxPrograms leaves numbers for plain rules, however much code a JIT makes.
const maxPrograms = maxRules / 2

// programNumber relies on ../rule.h to number the operations as package unwind does.
func (b *ruleBook) programNumber(program compiled.Program) uint32 {
	code := make([]instruction, len(program))
	for i, given := range program {
		code[i] = instruction{int64(given.Op), given.Operand}
		if given.Op == compiled.OpGet || given.Op == compiled.OpSet {
			reg, tracked := loopRegister(target.Reg(given.Operand))
			if code[i].operand = int64(reg); !tracked {
				code[i].op = int64(compiled.OpFail)
			}
		} else if given.Op == compiled.OpKeep {
			code[i].operand &= int64(loopRegisters)
		}
	}
	body := bytesOf(code...)
	number := b.programs[string(body)]
	if number == 0 && len(b.programs) < maxPrograms {
		if number = b.add(frameRule{kind: ruleProgram, programLength: uint32(len(code))}, body); number != 0 {
			b.programs[string(body)] = number
		}
	}
	return number
}
