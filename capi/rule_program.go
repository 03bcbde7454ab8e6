package main

// #include <stdlib.h>
// #include "rule.h"
import "C"

import (
	"unsafe"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var programOps = [...]C.int64_t{
	unwind.OpFail: C.OP_FAIL, unwind.OpConstant: C.OP_CONSTANT, unwind.OpOffset: C.OP_OFFSET,
	unwind.OpInterrupted: C.OP_INTERRUPTED, unwind.OpGet: C.OP_GET, unwind.OpSet: C.OP_SET,
	unwind.OpGetCarried: C.OP_GET_CARRIED, unwind.OpSetCarried: C.OP_SET_CARRIED, unwind.OpEnter: C.OP_ENTER,
	unwind.OpLoad: C.OP_LOAD, unwind.OpSkip: C.OP_SKIP, unwind.OpSkipIfZero: C.OP_SKIP_IF_ZERO,
	unwind.OpKeep: C.OP_KEEP, unwind.OpCalled: C.OP_CALLED, unwind.OpOutermost: C.OP_OUTERMOST,
	unwind.OpAdd: C.OP_ADD, unwind.OpSubtract: C.OP_SUBTRACT, unwind.OpMultiply: C.OP_MULTIPLY,
	unwind.OpDivide: C.OP_DIVIDE, unwind.OpModulo: C.OP_MODULO,
	unwind.OpAnd: C.OP_AND, unwind.OpOr: C.OP_OR, unwind.OpXor: C.OP_XOR,
	unwind.OpShiftLeft: C.OP_SHIFT_LEFT, unwind.OpShiftRight: C.OP_SHIFT_RIGHT, unwind.OpShiftRightSigned: C.OP_SHIFT_RIGHT_SIGNED,
	unwind.OpEqual: C.OP_EQUAL, unwind.OpLess: C.OP_LESS,
}

// The build fails unless C agrees on these.
var _ = [...]struct{}{
	(unwind.MaxCarried ^ C.MAX_CARRIED) | (unwind.CarriedForFrame ^ C.CARRIED_FOR_FRAME) |
		(unwind.CarriedNothing ^ C.CARRIED_NOTHING) | (unwind.CarriedEarlier ^ C.CARRIED_EARLIER): {},
} == [1]struct{}{}

// maxPrograms leaves numbers for plain rules, however much code a JIT makes.
const maxPrograms = C.MAX_RULES / 2

// programNumbers holds the number of each program's rule, by the program's bytes.
var programNumbers = map[string]uint16{}

func programNumber(program unwind.Program) uint16 {
	code := make([]C.instruction, len(program))
	for i, given := range program {
		code[i] = C.instruction{op: programOps[given.Op], operand: C.int64_t(given.Operand)}
		if given.Op == unwind.OpGet || given.Op == unwind.OpSet {
			reg, tracked := loopRegister(target.Reg(given.Operand))
			if code[i].operand = C.int64_t(reg); !tracked {
				code[i].op = C.OP_FAIL
			}
		} else if given.Op == unwind.OpKeep {
			code[i].operand &= C.int64_t(loopRegisters)
		}
	}
	key := string(unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(code)*C.sizeof_instruction))
	number := programNumbers[key]
	if number == 0 && len(programNumbers) < maxPrograms && len(ruleNumbers)+1 < C.MAX_RULES {
		if kept := copyToC(code); kept != nil {
			number = numberOf(C.frame_rule{kind: C.RULE_PROGRAM, program: kept, program_length: C.uint32_t(len(code))})
			programNumbers[key] = number
		}
	}
	return number
}

// copyToC returns a copy for C.free to free, or nil if memory has run out.
func copyToC[T any](items []T) *T {
	kept := (*T)(C.calloc(C.size_t(len(items)+1), C.size_t(unsafe.Sizeof(items[0]))))
	if kept != nil {
		copy(unsafe.Slice(kept, len(items)), items)
	}
	return kept
}
