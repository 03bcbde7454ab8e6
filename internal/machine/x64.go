package machine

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
	opCompare                = 0x39
	opCall                   = 0xe8
	opJump, opJumpShort      = 0xe9, 0xeb

	opArith8, opArith, opArithShort = 0x80, 0x81, 0x83
	extAdd, extSub, extCompare      = 0, 5, 7

	opUnary8, opUnary = 0xf6, 0xf7
	extTest           = 0

	opIndirect                = 0xff
	extCall, extJump, extPush = 2, 4, 6
)

func (in *instruction) isIndirect(ext byte) bool { return in.op == opIndirect && in.ext == ext }
func (in *instruction) isCall() bool             { return in.op == opCall || in.isIndirect(extCall) }
func (in *instruction) isReturn() bool           { return in.op == opReturn || in.op == opReturnPop }
func (in *instruction) isJump() bool             { return in.op == opJump || in.op == opJumpShort }

func (in *instruction) isBranch() bool {
	return in.op&^15 == opBranchShort || in.op&^15 == opBranch || in.op >= opLoopFirst && in.op <= opLoopLast
}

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

// x64 reads x86-64 code.
type x64 struct{ mem *target.Memory }

// from returns size bytes at addr, or those up to the end of its page if the next is missing.
func (x x64) from(addr target.Addr, size int) []byte {
	code, err := x.mem.Bytes(addr, size)
	if err != nil {
		code, _ = x.mem.Bytes(addr, min(size, int(target.PageSize-addr%target.PageSize)))
	}
	return code
}

// before returns size bytes that end at addr, or those of the last page if the other is missing.
func (x x64) before(addr target.Addr, size int) []byte {
	code, err := x.mem.Bytes(addr-target.Addr(size), size)
	if err != nil {
		size = min(size, int((addr-1)%target.PageSize)+1)
		code, _ = x.mem.Bytes(addr-target.Addr(size), size)
	}
	return code
}

func (x x64) at(pc target.Addr) (instruction, bool) { return decode(x.from(pc, maxInstruction)) }

func (x x64) has(pc target.Addr, code []byte) bool { return bytes.Equal(x.from(pc, len(code)), code) }

func (x x64) CallBefore(ret target.Addr) (target.Addr, bool) {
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

// JumpAt returns the target of the x86-64 instruction at pc, if that is a jump, direct or through a global.
func JumpAt(mem *target.Memory, pc target.Addr) (target.Addr, bool) {
	in, ok := x64{mem}.at(pc)
	if ok && in.jumpsThroughGlobal() {
		to, err := mem.Word(in.globalAddress(pc))
		return to, err == nil
	}
	return in.destination(pc), ok && in.isJump()
}

// Addresses does not decode, so code need not start with an instruction.
func (x64) Addresses(code []byte, start target.Addr) (addrs []target.Addr) {
	const modAndRM, displacementSize = 0xc7, 4
	for at := 1; at+displacementSize <= len(code); at++ {
		if code[at-1]&modAndRM == rmNoBase {
			displacement := int32(binary.LittleEndian.Uint32(code[at:]))
			addrs = append(addrs, start.Add(int64(at+displacementSize)+int64(displacement)))
		}
	}
	return addrs
}
