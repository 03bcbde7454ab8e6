package machine

import (
	"bytes"
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxPrologueDistance bounds the search for the start of a nameless function.
	maxPrologueDistance = target.PageSize
	// maxPrologueSize allows for instructions scheduled between push rbp and setFP.
	maxPrologueSize = 32
)

var (
	setFP = []byte{0x48, 0x89, 0xe5} // mov rbp, rsp
	// copyReturn is push [r10-8], with which a realigned frame imitates a plain one.
	copyReturn = []byte{0x41, 0xff, 0x72, 0xf8}

	returnSlot  = Slot{target.RIP, -target.WordSize}
	calleeSaved = target.AMD64.Preserved &^ target.SetOf(target.FSBase)
)

// Layout follows the instructions from the function's start to pc, or from pc
// to a return. So rbp counts as a frame pointer only where the code makes it one.
func (x x64) Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	if words, ok := x.pltWords(pc); ok && interrupted && start == 0 {
		size := (words + 1) * target.WordSize
		return Layout{Base: target.RSP, Offset: size, Size: size, Saved: []Slot{returnSlot}, Unchanged: calleeSaved}, true
	}
	if start != 0 {
		if layout, ok := x.layoutSince(start, end, pc, interrupted); ok {
			return layout, true
		}
	}
	if layout, ok := x.layoutAhead(pc, interrupted); ok || start != 0 {
		return layout, ok
	}
	// A nameless function that never returns. The prologue may be another
	// function's, so the layout must have a size that can be checked.
	if start, ok := x.prologueBefore(pc); ok {
		layout, ok := x.layoutSince(start, math.MaxUint64, pc, interrupted)
		return layout, ok && layout.Base == target.RBP && layout.Size != 0
	}
	return Layout{}, false
}

func (x x64) prologueBefore(pc target.Addr) (target.Addr, bool) {
	const pushFP = opPush + 5
	code := x.before(pc, maxPrologueDistance)
	mov := bytes.LastIndex(code, setFP)
	if mov < 0 {
		return 0, false
	}
	push := bytes.LastIndexByte(code[:mov], pushFP)
	ok := push >= 0 && mov-push < maxPrologueSize && !bytes.HasSuffix(code[:push], copyReturn)
	return pc - target.Addr(len(code)-push), ok
}

// layoutSince reads the frame off a path from the function's start to pc.
func (x x64) layoutSince(start, end, pc target.Addr, interrupted bool) (Layout, bool) {
	for p, in := range x.explore(newPath(start), start, end) {
		if interrupted && p.pc == pc || !interrupted && in.isCall() && p.pc+target.Addr(in.size) == pc {
			return p.builtLayout()
		}
	}
	return Layout{}, false
}

// builtLayout describes the frame that a path from a function's start has built.
func (p *path) builtLayout() (Layout, bool) {
	layout := Layout{Unchanged: (p.restored | target.SetOf(target.RBP)&^p.changed) & calleeSaved}
	if p.sp.base == target.RSP {
		layout.Base, layout.Offset = target.RSP, target.WordSize-p.sp.offset
		layout.Size = layout.Offset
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
		if (in.op == opReturn || isTailCall) && p.sp.known() && p.sp != p.called {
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
