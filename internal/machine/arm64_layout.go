package machine

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// The linker's veneers and PLTs jump through these, and so do GCC's tail calls.
const ip0, ip1 = target.X0 + 16, target.X0 + 17

var arm64CalleeSaved = target.ARM64.Preserved &^ target.SetOf(target.TPIDR)

// Layout follows the instructions from the function's start to pc, or from pc to
// a return. So x29 and x30 are used only where the code gives them their meaning.
func (a arm64) Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	ahead, returns := a.layoutAhead(pc, interrupted)
	if start != 0 {
		if layout, ok := a.layoutSince(start, end, pc, interrupted, false); ok {
			if returns {
				layout.takeSavedFrom(ahead)
			}
			return layout, true
		}
	}
	if returns {
		return ahead, true
	}
	if start != 0 {
		return a.layoutSince(start, end, pc, interrupted, true)
	}
	return a.layoutOfEndless(pc, interrupted)
}

// takeSavedFrom believes the way to a return about x19 to x28. The way from the start
// may have run past a call that never returns, in a block that saves more of them.
func (l *Layout) takeSavedFrom(ahead Layout) {
	general := arm64CalleeSaved &^ target.SetOf(target.X29)
	l.Unchanged = l.Unchanged&^general | ahead.Unchanged&general
	l.Saved = slices.DeleteFunc(l.Saved, func(slot Slot) bool { return general.Has(slot.Reg) })
	for _, slot := range ahead.Saved {
		if general.Has(slot.Reg) {
			l.Saved = append(l.Saved, slot)
		}
	}
}

// layoutSince finds a path from a function's start to pc. With throughTables, code
// that no direct branch reaches is taken for the targets of the indirect jumps.
func (a arm64) layoutSince(start, end, pc target.Addr, interrupted, throughTables bool) (Layout, bool) {
	if !interrupted {
		pc -= a64Size
	}
	search, first := a.search(start, end), newA64Path(start)
	var dispatch *a64Path
	for block := start; block <= pc && len(search.seen) < a64MaxSteps; block += a64Size {
		if search.seen[block] || block != start && a.at(block) == a64Nop {
			continue
		}
		first.pc = block
		for p, in := range search.from(first) {
			if p.pc == pc {
				if !interrupted {
					p.call()
				}
				return p.builtLayout()
			}
			if !throughTables || !in.isIndirectJump() || a.isTailCall(p, in) {
				continue
			}
			if dispatch == nil {
				dispatch = new(a64Path)
				*dispatch = *p
			} else if dispatch.regs[target.XSP] != p.regs[target.XSP] {
				return Layout{}, false
			}
		}
		if dispatch == nil {
			break
		}
		// Which other registers are saved may differ from one jump to the next.
		first = *dispatch
		clear(first.regs[:target.X29])
		clear(first.saved[:target.X29])
	}
	return Layout{}, false
}

// builtLayout describes the frame that a path from a function's start has built.
func (p *a64Path) builtLayout() (Layout, bool) {
	layout := Layout{Base: target.XSP}
	// Another path may have taken more of the stack, which moves sp but not x29.
	if p.regs[target.X29].isFrom(target.XSP) && p.regs[target.X29] == p.saved[target.X29] {
		layout.Base = target.X29
	}
	if !p.regs[layout.Base].isFrom(target.XSP) {
		return Layout{}, false
	}
	layout.Offset = -p.regs[layout.Base].offset
	for reg := range arm64CalleeSaved.All() {
		if at := p.saved[reg]; at.isFrom(target.XSP) {
			layout.Saved = append(layout.Saved, Slot{reg, at.offset})
		} else if p.regs[reg] == initial(reg) {
			layout.Unchanged |= target.SetOf(reg)
		}
	}
	if at := p.saved[target.X30]; at.isFrom(target.XSP) {
		layout.Saved = append(layout.Saved, Slot{target.XPC, at.offset})
		return layout, true
	}
	for reg := target.X30; reg > target.X0; reg-- {
		if p.regs[reg] == initial(target.X30) {
			layout.ReturnIn = target.SetOf(reg)
			return layout, true
		}
	}
	return Layout{}, false
}

// isTailCall tells an indirect jump that leaves its function from one through a table.
func (a arm64) isTailCall(p *a64Path, jump a64) bool {
	hasRestoredLR := p.regs[target.X30].kind == loadedFrom ||
		p.stores != nil && p.regs[target.X30] == initial(target.X30) && p.regs[target.XSP] == initial(target.XSP)
	addsOffset := a.at(p.pc-a64Size).is(0xff000000, 0x8b000000)
	return !addsOffset && (hasRestoredLR || jump.rn() == ip0 || jump.rn() == ip1)
}

// layoutAhead reads the frame off a path from pc to a return. A path that runs on
// past a call that never returns, into the next function, has lost x30 and fails.
func (a arm64) layoutAhead(pc target.Addr, interrupted bool) (Layout, bool) {
	first := newA64Path(pc)
	if !interrupted {
		first.call()
	}
	for p, in := range a.search(0, math.MaxUint64).from(first) {
		cfa, link := p.regs[target.XSP], target.X30
		switch {
		case in.isIndirectJump() && a.isTailCall(p, in):
			cfa = cfa.plus(a.pltPushed(p.pc))
		case !in.isReturn():
			continue
		case in.rn() != target.XSP: // which retaa and retab have there
			link = in.rn()
		}
		if layout, ok := p.unbuiltLayout(cfa, p.regs[link]); ok {
			return layout, true
		}
	}
	return Layout{}, false
}

// unbuiltLayout describes the frame that a path to a return has taken down.
func (p *a64Path) unbuiltLayout(cfa, ret symbolic) (Layout, bool) {
	layout := Layout{Base: cfa.base, Offset: cfa.offset}
	isSaved := func(v symbolic) bool { return v.kind == loadedFrom && v.base == cfa.base && v.offset < cfa.offset }
	for reg := range arm64CalleeSaved.All() {
		if v := p.regs[reg]; isSaved(v) {
			layout.Saved = append(layout.Saved, Slot{reg, v.offset - cfa.offset})
		} else if v == initial(reg) {
			layout.Unchanged |= target.SetOf(reg)
		}
	}
	switch {
	case cfa.kind != fromBase || cfa.base == target.XSP && cfa.offset < 0:
		return Layout{}, false
	case isSaved(ret):
		layout.Saved = append(layout.Saved, Slot{target.XPC, ret.offset - cfa.offset})
	case ret == initial(ret.base):
		layout.ReturnIn = target.SetOf(ret.base)
	default:
		return Layout{}, false
	}
	return layout, true
}
