package frameinfo

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

const (
	// slotSize is the unit in which the compilers count a frame.
	slotSize = 4
	// maxOopMapEntries is above the number of registers and of a method's arguments.
	maxOopMapEntries = 1 << 11
)

// An OopMap has offsets in bytes from a frame's sp.
type OopMap struct {
	// References are in ascending order.
	References []target.Addr
	// Saved has the registers of a stub's caller, by the JVM's numbers.
	Saved map[uint64]target.Addr
}

// ReadOopMap reads an ImmutableOopMap.
func ReadOopMap(in vm.Reader, at target.Addr) OopMap {
	constant := func(name string) uint32 { return uint32(in.Constant("OopMapValue::" + name)) }
	typeMask, shift := constant("type_mask_in_place"), constant("register_shift")
	oop, saved, derived := constant("oop_value"), constant("callee_saved_value"), constant("derived_oop_value")
	// The numbers of stack slots follow those of the registers.
	firstSlot := uint32(in.Pointer(0, "VMRegImpl::stack0"))
	count := max(0, min(in.Int(at, "ImmutableOopMap::_count"), maxOopMapEntries))

	m, next := OopMap{Saved: map[uint64]target.Addr{}}, at+in.SizeOf("ImmutableOopMap")
	for range count {
		entry := in.NextCompressed(&next)
		kind, number, register := entry&typeMask, entry>>shift, uint32(0)
		if kind == saved || kind == derived {
			register = in.NextCompressed(&next)
		}
		switch offset := target.Addr(number-firstSlot) * slotSize; {
		case number < firstSlot:
		case kind == oop:
			m.References = append(m.References, offset)
		case kind == saved:
			m.Saved[uint64(register)] = offset
		}
	}
	slices.Sort(m.References)
	return m
}
