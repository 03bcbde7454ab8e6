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
}

// linkOf checks a frame and follows it to its caller.
func (v *view) linkOf(f frame, s site) (link, error) {
	switch {
	case f.kind == entryFrame:
		pc, err := v.entryReturn(f.header)
		return link{slot: f.header + entryReturnOffset, pc: pc, saved: entrySaved[:], savedAt: f.header + entrySavedOffset}, err
	case f.frameless:
		r := v.mem.Reader()
		l := link{slot: f.header, pc: r.Word(f.header), saved: f.saved, keepsAll: f.code.class == regexpCode}
		l.savedAt = f.header - addr(len(f.saved))*wordSize
		if caller := v.blockAt(l.pc); !l.keepsAll && caller != nil && (caller.hasBaselineFrame() || caller.class == baselineIC) {
			l.fp = s.fp // Baseline reserves the register
		}
		return l, r.Err()
	}
	h, err := v.headerAt(f.header)
	if err != nil {
		return link{}, err
	}
	if err := v.checkShape(f.kind, h); err != nil {
		return link{}, err
	}
	if f.kind == ionFrame || f.kind == baselineFrame {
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
