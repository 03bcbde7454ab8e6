package machine

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/arm64"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// The linker's veneers and PLTs jump through these, and so do GCC's tail calls.
const ip0, ip1 = target.X0 + 16, target.X0 + 17

// maxPrologueDistance bounds the search for the start of a nameless function.
const maxPrologueDistance = 4 * target.PageSize

// arm64Layout chooses which paths to believe where a call puts its return address in x30.
//
// A function that has stored nothing has its caller's sp. One that makes calls stores x30,
// as a rule beside x29, and points x29 at the pair. That frame record may lie anywhere
// in the frame, so only the instructions tell how far above it the caller's sp is.
func (c Code) arm64Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	ahead, returns := c.arm64LayoutAhead(pc, interrupted)
	if start != 0 {
		if layout, ok := c.layoutSince(start, end, pc, interrupted, false); ok {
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
		return c.layoutSince(start, end, pc, interrupted, true)
	}
	return c.layoutOfEndless(pc, interrupted)
}

// takeSavedFrom believes the way to a return about x19 to x28. The way from the start
// may have run past a call that never returns, in a block that saves more of them.
func (l *Layout) takeSavedFrom(ahead Layout) {
	general := target.ARM64.CalleeSaved() &^ target.SetOf(target.X29)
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
func (c Code) layoutSince(start, end, pc target.Addr, interrupted, throughTables bool) (Layout, bool) {
	if !interrupted {
		pc -= arm64.Size
	}
	search, first := c.search(start, end), c.newPath(start)
	var dispatch *path
	for block := start; block <= pc && len(search.seen) < maxPathSteps; block += arm64.Size {
		if search.seen[block] || block != start && c.Decode(block, nil).IsNop {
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
			if !throughTables || !in.JumpsThrough() || c.isTailCall(p, in) {
				continue
			}
			if dispatch == nil {
				dispatch = new(*p)
			} else if dispatch.sp() != p.sp() {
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

// isTailCall tells an indirect jump that leaves its function from one through a table.
func (c Code) isTailCall(p *path, jump *isa.Instruction) bool {
	hasRestoredLR := p.regs[target.X30].kind == loadedFrom ||
		p.stores != nil && p.regs[target.X30] == initial(target.X30) && p.sp() == initial(target.XSP)
	return (hasRestoredLR || jump.To.Reg == ip0 || jump.To.Reg == ip1) && !arm64.Code{Mem: c.mem}.FollowsAddition(p.pc)
}

// arm64LayoutAhead reads the frame off a path from pc to a return. A path that runs on
// past a call that never returns, into the next function, has lost x30 and fails.
func (c Code) arm64LayoutAhead(pc target.Addr, interrupted bool) (Layout, bool) {
	first := c.newPath(pc)
	if !interrupted {
		first.call()
	}
	for p, in := range c.search(0, math.MaxUint64).from(first) {
		cfa, link := p.sp(), in.To.Reg
		if in.JumpsThrough() && c.isTailCall(p, in) {
			cfa, link = cfa.plus(arm64.Code{Mem: c.mem}.PLTPushed(p.pc)), target.X30
		} else if in.Control != isa.Return {
			continue
		}
		if layout, ok := p.unbuiltLayout(cfa, p.regs[link]); ok {
			return layout, true
		}
	}
	return Layout{}, false
}

// layoutOfEndless is for a nameless function that never returns from pc. One that
// makes a call has stored x30, and the last such store before the call is its own.
// Of one that makes none, nothing shows where it starts.
func (c Code) layoutOfEndless(pc target.Addr, interrupted bool) (Layout, bool) {
	call, isUnbuilt := pc-arm64.Size, false
	if interrupted {
		call = 0
		for p, in := range c.search(0, math.MaxUint64).from(c.newPath(pc)) {
			if in.Control == isa.Call {
				call, isUnbuilt = p.pc, p.saved[target.X30].known()
				break
			}
		}
	}
	start, ok := c.prologueBefore(call)
	if !ok {
		return Layout{}, false
	}
	if layout, ok := c.layoutSince(start, start+2*maxPrologueDistance, pc, interrupted, true); ok || !isUnbuilt {
		return layout, ok
	}
	beforePrologue := c.newPath(pc)
	return beforePrologue.builtLayout()
}

// prologueBefore returns the start of the nearest straight run of code that stores x30.
func (c Code) prologueBefore(call target.Addr) (target.Addr, bool) {
	const longest = 16 // instructions, before the store
	var in isa.Instruction
	run := func(p *path) {
		in = c.Decode(p.pc, in.Changes[:0])
		p.run(&in)
	}
	for at := call; call-at < maxPrologueDistance && at > maxPrologueDistance; at -= arm64.Size {
		p := c.newPath(at)
		if run(&p); !p.saved[target.X30].isFrom(target.XSP) {
			continue
		}
		for i := 0; i < longest && c.Decode(at-arm64.Size, in.Changes[:0]).Control == isa.Continue; i++ {
			at -= arm64.Size
		}
		// Code that uses x30 for a value of its own stores it too, but takes no stack first.
		for p = c.newPath(at); !p.saved[target.X30].known() && p.pc < call; {
			run(&p)
		}
		slot := p.saved[target.X30]
		return at, slot.isFrom(target.XSP) && slot.offset < 0
	}
	return 0, false
}
