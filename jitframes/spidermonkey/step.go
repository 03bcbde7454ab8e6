package spidermonkey

import "github.com/jitbt/jitbt/internal/target"

// A link is how a frame returns to its caller.
type link struct {
	slot addr // of the return address; the CFA is one word above
	pc   addr
	// called says that the caller's sp points at a descriptor.
	called bool
	// fp is the caller's rbp, where its layout fixes it.
	fp addr
	// saved lists the registers stored from savedAt up.
	saved   []target.Reg
	savedAt addr
	// keepsAll says that the callee-saved registers which are not in saved still
	// hold the caller's values.
	keepsAll bool
	// played holds the caller's registers if they were found by running the code
	// ahead. keepsAll then says that the callee-saved ones among them count.
	played *target.Registers
}

// linkOf checks a frame and follows it to its caller.
func (v *view) linkOf(f frame, s site) (link, error) {
	switch {
	case f.kind == entryFrame:
		pc, err := v.entryReturn(f.header)
		return link{slot: f.header + entryReturnOffset, pc: pc, saved: entrySaved[:], savedAt: f.header + entrySavedOffset}, err
	case f.frameless:
		return v.framelessLink(f)
	}
	h, err := v.ownHeader(f)
	if err != nil {
		return link{}, err
	}
	if f.kind == ionFrame || f.kind == baselineFrame || f.borrowed {
		if _, err := v.calleeOf(f); err != nil {
			return link{}, err
		}
	}
	l := link{slot: h.at, pc: h.returnTo, called: true}
	if h.caller == baselineFrame {
		l.fp = h.next() - baselineFPGap
	}
	return l, v.checkReturn(h)
}

// framelessLink follows a bare return address.
func (v *view) framelessLink(f frame) (link, error) {
	l := link{slot: f.header, played: f.played, keepsAll: f.label == labelEntry || f.label == labelRegExp}
	l.pc, _ = f.played.Get(target.RIP)
	l.fp, _ = f.played.Get(target.RBP)
	if _, generated := v.codeFloor(l.pc); !generated && !(l.keepsAll && v.inEngine(l.pc)) {
		r := v.mem.Reader()
		if r.Word(l.slot); r.Err() != nil {
			return link{}, r.Err()
		}
		return link{}, damaged(l.slot, "its return address %#x is not in the engine's code", uint64(l.pc))
	}
	return l, nil
}
