package spidermonkey

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A lookAhead finds the frame of a stop by running its code on, up to a point
// where the engine's conventions say where the frame is: a return, a descriptor
// that Ion code pushes, the body of Baseline code, or a bailout.
type lookAhead struct {
	*view
	site
	code *block // that holds the stop
}

// frameAhead returns the frame that the code's paths lead to. If that is damaged
// it is returned all the same, for the step to report.
func (v *view) frameAhead(code *block, s site) (first frame, found bool) {
	look := lookAhead{view: v, site: s, code: code}
	for future := range machine.Ahead(v.mem, s.registers()) {
		var f frame
		var ok bool
		// A header that cannot be read would be passed over for one further out.
		if lost := v.mem.TrackReadFaults(func() { f, ok = look.at(future) }); lost != nil || !ok {
			continue
		}
		future.Abandon()
		// A stub's header was read before the path could reuse its place.
		if !f.frameless && f.kind != stubFrame && (f.header < s.sp || future.Wrote(f.header)) {
			continue // the frame is yet to be made
		}
		// Lost memory is no proof against a frame. The next path may be an exception's, and make it pass for an exit.
		var err error
		lost := v.mem.TrackReadFaults(func() { _, err = v.linkOf(f, s) })
		if err == nil || lost != nil {
			return f, true
		}
		if !found {
			first, found = f, true
		}
	}
	return first, found
}

// at returns the frame, if the path has come to a point that shows it.
func (a *lookAhead) at(future *machine.Future) (frame, bool) {
	in := a.blockAt(future.PC)
	switch {
	case in == nil:
		future.Abandon()
	case future.Event == machine.Returns:
		return a.atReturn(in, future)
	case future.Event == machine.JumpsThrough && bytes.HasPrefix(a.codeFrom(in, future.PC), opFarJump):
		// A call to C++ that is out of reach goes through a table at the end of its block.
		pc, _ := future.Word(future.SP())
		return a.bare(labelTrampoline, future.SP(), pc, future.Regs), true
	case in.hasBaselineFrame():
		return a.inBaseline(in, future)
	case in.class == ionCode && future.Event == machine.Calls:
		return a.atIonCall(in, future)
	case in.class != sharedCode:
	case future.Event == machine.LoadsSP:
		return a.atStackSwitch(future)
	case future.Event == machine.JumpsThrough && future.Target == 0:
		// The code that links a script on its first call goes on to that script.
		if h, ok := a.linkedHeader(future.SP()); ok && h.size == scriptHeader {
			return frame{label: labelTrampoline, code: a.code, header: h.at}, true
		}
	}
	return frame{}, false
}

// scriptFrame returns a frame of the code in, which the stop is in or leads to.
func (a *lookAhead) scriptFrame(kind frameType, in *block, header addr) frame {
	if in != a.code {
		return borrow(a.code, header)
	}
	return frame{kind: kind, code: in, header: header}
}

// inBaseline reads rbp. Baseline code changes it only on entry and exit, where
// nothing branches.
func (a *lookAhead) inBaseline(in *block, future *machine.Future) (frame, bool) {
	if future.Event == machine.JumpsThrough {
		if next := a.blockAt(future.Target); next != nil && next.class == ionCode {
			return frame{}, false // the frame is being handed over to Ion
		}
	}
	if back, _ := future.Word(future.SP()); a.resumesGenerator(in, back, future.PC) {
		return frame{}, false // rbp is about to move to the generator's frame
	}
	fp, _ := future.Regs.Get(target.RBP)
	return a.scriptFrame(baselineFrame, in, fp+baselineFPGap), true
}

// atIonCall reads the descriptor that the path has pushed for a call, if it has.
// That spares the rest of the way to a return, which there may not be.
func (a *lookAhead) atIonCall(in *block, future *machine.Future) (frame, bool) {
	if in.invalidated && in.holds(future.Target) {
		future.Enter() // the call was patched over other instructions
		return frame{}, false
	}
	descriptor, _ := future.Word(future.SP())
	h, ok := a.layout.frames.decode(future.SP()-descriptorOffset, descriptor)
	if !ok || h.caller != ionFrame || !future.Wrote(future.SP()) || !a.confirms(frame{kind: ionFrame, code: in, header: h.next()}) {
		return frame{}, false
	}
	return a.scriptFrame(ionFrame, in, h.next()), true
}

// atReturn works out the frame from the return that ends it.
func (a *lookAhead) atReturn(in *block, future *machine.Future) (frame, bool) {
	slot := future.SP()
	pc, _ := future.Word(slot)
	h, linked := a.linkedHeader(slot)
	linked = linked && slot >= a.sp && !future.Wrote(slot) && !future.Wrote(slot+descriptorOffset)
	switch {
	case in.class == ionCode:
		return a.scriptFrame(ionFrame, in, slot), true
	case in.hasBaselineFrame() && (linked && h.size == scriptHeader || !in.holds(pc)): // or else a subroutine of its own returns
		return a.scriptFrame(baselineFrame, in, slot), true
	case linked && future.Popped > 0:
		return frame{label: labelExit, code: a.code, header: slot}, true
	case linked && h.size == scriptHeader && in.class == sharedCode && !a.followsCallOut(a.blockAt(pc), pc):
		return a.standIn(a.code, h), true
	}
	// A path through a tail call returns from deeper than the stop.
	slot = max(slot+future.Popped, a.sp-wordSize)
	// A stub gives the place of its descriptor to its return address as it leaves.
	if h, ok := a.linkedHeader(slot - wordSize); ok && h.at-stubFPGap >= a.sp && h.returnTo == pc && a.isStubHeader(h) {
		return frame{kind: stubFrame, label: labelStub, code: a.code, header: h.at}, true
	}
	return a.bare(a.labelOfHelper(in, future), slot, pc, future.Regs), true
}

// bare returns the frame of code that returns to pc through no header.
func (a *lookAhead) bare(label string, slot, pc addr, regs target.Registers) frame {
	regs.Set(target.RIP, pc)
	return frame{label: label, code: a.code, header: slot, frameless: true, played: &regs}
}

// labelOfHelper names the engine's code that returns without a header.
func (a *lookAhead) labelOfHelper(in *block, future *machine.Future) string {
	pc, _ := future.Word(future.SP())
	switch caller := a.blockAt(pc); {
	case in.class == regexpCode:
		return labelRegExp
	case a.endsEntry(in, future.PC):
		return labelEntry
	case a.code.class == baselineIC, caller != nil && endsWithCallToIC(a.codeBefore(caller, pc)):
		return labelIC
	case future.Popped > 0:
		return labelExit
	}
	return labelTrampoline
}

// borrow returns the frame of the engine's code that runs on a script's frame.
func borrow(code *block, header addr) frame {
	f := frame{label: labelTrampoline, code: code, header: header, borrowed: true}
	if code.class == ionIC {
		f.label = labelIC
	}
	return f
}

// standIn returns the frame of a trampoline that was called in place of a script.
func (v *view) standIn(code *block, h header) frame {
	r := v.mem.Reader()
	padded := h.caller == rectifierFrame || h.caller == entryFrame
	if callee, err := v.calleeAt(h.at); err == nil && !padded && r.Word(h.at+argcOffset) < addr(callee.formals) {
		return frame{kind: rectifierFrame, label: labelRectifier, code: code, header: h.at}
	}
	return frame{label: labelTrampoline, code: code, header: h.at}
}
