// Package x64 decodes x86-64 instructions, and knows some pieces of code by their bytes.
package x64

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

// Opcodes, and the ModRM extensions of those that have them.
const (
	opPush, opPop            = 0x50, 0x58 // plus a register
	opPushValue, opPushShort = 0x68, 0x6a
	opBranchShort, opBranch  = 0x70, twoByte | 0x80 // plus a condition
	opLoopFirst, opLoopLast  = 0xe0, 0xe3
	opStore, opLoad, opLea   = 0x89, 0x8b, 0x8d
	opReturn, opLeave        = 0xc3, 0xc9
	opReturnPop              = 0xc2
	opTrap, opSyscall        = 0xcc, twoByte | 0x05
	opNop, opLongNop         = 0x90, twoByte | 0x1f
	opHalt, opUndefined      = 0xf4, twoByte | 0x0b
	opCall                   = 0xe8
	opJump, opJumpShort      = 0xe9, 0xeb
	opPopTo                  = 0x8f
	opPushFlags, opPopFlags  = 0x9c, 0x9d
	opLoadValue              = 0xb8 // plus a register
	opStoreValue             = 0xc7
	opLoadByte, opLoadHalf   = twoByte | 0xb6, twoByte | 0xb7
	opLoadSigned, opWiden    = 0x63, 0x98
	opMoveIf                 = twoByte | 0x40 // plus a condition
	opTest8, opTestAccum8    = 0x84, 0xa8     // the next opcodes are for more than a byte
	opShift, opShiftOne      = 0xc1, 0xd1

	// The opcodes below opArithEnd are arithmetic: an extension times eight, plus a form.
	opArithEnd                      = 0x40
	opArith8, opArith, opArithShort = 0x80, 0x81, 0x83
	extAdd, extOr, extAnd           = 0, 1, 4
	extSub, extXor, extCompare      = 5, 6, 7

	opUnary8, opUnary  = 0xf6, 0xf7
	extTest, extNegate = 0, 3
	extMultiply        = 4 // those above it use rdx and rax too

	opIndirect                = 0xff
	extCall, extJump, extPush = 2, 4, 6
)

func (in *instruction) isIndirect(ext byte) bool { return in.op == opIndirect && in.ext == ext }
func (in *instruction) isCall() bool             { return in.op == opCall || in.isIndirect(extCall) }
func (in *instruction) isReturn() bool           { return in.op == opReturn || in.op == opReturnPop }
func (in *instruction) isJump() bool             { return in.op == opJump || in.op == opJumpShort }

func (in *instruction) isNop() bool { return in.op == opNop && in.rex&rexB == 0 || in.op == opLongNop }

// fallsThrough reports whether the next instruction in memory may run after this one.
func (in *instruction) fallsThrough() bool {
	return !in.isJump() && !in.isIndirect(extJump) && !in.isReturn() && in.op != opTrap
}

// destination is where a direct jump, branch or call at pc leads.
func (in *instruction) destination(pc target.Addr) target.Addr {
	return pc.Add(int64(in.size) + in.value)
}

// globalAddress is what the memory operand of a global instruction at pc names.
func (in *instruction) globalAddress(pc target.Addr) target.Addr {
	return pc.Add(int64(in.size) + in.disp)
}

func (in *instruction) jumpsThroughGlobal() bool { return in.isIndirect(extJump) && in.global }

// Code reads x86-64 code. Package machine says what the methods mean that every architecture has.
type Code struct{ Mem *target.Memory }

// from returns size bytes at addr, or those up to the end of its page if the next is missing.
func (x Code) from(addr target.Addr, size int) []byte {
	code, err := x.Mem.Bytes(addr, size)
	if err != nil {
		code, _ = x.Mem.Bytes(addr, min(size, int(target.PageSize-addr%target.PageSize)))
	}
	return code
}

// before returns size bytes that end at addr, or those of the last page if the other is missing.
func (x Code) before(addr target.Addr, size int) []byte {
	code, err := x.Mem.Bytes(addr-target.Addr(size), size)
	if err != nil {
		size = min(size, int((addr-1)%target.PageSize)+1)
		code, _ = x.Mem.Bytes(addr-target.Addr(size), size)
	}
	return code
}

func (x Code) at(pc target.Addr) (instruction, bool) { return decode(x.from(pc, maxInstruction)) }

func (x Code) has(pc target.Addr, code []byte) bool { return bytes.Equal(x.from(pc, len(code)), code) }

func (x Code) CallBefore(ret target.Addr) (target.Addr, bool) {
	const directSize, longest = 5, 7 // without prefixes, which do not move the end
	code := x.before(ret, longest)
	for _, size := range [...]int{directSize, 2, 3, 4, 6, longest} {
		if size > len(code) {
			continue
		}
		if in, ok := decode(code[len(code)-size:]); ok && in.size == size && in.isCall() {
			if in.op == opCall {
				return ret.Add(in.value), true
			}
			return 0, true
		}
	}
	return 0, false
}

// Popped is how many bytes of arguments the direct call before ret takes off the stack.
// It knows only short callees that run straight to their return, as stubs do.
func (x Code) Popped(ret target.Addr) int64 {
	const longest = 64
	pc, _ := x.CallBefore(ret)
	for i := 0; pc != 0 && i < longest; i++ {
		in, ok := x.at(pc)
		if ok && in.op == opReturnPop {
			return in.value
		}
		if !ok || !in.fallsThrough() {
			break
		}
		pc += target.Addr(in.size)
	}
	return 0
}

// Addresses does not decode, so code need not start with an instruction.
func (Code) Addresses(code []byte, start target.Addr) (addrs []target.Addr) {
	const modAndRM, displacementSize = 0xc7, 4
	for at := 1; at+displacementSize <= len(code); at++ {
		if code[at-1]&modAndRM == rmNoBase {
			displacement := int32(binary.LittleEndian.Uint32(code[at:]))
			addrs = append(addrs, start.Add(int64(at+displacementSize)+int64(displacement)))
		}
	}
	return addrs
}
