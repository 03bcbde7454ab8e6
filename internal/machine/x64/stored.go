package x64

import (
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxStoredBefore is how many bytes before a pc JustStored looks at.
const maxStoredBefore = 512

// JustStored reports whether the x86-64 code that falls through to pc stores a
// constant address in the word that is now at slot.
func JustStored(mem *target.Memory, pc, address target.Addr, slot isa.Operand) bool {
	x := Code{mem}
	for from := pc - 1; pc-from <= maxStoredBefore; from-- {
		in, ok := x.at(from)
		if !ok || in.rex&rexW == 0 {
			continue
		}
		next := from + target.Addr(in.size)
		if in.op == opLea && in.global && in.globalAddress(from) == address {
			// Position-independent code stores it through a register.
			holder := in.reg
			if in, ok = x.at(next); !ok || in.op != opStore || in.reg != holder {
				continue
			}
			next += target.Addr(in.size)
		} else if in.op != opStoreValue || target.Addr(in.value) != address {
			continue
		}
		if !in.based || in.rm != slot.Reg {
			continue
		}
		if moved, ok := x.movedBetween(next, pc, slot.Reg); ok && in.disp-moved == slot.Offset {
			return true
		}
	}
	return false
}

// movedBetween sums the constants that code adds to reg, if it falls through from one pc to another.
func (x Code) movedBetween(from, to target.Addr, reg target.Reg) (moved int64, ok bool) {
	for from < to {
		in, ok := x.at(from)
		if !ok || in.isJump() || in.isReturn() || in.isIndirect(extJump) {
			return 0, false
		}
		if (in.op == opArith || in.op == opArithShort) && in.mod == modRegister && in.rm == reg {
			switch in.ext {
			case extAdd:
				moved += in.value
			case extSub:
				moved -= in.value
			}
		}
		from += target.Addr(in.size)
	}
	return moved, from == to
}
