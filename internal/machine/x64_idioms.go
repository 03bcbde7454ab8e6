package machine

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

// signalContext is the kernel's ucontext_t.
var signalContext = func() (slots []Slot) {
	const registersOffset = 40
	for i, reg := range []target.Reg{
		target.R8, target.R9, target.R10, target.R11, target.R12, target.R13, target.R14, target.R15,
		target.RDI, target.RSI, target.RBP, target.RBX, target.RDX, target.RAX, target.RCX, target.RSP, target.RIP,
	} {
		slots = append(slots, Slot{reg, registersOffset + int64(i)*target.WordSize})
	}
	return slots
}()

func (x x64) SignalContext(pc target.Addr) ([]Slot, bool) {
	for _, mov := range selectSigreturn {
		size := target.Addr(len(mov))
		if x.has(pc, mov) && x.has(pc+size, syscall) || x.has(pc, syscall) && x.has(pc-size, mov) {
			return signalContext, true
		}
	}
	return nil, false
}

func (x x64) skipLandingPad(pc target.Addr) target.Addr {
	if x.has(pc, endbr64) {
		return pc + target.Addr(len(endbr64))
	}
	return pc
}

func (x x64) IsFiberBase(pc target.Addr) bool { return x.has(x.skipLandingPad(pc), fiberBase) }

func (x x64) clearsFP(pc target.Addr) bool {
	return slices.ContainsFunc(clearFP, func(code []byte) bool { return x.has(pc, code) })
}

func (x x64) InStartup(entry, pc target.Addr) bool {
	const longest = 256
	if pc-entry >= longest {
		return false
	}
	// A program's first call never returns, and anything may follow it. The
	// loader goes on, to run constructors and jump to the program.
	first := x.skipLandingPad(entry)
	isLoader := x.has(first, loaderStart)
	if !isLoader && !x.clearsFP(first) {
		return false
	}
	for at := entry; ; {
		in, ok := x.at(at)
		if at += target.Addr(in.size); ok && pc < at {
			return true
		}
		if !ok || !in.fallsThrough() || in.isCall() && !isLoader {
			return false
		}
	}
}

// cloneReach bounds the parts of clone before and after its system call.
const cloneReach = 48

func (x x64) InClone(pc target.Addr) CloneSide {
	code := x.before(pc, 2*cloneReach)
	first := pc - target.Addr(len(code))
	for {
		i := bytes.LastIndex(code, syscall)
		if i < 0 {
			return NotInClone
		}
		setUp := code[max(0, i-cloneReach):i]
		if slices.ContainsFunc(selectClone, func(mov []byte) bool { return bytes.Contains(setUp, mov) }) {
			return x.cloneSide(first+target.Addr(i+len(syscall)), pc)
		}
		code = code[:i]
	}
}

// cloneSide places pc in the code that follows a clone system call. There the
// new thread branches off, clears rbp, calls its function and exits.
func (x x64) cloneSide(resume, pc target.Addr) CloneSide {
	var parted target.Addr
	for at := resume; at < resume+cloneReach; {
		in, ok := x.at(at)
		if !ok {
			break
		}
		if parted == 0 && x.clearsFP(at) {
			parted = at
		}
		at += target.Addr(in.size)
		switch {
		case parted == 0:
		case pc < parted:
			return OnBothSides
		case pc < at:
			return OnNewSide
		case in.op == opSyscall || !in.fallsThrough():
			return NotInClone
		}
	}
	return NotInClone
}

func (x64) IsNewThread(regs *target.Registers) bool {
	result, known := regs.Get(target.RAX)
	return known && result == 0
}

// pltWords says how many words lie above the return address, if pc is in a PLT.
// A lazy entry pushes its number and jumps to the header, which pushes one more.
func (x x64) pltWords(pc target.Addr) (words int64, ok bool) {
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

func (x x64) isPLTHeader(pc target.Addr) bool {
	push, ok := x.at(pc)
	if !ok || !push.isIndirect(extPush) || !push.global {
		return false
	}
	jump, ok := x.at(pc + target.Addr(push.size))
	return ok && jump.jumpsThroughGlobal()
}
