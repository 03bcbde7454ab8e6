package target

import (
	"iter"
	"math/bits"
)

// Reg is a register's index in its Arch: its DWARF number, for the general ones.
type Reg uint8

// MaxRegs is the most registers that any Arch tracks.
const MaxRegs = 34

// RegSet is a set of registers.
type RegSet uint64

// SetOf returns the set that holds regs.
func SetOf(regs ...Reg) RegSet {
	var set RegSet
	for _, reg := range regs {
		set |= 1 << reg
	}
	return set
}

// Has reports whether reg is in the set.
func (s RegSet) Has(reg Reg) bool { return s&(1<<reg) != 0 }

// All yields the members in ascending order.
func (s RegSet) All() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for ; s != 0; s &= s - 1 {
			if !yield(Reg(bits.TrailingZeros64(uint64(s)))) {
				return
			}
		}
	}
}

// Registers holds the registers of one frame, each either right or unknown.
// The zero value knows none.
type Registers struct {
	known  RegSet
	values [MaxRegs]Addr
	// Flags are known only in a frame that was interrupted.
	Flags Flags
}

// Get returns the value of reg and whether it is known.
func (r *Registers) Get(reg Reg) (Addr, bool) {
	if !r.known.Has(reg) {
		return 0, false
	}
	return r.values[reg], true
}

// Set makes reg known.
func (r *Registers) Set(reg Reg, value Addr) {
	r.known |= 1 << reg
	r.values[reg] = value
}

// Forget makes the registers in set unknown.
func (r *Registers) Forget(set RegSet) { r.known &^= set }

// Known returns the registers that have a value.
func (r *Registers) Known() RegSet { return r.known }
