package machine

import (
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

var (
	returnSlot  = Slot{target.RIP, -target.WordSize}
	calleeSaved = target.AMD64.Preserved &^ target.SetOf(target.FSBase)
)

// Layout follows the instructions from the function's start to pc, or from pc
// to a return. So rbp counts as a frame pointer only where the code makes it one.
func (x x64) Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	if words, ok := x.pltWords(pc); ok && interrupted && start == 0 {
		size := (words + 1) * target.WordSize
		return Layout{Base: target.RSP, Offset: size, Saved: []Slot{returnSlot}, Unchanged: calleeSaved}, true
	}
	if start != 0 {
		if p, ok := x.pathTo(pc, interrupted, start, end); ok {
			if layout, ok := p.builtLayout(); ok {
				return layout, true
			}
		}
	}
	if layout, ok := x.layoutAhead(pc, interrupted); ok || start != 0 {
		return layout, ok
	}
	// What is left is a nameless function that never returns.
	if !interrupted {
		if layout, ok := x.layoutSincePadding(pc); ok {
			return layout, true
		}
	}
	return x.layoutSincePrologue(pc, interrupted)
}

// pathTo finds a path from a function's start to pc.
func (x x64) pathTo(pc target.Addr, interrupted bool, start, end target.Addr) (*path, bool) {
	// A cold part lies apart from its function.
	const coldReach = target.PageSize
	low, high := start, end
	if pc < start || pc > end {
		low, high = min(start, pc-coldReach), max(end, pc+coldReach)
	}
	for p, in := range x.explore(newPath(start), low, high) {
		if p.isAt(in, pc, interrupted) {
			return p, true
		}
	}
	return nil, false
}

// builtLayout describes the frame that a path from a function's start has built.
func (p *path) builtLayout() (Layout, bool) {
	layout := Layout{Unchanged: (p.restored | target.SetOf(target.RBP)&^p.changed) & calleeSaved}
	if p.sp.base == target.RSP {
		layout.Base, layout.Offset = target.RSP, target.WordSize-p.sp.offset
	}
	if p.fp.base == target.RSP && p.fp == p.pushed[target.RBP] {
		layout.Base, layout.Offset = target.RBP, target.WordSize-p.fp.offset
	}
	for reg, at := range p.pushed {
		if at.base == target.RSP && calleeSaved.Has(target.Reg(reg)) {
			layout.Saved = append(layout.Saved, Slot{target.Reg(reg), at.offset - target.WordSize})
		}
	}
	return layout, layout.findReturn(p.popped[:], place{base: target.RSP})
}

// layoutAhead reads the frame off a path from pc to a return.
func (x x64) layoutAhead(pc target.Addr, interrupted bool) (Layout, bool) {
	first := newPath(pc)
	if !interrupted {
		first.called = first.sp
	}
	for p, in := range x.explore(first, 0, math.MaxUint64) {
		isTailCall := in.isIndirect(extJump) && (in.global || p.popped[target.RBP].plus(target.WordSize) == p.sp)
		// A return with the sp of a call is the next function's: the call did not return.
		if (in.isReturn() || isTailCall) && !p.sp.isAtOrBelow(p.called) {
			return p.unbuiltLayout()
		}
	}
	return Layout{}, false
}

// unbuiltLayout describes the frame that a path to a return has taken down.
func (p *path) unbuiltLayout() (Layout, bool) {
	cfa := p.sp.plus(target.WordSize)
	layout := Layout{Base: cfa.base, Offset: cfa.offset}
	layout.Unchanged = (p.restored | target.SetOf(target.RBP)&^p.changed) & calleeSaved
	for reg, at := range p.popped {
		// What lies below sp, or is about to be pushed, is not there yet.
		isThere := at.base == cfa.base && (at.base == target.RBP || at.offset >= 0) && !p.pushed[reg].known()
		if isThere && calleeSaved.Has(target.Reg(reg)) {
			layout.Saved = append(layout.Saved, Slot{target.Reg(reg), at.offset - cfa.offset})
		}
	}
	return layout, layout.findReturn(p.pushed[:], p.sp)
}

// findReturn completes a layout with its return address. That is on the stack
// unless, as in vfork, it has moved between its slot and a register.
func (l *Layout) findReturn(moves []place, slot place) bool {
	if l.Offset >= target.WordSize {
		l.Saved = append(l.Saved, returnSlot)
		return true
	}
	for reg, at := range moves {
		if at == slot && l.Base == target.RSP {
			l.ReturnIn = target.SetOf(target.Reg(reg))
			return true
		}
	}
	return false
}
