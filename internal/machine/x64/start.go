package x64

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

func (x Code) MayBeginFrame(pc target.Addr) bool {
	const rex, rexWide = 0x40, 0x40 | rexW
	code := x.from(pc, maxInstruction)
	if len(code) == 0 || code[0]&^7 != opPush && code[0] != rex|rexB && code[0] != rexWide && code[0] != rexWide|rexR {
		return false
	}
	in, ok := decode(code)
	onSP := in.mod == modRegister && in.rm == target.RSP
	switch {
	case !ok:
		return false
	case in.op&^7 == opPush: // unless it is the second byte of a push of r8 to r15
		return in.rex != 0 || !x.has(pc-1, []byte{rex | rexB})
	case in.op == opArith || in.op == opArithShort:
		return onSP && (in.ext == extSub && in.value > 0 || (in.ext == extAdd || in.ext == extAnd) && in.value < 0)
	case in.op == opLea:
		return in.reg == target.RSP && in.based && in.rm == target.RSP && in.disp < 0
	}
	const subFromRM, subFromReg = 0x29, 0x2b
	return in.op == subFromRM && onSP || in.op == subFromReg && in.reg == target.RSP
}

// MayFollowTrap tells a lone int3 from the padding between functions.
func (x Code) MayFollowTrap(pc target.Addr) bool {
	return x.has(pc-1, []byte{opTrap}) && !x.has(pc-2, []byte{opTrap}) && !x.has(pc-2, []byte{opReturn})
}

// endsWith reports whether the bytes that end at addr can be read as an instruction that matches.
func (x Code) endsWith(addr target.Addr, matches func(instruction) bool) bool {
	code := x.before(addr, maxInstruction)
	for i := range code {
		if in, ok := decode(code[i:]); ok && i+in.size == len(code) && matches(in) {
			return true
		}
	}
	return false
}

// FollowsPadding reports whether a nop ends at addr. One of a single byte could
// be the end of any instruction, so it counts only after a call.
func (x Code) FollowsPadding(addr target.Addr) bool {
	callee, _ := x.CallBefore(addr - 1)
	return callee != 0 && x.has(addr-1, []byte{opNop}) ||
		x.endsWith(addr, func(in instruction) bool { return in.size > 1 && (in.op == opNop && in.rex == 0 || in.op == opLongNop) })
}

// MayStartFunction reports whether addr is aligned, or follows an instruction that can end a function or pad it.
func (x Code) MayStartFunction(addr target.Addr) bool {
	return addr%target.StackAlignment == 0 ||
		x.endsWith(addr, func(in instruction) bool { return !in.fallsThrough() || in.isCall() || in.isNop() })
}

// PrologueBefore returns the nearest code before pc that sets up a frame pointer.
func (x Code) PrologueBefore(pc target.Addr) (target.Addr, bool) {
	const pushFP, setFP = opPush + 5, "\x48\x89\xe5"
	const copyReturn = "\x41\xff\x72\xf8" // push [r10-8], with which a realigned frame imitates a plain one
	const longest = 32                    // allows for instructions scheduled between the push and the move
	code := x.before(pc, target.PageSize)
	mov := bytes.LastIndex(code, []byte(setFP))
	if mov < 0 {
		return 0, false
	}
	push := bytes.LastIndexByte(code[:mov], pushFP)
	ok := push >= 0 && mov-push < longest && !bytes.HasSuffix(code[:push], []byte(copyReturn))
	return pc - target.Addr(len(code)-push), ok
}
