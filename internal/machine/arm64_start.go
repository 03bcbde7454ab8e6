package machine

import (
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

// a64MaxPrologueDistance bounds the search for the start of a nameless function.
const a64MaxPrologueDistance = 4 * target.PageSize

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
