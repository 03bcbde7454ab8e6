package machine

import (
	"iter"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// a64MaxSteps bounds the instructions that one search looks at.
	a64MaxSteps = 1 << 14
	// a64MaxPrologueDistance bounds the search for the start of a nameless function.
	a64MaxPrologueDistance = 4 * target.PageSize
	// The linker's veneers and PLTs jump through these, and so do GCC's tail calls.
	ip0, ip1 = target.X0 + 16, target.X0 + 17
)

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

// An a64Search visits each instruction between two addresses at most once.
type a64Search struct {
	arm64
	low, high target.Addr
	seen      map[target.Addr]bool
}

func (a arm64) search(low, high target.Addr) *a64Search {
	return &a64Search{a, low, high, map[target.Addr]bool{}}
}

// from yields each path with the instruction that it is about to run. Paths with
// fewer calls come first, since what follows a call that never returns is not its sequel.
func (s *a64Search) from(first a64Path) iter.Seq2[*a64Path, a64] {
	return func(yield func(*a64Path, a64) bool) {
		for now, later := []a64Path{first}, []a64Path(nil); len(now)+len(later) > 0; {
			if len(now) == 0 {
				now, later = later, now
			}
			p := now[len(now)-1]
			now = now[:len(now)-1]
			for s.low <= p.pc && p.pc < s.high && !s.seen[p.pc] && len(s.seen) < a64MaxSteps {
				s.seen[p.pc] = true
				in := s.at(p.pc)
				if !yield(&p, in) {
					return
				}
				if in.isBranch() || in.isJump() {
					now = append(now, p)
					now[len(now)-1].pc = in.destination(p.pc)
				}
				p.run(in)
				if p.pc += a64Size; in.isCall() {
					later = append(later, p)
				}
				if in.isCall() || !in.fallsThrough() {
					break
				}
			}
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

// layoutOfEndless is for a nameless function that never returns from pc. One that
// makes a call has stored x30, and the last such store before the call is its own.
// Of one that makes none, nothing shows where it starts.
func (a arm64) layoutOfEndless(pc target.Addr, interrupted bool) (Layout, bool) {
	call, isUnbuilt := pc-a64Size, false
	if interrupted {
		call = 0
		for p, in := range a.search(0, math.MaxUint64).from(newA64Path(pc)) {
			if in.isCall() {
				call, isUnbuilt = p.pc, p.saved[target.X30].kind != anything
				break
			}
		}
	}
	start, ok := a.prologueBefore(call)
	if !ok {
		return Layout{}, false
	}
	if layout, ok := a.layoutSince(start, start+2*a64MaxPrologueDistance, pc, interrupted, true); ok || !isUnbuilt {
		return layout, ok
	}
	beforePrologue := newA64Path(pc)
	return beforePrologue.builtLayout()
}

// prologueBefore returns the start of the nearest straight run of code that stores x30.
func (a arm64) prologueBefore(call target.Addr) (target.Addr, bool) {
	for at := call; call-at < a64MaxPrologueDistance && at > a64MaxPrologueDistance; at -= a64Size {
		p := newA64Path(at)
		if p.run(a.at(at)); !p.saved[target.X30].isFrom(target.XSP) {
			continue
		}
		for range idiomReach {
			if in := a.at(at - a64Size); !in.fallsThrough() || in.isCall() || in.isBranch() {
				break
			}
			at -= a64Size
		}
		// Code that uses x30 for a value of its own stores it too, but takes no stack first.
		for p = newA64Path(at); p.saved[target.X30].kind == anything && p.pc < call; p.pc += a64Size {
			p.run(a.at(p.pc))
		}
		if slot := p.saved[target.X30]; slot.isFrom(target.XSP) && slot.offset < 0 {
			return at, true
		}
		break
	}
	return 0, false
}
