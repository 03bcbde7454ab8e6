package spidermonkey

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

// The few instruction sequences that tell one kind of generated code from
// another, or say where rsp is. The engine's assembler always encodes them alike.
var (
	opRet           = []byte{0xc3}
	opPopSP         = []byte{0x5c}
	opEnterFrame    = []byte{0x55, 0x48, 0x8b, 0xec}       // push rbp; mov rbp, rsp
	opLinkFrame     = []byte{0x55, 0x48, 0x89, 0xe5}       // the same, as later engines encode it
	opLeaveFrame    = []byte{0x48, 0x8b, 0xe5, 0x5d}       // mov rsp, rbp; pop rbp
	opCallIC        = []byte{0xff, 0x17}                   // call [rdi]
	opAlignSP       = []byte{0x48, 0x83, 0xe4, 0xf0}       // and rsp, -16
	opTakeBailoutSP = []byte{0x49, 0x8b, 0x21, 0x49, 0x8b} // mov rsp, [r9]; another load
	opInvalidated   = []byte{0x90, 0x90, 0x90, 0x49, 0xbb} // padding; mov r11, the IonScript

	// an entry of the assembler's table of far jumps
	opFarJump = []byte{0xff, 0x25, 0x02, 0x00, 0x00, 0x00}
	// pop r14; shr r14, 8: the descriptor's size
	opEntryReturn = []byte{0x41, 0x5e, 0x49, 0xc1, 0xee, 0x08}
	// pop r15, r14, r13, r12, rbx, rbp; ret
	opEntryEpilogue = []byte{0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5b, 0x5d, 0xc3}
)

const (
	branchSize = 5 // an opcode and a 32-bit displacement

	opCall     = 0xe8
	opJump     = 0xe9
	opJumpOff  = 0x3d // cmp eax, N: what the engine patches a jump into to disable it
	opPush     = 0x50 // plus the register
	opPop      = 0x58 // likewise
	rexHighReg = 0x41
	rexWide    = 0x48
	opArith8   = 0x83
	opArith32  = 0x81
	modrmAddSP = 0xc4
	modrmSubSP = 0xec
)

// branchTarget decodes a branch with one of the given opcodes, and returns its
// target as a distance from the start of code.
func branchTarget(code []byte, opcodes ...byte) (int64, bool) {
	if len(code) < branchSize || bytes.IndexByte(opcodes, code[0]) < 0 {
		return 0, false
	}
	return branchSize + int64(int32(binary.LittleEndian.Uint32(code[1:]))), true
}

// adjustsSP decodes "add rsp, N" or "sub rsp, N", as modrm selects. The size is
// zero for any other instruction.
func adjustsSP(code []byte, modrm byte) (amount int64, size int) {
	switch {
	case len(code) >= 4 && bytes.HasPrefix(code, []byte{rexWide, opArith8, modrm}):
		return int64(int8(code[3])), 4
	case len(code) >= 7 && bytes.HasPrefix(code, []byte{rexWide, opArith32, modrm}):
		return int64(int32(binary.LittleEndian.Uint32(code[3:]))), 7
	}
	return 0, 0
}

// encodedRegisters lists the registers as the instruction set numbers them.
var encodedRegisters = [...]target.Reg{
	target.RAX, target.RCX, target.RDX, target.RBX, target.RSP, target.RBP, target.RSI, target.RDI,
	target.R8, target.R9, target.R10, target.R11, target.R12, target.R13, target.R14, target.R15,
}

// pushOrPop decodes a push or a pop of a register, as opcode selects. The size
// is zero for any other instruction.
func pushOrPop(code []byte, opcode byte) (register target.Reg, size int) {
	var high byte
	if len(code) > 0 && code[0] == rexHighReg {
		high, size, code = 8, 1, code[1:]
	}
	if len(code) == 0 || code[0]&^7 != opcode {
		return 0, 0
	}
	return encodedRegisters[high+code[0]&7], size + 1
}

// endsWithCallToIC reports whether code may end with Baseline's call to the
// first stub of an inline cache.
func endsWithCallToIC(code []byte) bool {
	return bytes.HasSuffix(code, opCallIC)
}

// codeFrom returns a few instructions from pc on. Like codeBefore and allCode,
// it returns nothing if they cannot be read, which matches no pattern.
func (v *view) codeFrom(b *block, pc addr) []byte {
	if !b.holds(pc) {
		return nil
	}
	r := v.mem.Reader()
	return readBytes(r, pc, min(b.end-pc, windowSize))
}

func (v *view) codeBefore(b *block, pc addr) []byte {
	if !b.holds(pc) {
		return nil
	}
	r := v.mem.Reader()
	size := min(pc-b.start, wordSize)
	return readBytes(r, pc-size, size)
}

func (v *view) allCode(b *block) []byte {
	r := v.mem.Reader()
	return readBytes(r, b.start, b.end-b.start)
}

// calledBefore returns the target of the direct call that pc follows.
func (v *view) calledBefore(code *block, pc addr) (addr, bool) {
	call := pc - branchSize
	distance, ok := branchTarget(v.codeFrom(code, call), opCall)
	return call + addr(distance), ok
}

// jumpedTo returns the target of the jump at pc, or pc if there is none.
func (v *view) jumpedTo(code *block, pc addr) addr {
	distance, _ := branchTarget(v.codeFrom(code, pc), opJump)
	return pc + addr(distance)
}

// linksFrame reports whether the code at pc pushes rbp and makes it the frame
// pointer. The first chained versions still encode that as the older ones do.
func (v *view) linksFrame(code *block, pc addr) bool {
	next := v.codeFrom(code, pc)
	return bytes.HasPrefix(next, opLinkFrame) || bytes.HasPrefix(next, opEnterFrame)
}
