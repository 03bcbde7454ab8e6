package unwindcode

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// MaxEpilogue is enough bytes for a pop of every register and a jump.
const MaxEpilogue = 32

// InEpilogue returns the rule for a function that has freed its frame, and has only pops and a return or a
// tail call left. code begins at the pc. leaves says whether a direct jump to so far from the pc is a tail call.
func InEpilogue(code []byte, leaves func(distance int64) bool) (rule Rule, ok bool) {
	const (
		rex, rexWide, rexHigh                 = 0x40, 8, 1
		pop, ret, jumpNear, jumpShort, group5 = 0x58, 0xc3, 0xe9, 0xeb, 0xff
		jumpThrough, throughRegister          = 4, 3
	)
	rule.Base = target.RSP
	for in := decode.At(code, 0); in.More(); {
		prefix, opcode := byte(0), in.U8()
		if opcode&^15 == rex {
			prefix, opcode = opcode, in.U8()
		}
		switch {
		case opcode&^7 == pop:
			rule.Saved = append(rule.Saved, machine.Slot{Reg: registers[opcode&7|prefix&rexHigh<<3], Offset: rule.Return})
			rule.Return += target.WordSize
			continue
		case opcode == ret:
			ok = true
		case opcode == jumpNear:
			ok = leaves(in.Int(4) + int64(in.Pos()))
		case opcode == jumpShort:
			ok = leaves(in.Int(1) + int64(in.Pos()))
		case opcode == group5:
			// A switch jumps through a register too. So a tail call has a prefix that it does not need.
			form := in.U8()
			ok = form>>3&7 == jumpThrough && (form>>6 != throughRegister || prefix&rexWide != 0 || rule.Saved != nil)
		}
		return rule, ok && !in.Failed()
	}
	return rule, false
}
