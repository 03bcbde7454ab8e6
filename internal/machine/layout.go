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

// Layout works out the frame at pc. It follows the instructions from the function's start
// to pc, or from pc to a return, so a register counts as a frame pointer only where the code
// makes it one. start and end bound the function, and are zero if unknown.
func (c Code) Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	if c.arch.HasLR {
		return c.arm64Layout(pc, interrupted, start, end)
	}
	return c.x64Layout(pc, interrupted, start, end)
}

// keeps reports whether a register is sure to have its initial value. On x86-64 it must be
// seen to get that back, since paths there cannot tell when they have left their function.
func (p *path) keeps(reg target.Reg) bool {
	return p.regs[reg] == initial(reg) && (p.arch.HasLR || reg == p.arch.FP || p.restored.Has(reg))
}

// builtLayout describes the frame that a path from a function's start has built.
func (p *path) builtLayout() (Layout, bool) {
	arch := p.arch
	// The CFA lies above a return address that the call has pushed.
	cfa, link, linkSlot := int64(target.WordSize), symbolic{kind: loadedFrom, base: arch.SP}, initial(arch.SP)
	if arch.HasLR {
		cfa, link, linkSlot = 0, initial(arch.LR), p.saved[arch.LR]
	}
	layout := Layout{Base: arch.SP}
	// Another path may have taken more of the stack, which moves sp but not the frame pointer.
	if fp := p.regs[arch.FP]; fp.isFrom(arch.SP) && fp == p.saved[arch.FP] {
		layout.Base = arch.FP
	}
	if !p.regs[layout.Base].isFrom(arch.SP) {
		return Layout{}, false
	}
	layout.Offset = cfa - int64(p.regs[layout.Base].offset)
	for reg := range arch.CalleeSaved().All() {
		if at := p.saved[reg]; at.isFrom(arch.SP) {
			layout.Saved = append(layout.Saved, Slot{reg, int64(at.offset) - cfa})
		} else if p.keeps(reg) {
			layout.Unchanged |= target.SetOf(reg)
		}
	}
	// A pushed one has left its slot if sp has passed that, as in vfork.
	if linkSlot.isFrom(arch.SP) && (arch.HasLR || layout.Offset >= cfa) {
		layout.Saved = append(layout.Saved, Slot{arch.PC, int64(linkSlot.offset) - cfa})
		return layout, true
	}
	for reg := range arch.PC {
		if p.regs[reg] == link {
			layout.ReturnIn = target.SetOf(reg)
		}
	}
	return layout, layout.ReturnIn != 0
}

// unbuiltLayout describes the frame that a path has taken down, to go to ret with sp at cfa.
func (p *path) unbuiltLayout(cfa, ret symbolic) (Layout, bool) {
	arch, layout := p.arch, Layout{Base: cfa.base, Offset: int64(cfa.offset)}
	isSaved := func(v symbolic) bool {
		// What lies below sp is not there yet.
		return v.kind == loadedFrom && v.base == cfa.base && v.offset < cfa.offset && (v.offset >= 0 || v.base != arch.SP)
	}
	for reg := range arch.CalleeSaved().All() {
		if v := p.regs[reg]; isSaved(v) {
			layout.Saved = append(layout.Saved, Slot{reg, int64(v.offset - cfa.offset)})
		} else if p.keeps(reg) {
			layout.Unchanged |= target.SetOf(reg)
		}
	}
	switch {
	case !cfa.isFrom(arch.FP) && (!cfa.isFrom(arch.SP) || cfa.offset < 0):
		return Layout{}, false
	case isSaved(ret) && (arch.HasLR || cfa.offset >= target.WordSize):
		layout.Saved = append(layout.Saved, Slot{arch.PC, int64(ret.offset - cfa.offset)})
	case ret == initial(ret.base):
		layout.ReturnIn = target.SetOf(ret.base)
	default:
		return Layout{}, false
	}
	return layout, true
}
