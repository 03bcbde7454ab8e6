package machine

import "github.com/jitbt/jitbt/internal/target"

func (a arm64) LayoutAtStop(regs *target.Registers) (Layout, bool) {
	pc, _ := regs.Get(target.XPC)
	lr, _ := regs.Get(target.X30)
	layout, ok := a.Layout(pc, true, 0, 0)
	// A jump within a frame can look like a tail call.
	if ok && !(layout.ReturnIn.Has(target.X30) && a.mayHaveReturned(lr, pc)) {
		return layout, true
	}
	// What is left is a loop or a trap, from which no return can be reached.
	if callee := a.calleeBefore(lr, regs); callee != 0 {
		if layout, ok := a.layoutSince(callee, callee+a64MaxPrologueDistance, pc, true, false); ok {
			return layout, true
		}
	}
	start, ok := a.prologueBefore(pc)
	if !ok {
		return Layout{}, false
	}
	layout, ok = a.layoutSince(start, start+2*a64MaxPrologueDistance, pc, true, false)
	// The path may have run on past a call that never returns, into a leaf with a caller of its own.
	if _, isLink := a.CallBefore(lr); ok && isLink && layout.ReturnIn == 0 {
		ok = a.mayHaveReturned(lr, pc) || a.savedLink(layout, regs) == lr
	}
	return layout, ok
}

// mayHaveReturned reports whether the code can get from lr to pc and leave x30
// alone. Then lr may be left over from a call that the function at pc made.
func (a arm64) mayHaveReturned(lr, pc target.Addr) bool {
	for p := range a.search(min(lr, pc)-a64MaxPrologueDistance, max(lr, pc)+a64MaxPrologueDistance).from(newA64Path(lr)) {
		if p.pc == pc {
			return p.regs[target.X30] == initial(target.X30)
		}
	}
	return false
}

// calleeBefore returns where the call before ret seems to have led, or zero. The
// register of an indirect call may have changed since.
func (a arm64) calleeBefore(ret target.Addr, regs *target.Registers) target.Addr {
	callee, ok := a.CallBefore(ret)
	if ok && callee == 0 {
		callee, _ = regs.Get(a.at(ret - a64Size).rn())
	}
	return callee
}

// savedLink reads the return address that a frame has stored, or returns zero.
func (a arm64) savedLink(layout Layout, regs *target.Registers) (link target.Addr) {
	base, _ := regs.Get(layout.Base)
	if slot, saved := layout.SlotOf(target.XPC); saved {
		link, _ = a.mem.Word(base.Add(layout.Offset + slot))
	}
	return link
}
