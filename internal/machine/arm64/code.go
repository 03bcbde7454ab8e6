// Package arm64 decodes AArch64 instructions, and knows some pieces of code by their bytes.
package arm64

import (
	"encoding/binary"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// Code reads AArch64 code. Package machine says what the methods mean that every architecture has.
type Code struct{ Mem *target.Memory }

// An encoding is one instruction. Zero is an undefined one.
type encoding uint32

// Size is that of every instruction.
const Size = 4

const (
	nop     encoding = 0xd503201f
	syscall encoding = 0xd4000001 // svc #0
)

// is reports whether the bits under mask are those of pattern.
func (in encoding) is(mask, pattern encoding) bool { return in&mask == pattern }

// field returns the unsigned number in width bits from bit low on.
func (in encoding) field(low, width int) int64 { return int64(in >> low & (1<<width - 1)) }

func (in encoding) signed(low, width int) int64 {
	return int64(int32(in<<(32-low-width)) >> (32 - width))
}

func (in encoding) has(bit int) bool { return in>>bit&1 != 0 }

// The register fields. 31 is sp or the zero register, as the instruction has it.
func (in encoding) rd() target.Reg  { return target.Reg(in.field(0, 5)) }
func (in encoding) rn() target.Reg  { return target.Reg(in.field(5, 5)) }
func (in encoding) rt2() target.Reg { return target.Reg(in.field(10, 5)) }
func (in encoding) rm() target.Reg  { return target.Reg(in.field(16, 5)) }

// The masks of blr, br and ret admit the forms that check a signature.
func (in encoding) isDirectCall() bool   { return in.is(0xfc000000, 0x94000000) }
func (in encoding) isCall() bool         { return in.isDirectCall() || in.is(0xfefff000, 0xd63f0000) }
func (in encoding) isJump() bool         { return in.is(0xfc000000, 0x14000000) }
func (in encoding) isIndirectJump() bool { return in.is(0xfefff000, 0xd61f0000) }
func (in encoding) isReturn() bool       { return in.is(0xfffff000, 0xd65f0000) }
func (in encoding) isTrap() bool         { return in>>16 == 0 || in.is(0xffe0001f, 0xd4200000) } // udf, brk
func (in encoding) isBitBranch() bool    { return in.is(0x7e000000, 0x36000000) }                // tbz, tbnz

func (in encoding) isBranch() bool {
	return in.is(0xff000000, 0x54000000) || in.is(0x7e000000, 0x34000000) || in.isBitBranch() // b.cond; cbz, cbnz
}

// destination is where a direct jump, branch or call at pc leads.
func (in encoding) destination(pc target.Addr) target.Addr {
	switch {
	case in.isJump() || in.isDirectCall():
		return pc.Add(in.signed(0, 26) * Size)
	case in.isBitBranch():
		return pc.Add(in.signed(5, 14) * Size)
	}
	return pc.Add(in.signed(5, 19) * Size)
}

func (in encoding) isAddress() bool { return in.is(0x1f000000, 0x10000000) } // adr, adrp

// address is what an adr or adrp at pc works out.
func (in encoding) address(pc target.Addr) target.Addr {
	pageBits := 12 * in.field(31, 1)
	return (pc >> pageBits).Add(in.signed(5, 19)<<2|in.field(29, 2)) << pageBits
}

func (a Code) at(pc target.Addr) encoding {
	word, err := a.Mem.Uint(pc, Size)
	if err != nil || pc%Size != 0 {
		return 0
	}
	return encoding(word)
}

func (a Code) CallBefore(ret target.Addr) (target.Addr, bool) {
	in := a.at(ret - Size)
	if in.isDirectCall() {
		return in.destination(ret - Size), true
	}
	return 0, in.isCall()
}

// Addresses adds offsets up, since a compiler reaches neighbouring variables from one anchor.
func (Code) Addresses(code []byte, pc target.Addr) (addrs []target.Addr) {
	var holds [target.XSP + 1]target.Addr
	for ; len(code) >= Size; code, pc = code[Size:], pc+Size {
		in := encoding(binary.LittleEndian.Uint32(code))
		from, offset := holds[in.rn()], in.field(10, 12)
		switch {
		case in.isAddress():
			holds[in.rd()] = in.address(pc)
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

func (a Code) MayBeginFrame(pc target.Addr) bool {
	if a.at(pc).rn() != target.XSP {
		return false
	}
	var buffer [4]isa.Change
	return slices.ContainsFunc(a.Decode(pc, buffer[:0]).Changes, func(c isa.Change) bool {
		return c.Reg == target.XSP && (c.Op == isa.Subtract || c.Op == isa.Move && c.A.Offset < 0)
	})
}

// MayFollowTrap is false, since brk leaves the pc at itself.
func (Code) MayFollowTrap(target.Addr) bool { return false }

func (Code) Popped(target.Addr) int64 { return 0 }
