package machine

import (
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

// arm64 reads AArch64 code.
//
// A call puts its return address in x30 and leaves sp alone, so a function that
// has stored nothing has its caller's sp. One that makes calls stores x30, as a
// rule beside x29, and points x29 at the pair. That frame record may lie anywhere
// in the frame, so only the instructions tell how far above it the caller's sp is.
type arm64 struct{ mem *target.Memory }

// An a64 is one instruction. Zero is an undefined one.
type a64 uint32

const a64Size = 4

const (
	a64Nop     a64 = 0xd503201f
	a64Syscall a64 = 0xd4000001 // svc #0
)

// is reports whether the bits under mask are those of pattern.
func (in a64) is(mask, pattern a64) bool { return in&mask == pattern }

// field returns the unsigned number in width bits from bit low on.
func (in a64) field(low, width int) int64 { return int64(in >> low & (1<<width - 1)) }

func (in a64) signed(low, width int) int64 {
	return int64(int32(in<<(32-low-width)) >> (32 - width))
}

func (in a64) has(bit int) bool { return in>>bit&1 != 0 }

// The register fields. 31 is sp or the zero register, as the instruction has it.
func (in a64) rd() target.Reg  { return target.Reg(in.field(0, 5)) }
func (in a64) rn() target.Reg  { return target.Reg(in.field(5, 5)) }
func (in a64) rt2() target.Reg { return target.Reg(in.field(10, 5)) }
func (in a64) rm() target.Reg  { return target.Reg(in.field(16, 5)) }

// The masks of blr, br and ret admit the forms that check a signature.
func (in a64) isDirectCall() bool   { return in.is(0xfc000000, 0x94000000) }
func (in a64) isCall() bool         { return in.isDirectCall() || in.is(0xfefff000, 0xd63f0000) }
func (in a64) isJump() bool         { return in.is(0xfc000000, 0x14000000) }
func (in a64) isIndirectJump() bool { return in.is(0xfefff000, 0xd61f0000) }
func (in a64) isReturn() bool       { return in.is(0xfffff000, 0xd65f0000) }
func (in a64) isTrap() bool         { return in>>16 == 0 || in.is(0xffe0001f, 0xd4200000) } // udf, brk
func (in a64) isBitBranch() bool    { return in.is(0x7e000000, 0x36000000) }                // tbz, tbnz

func (in a64) isBranch() bool {
	return in.is(0xff000000, 0x54000000) || in.is(0x7e000000, 0x34000000) || in.isBitBranch() // b.cond; cbz, cbnz
}

// fallsThrough reports whether the next instruction in memory may run after this one.
func (in a64) fallsThrough() bool {
	return !in.isJump() && !in.isIndirectJump() && !in.isReturn() && !in.isTrap()
}

// destination is where a direct jump, branch or call at pc leads.
func (in a64) destination(pc target.Addr) target.Addr {
	switch {
	case in.isJump() || in.isDirectCall():
		return pc.Add(in.signed(0, 26) * a64Size)
	case in.isBitBranch():
		return pc.Add(in.signed(5, 14) * a64Size)
	}
	return pc.Add(in.signed(5, 19) * a64Size)
}

func (a arm64) at(pc target.Addr) a64 {
	word, err := a.mem.Uint(pc, a64Size)
	if err != nil || pc%a64Size != 0 {
		return 0
	}
	return a64(word)
}

func (a arm64) CallBefore(ret target.Addr) (target.Addr, bool) {
	in := a.at(ret - a64Size)
	if in.isDirectCall() {
		return in.destination(ret - a64Size), true
	}
	return 0, in.isCall()
}

// Addresses adds offsets up, since a compiler reaches neighbouring variables from one anchor.
func (arm64) Addresses(code []byte, pc target.Addr) (addrs []target.Addr) {
	const pageBits = 12
	var holds [target.XSP + 1]target.Addr
	for ; len(code) >= a64Size; code, pc = code[a64Size:], pc+a64Size {
		in := a64(binary.LittleEndian.Uint32(code))
		from, offset, distance := holds[in.rn()], in.field(10, 12), in.signed(5, 19)<<2|in.field(29, 2)
		switch {
		case in.is(0x9f000000, 0x90000000): // adrp
			holds[in.rd()] = (pc >> pageBits).Add(distance) << pageBits
		case in.is(0x9f000000, 0x10000000): // adr
			holds[in.rd()] = pc.Add(distance)
		case from == 0:
		case in.is(0xffc00000, 0x91000000): // add
			holds[in.rd()] = from.Add(offset)
			addrs = append(addrs, holds[in.rd()])
		case in.is(0xff800000, 0xf9000000): // ldr, str
			addrs = append(addrs, from.Add(offset*target.WordSize))
		}
	}
	return addrs
}
