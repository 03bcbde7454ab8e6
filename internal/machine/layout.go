package machine

import "github.com/jitbt/jitbt/internal/target"

// A Layout says where a frame keeps its caller's registers.
type Layout struct {
	// The CFA, which is the caller's sp, is Base plus Offset.
	Base   target.Reg
	Offset int64
	// Size, unless zero, is the distance from sp to the CFA. If a frame has
	// another, the layout is not its own.
	Size int64
	// Saved has offsets from the CFA. It includes the pc unless ReturnIn is set.
	Saved []Slot
	// ReturnIn holds the one register that has the return address, if any has.
	ReturnIn  target.RegSet
	Unchanged target.RegSet
}

// A Slot is where a register is saved.
type Slot struct {
	Reg    target.Reg
	Offset int64
}

// SlotOf returns the offset from the CFA at which a register is saved, if it is.
func (l *Layout) SlotOf(reg target.Reg) (offset int64, saved bool) {
	for _, slot := range l.Saved {
		if slot.Reg == reg {
			return slot.Offset, true
		}
	}
	return 0, false
}
