package x64

import (
	"bytes"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// The hand-written code of C libraries and linkers is recognised by content,
// since it has no names in a stripped file.
var (
	endbr64     = []byte{0xf3, 0x0f, 0x1e, 0xfa}
	syscall     = []byte{0x0f, 0x05}
	clearFP     = [][]byte{{0x31, 0xed}, {0x48, 0x31, 0xed}}       // xor ebp, ebp; or rbp
	loaderStart = []byte{0x48, 0x89, 0xe7}                         // mov rdi, rsp
	fiberBase   = []byte{0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24} // mov rsp, rbx; mov rdi, [rsp]
	// These put a system call's number in rax, eax or al.
	selectSigreturn = [][]byte{{0x48, 0xc7, 0xc0, 15, 0, 0, 0}, {0xb8, 15, 0, 0, 0}}
	selectClone     = [][]byte{{0xb8, 56, 0, 0, 0}, {0xb0, 56}, {0xb8, 0xb3, 0x01, 0, 0}}
)

// SignalRegisters describes the kernel's ucontext_t.
func (Code) SignalRegisters() (int64, []target.Reg) {
	return 40, []target.Reg{
		target.R8, target.R9, target.R10, target.R11, target.R12, target.R13, target.R14, target.R15,
		target.RDI, target.RSI, target.RBP, target.RBX, target.RDX, target.RAX, target.RCX, target.RSP, target.RIP,
	}
}

func (x Code) InSignalTrampoline(pc target.Addr) bool {
	return slices.ContainsFunc(selectSigreturn, func(mov []byte) bool {
		size := target.Addr(len(mov))
		return x.has(pc, mov) && x.has(pc+size, syscall) || x.has(pc, syscall) && x.has(pc-size, mov)
	})
}

func (x Code) skipLandingPad(pc target.Addr) target.Addr {
	if x.has(pc, endbr64) {
		return pc + target.Addr(len(endbr64))
	}
	return pc
}

func (x Code) IsFiberBase(pc target.Addr) bool { return x.has(x.skipLandingPad(pc), fiberBase) }

func (x Code) IsStartup(entry target.Addr) (isProgram, isLoader bool) {
	first := x.skipLandingPad(entry)
	return slices.ContainsFunc(clearFP, func(code []byte) bool { return x.has(first, code) }), x.has(first, loaderStart)
}

func (x Code) AfterClone(pc target.Addr) target.Addr {
	const reach = 48 // of the parts of clone before and after its system call
	code := x.before(pc, 2*reach)
	first := pc - target.Addr(len(code))
	for i := bytes.LastIndex(code, syscall); i >= 0; i = bytes.LastIndex(code[:i], syscall) {
		setUp := code[max(0, i-reach):i]
		if slices.ContainsFunc(selectClone, func(mov []byte) bool { return bytes.Contains(setUp, mov) }) {
			return first + target.Addr(i+len(syscall))
		}
	}
	return 0
}

// PLTWords says how many words lie above the return address, if pc is in a PLT.
// A lazy entry pushes its number and jumps to the header, which pushes one more.
func (x Code) PLTWords(pc target.Addr) (words int64, ok bool) {
	const entrySize, headerPushSize = 16, 6
	if x.isPLTHeader(pc) {
		return 1, true
	}
	if pc%entrySize == headerPushSize && x.isPLTHeader(pc-headerPushSize) {
		return 2, true
	}
	pc = x.skipLandingPad(pc)
	in, ok := x.at(pc)
	if ok && in.jumpsThroughGlobal() {
		return 0, true
	}
	if words = 1; ok && in.op == opPushValue {
		words, pc = 0, pc+target.Addr(in.size)
		in, ok = x.at(pc)
	}
	return words, ok && in.op == opJump && x.isPLTHeader(in.destination(pc))
}

func (x Code) isPLTHeader(pc target.Addr) bool {
	push, ok := x.at(pc)
	if !ok || !push.isIndirect(extPush) || !push.global {
		return false
	}
	jump, ok := x.at(pc + target.Addr(push.size))
	return ok && jump.jumpsThroughGlobal()
}
