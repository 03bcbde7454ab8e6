package spidermonkey

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// lookAheadEvents leaves out those amid a prologue or an epilogue, where rbp says nothing.
const lookAheadEvents = machine.Returns | machine.Calls | machine.Branches | machine.JumpsThrough | machine.LoadsSP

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
	for sim := range machine.Simulate(target.AMD64, v.mem, s.registers(), lookAheadEvents) {
		var f frame
		var ok bool
		// A header that cannot be read would be passed over for one further out.
		if lost := v.mem.TrackReadFaults(func() { f, ok = look.at(sim) }); lost != nil || !ok {
			continue
		}
		sim.Abandon()
		// A stub's header was read before the path could reuse its place.
		if !f.frameless && f.kind != stubFrame && (f.header < s.sp || sim.Wrote(f.header)) {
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
func (a *lookAhead) at(sim *machine.SimState) (frame, bool) {
	in := a.blockAt(sim.PC)
	switch {
	case in == nil:
		sim.Abandon()
	case sim.Event == machine.Returns:
		return a.atReturn(in, sim)
	case sim.Event == machine.JumpsThrough && bytes.HasPrefix(a.codeFrom(in, sim.PC), opFarJump):
		// A call to C++ that is out of reach goes through a table at the end of its block.
		pc, _ := sim.Word(sim.SP())
		return a.bare(labelTrampoline, sim.SP(), pc, sim.Regs), true
	case in.hasBaselineFrame():
		return a.inBaseline(in, sim)
	case in.class == ionCode && sim.Event == machine.Calls:
		return a.atIonCall(in, sim)
	case in.class != sharedCode:
	case sim.Event == machine.LoadsSP:
		return a.atStackSwitch(sim)
	case sim.Event == machine.JumpsThrough && sim.Target == 0:
		// The code that links a script on its first call goes on to that script.
		if h, ok := a.linkedHeader(sim.SP()); ok && h.size == scriptHeader {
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
func (a *lookAhead) inBaseline(in *block, sim *machine.SimState) (frame, bool) {
	if sim.Event == machine.JumpsThrough {
		if next := a.blockAt(sim.Target); next != nil && next.class == ionCode {
			return frame{}, false // the frame is being handed over to Ion
		}
	}
	if back, _ := sim.Word(sim.SP()); a.resumesGenerator(in, back, sim.PC) {
		return frame{}, false // rbp is about to move to the generator's frame
	}
	fp, _ := sim.Regs.Get(target.RBP)
	return a.scriptFrame(baselineFrame, in, fp+baselineFPGap), true
}

// atIonCall reads the descriptor that the path has pushed for a call, if it has.
// That spares the rest of the way to a return, which there may not be.
func (a *lookAhead) atIonCall(in *block, sim *machine.SimState) (frame, bool) {
	if in.invalidated && in.holds(sim.Target) {
		sim.Enter() // the call was patched over other instructions
		return frame{}, false
	}
	descriptor, _ := sim.Word(sim.SP())
	h, ok := a.layout.frames.decode(sim.SP()-descriptorOffset, descriptor)
	if !ok || h.caller != ionFrame || !sim.Wrote(sim.SP()) || !a.confirms(frame{kind: ionFrame, code: in, header: h.next()}) {
		return frame{}, false
	}
	return a.scriptFrame(ionFrame, in, h.next()), true
}

// atReturn works out the frame from the return that ends it.
func (a *lookAhead) atReturn(in *block, sim *machine.SimState) (frame, bool) {
	slot := sim.SP()
	pc, _ := sim.Word(slot)
	h, linked := a.linkedHeader(slot)
	linked = linked && slot >= a.sp && !sim.Wrote(slot) && !sim.Wrote(slot+descriptorOffset)
	switch {
	case in.class == ionCode:
		return a.scriptFrame(ionFrame, in, slot), true
	case in.hasBaselineFrame() && (linked && h.size == scriptHeader || !in.holds(pc)): // or else a subroutine of its own returns
		return a.scriptFrame(baselineFrame, in, slot), true
	case linked && sim.Popped > 0:
		return frame{label: labelExit, code: a.code, header: slot}, true
	case linked && h.size == scriptHeader && in.class == sharedCode && !a.followsCallOut(a.blockAt(pc), pc):
		return a.standIn(a.code, h), true
	}
	// A path through a tail call returns from deeper than the stop.
	slot = max(slot+sim.Popped, a.sp-wordSize)
	// A stub gives the place of its descriptor to its return address as it leaves.
	if h, ok := a.linkedHeader(slot - wordSize); ok && h.at-stubFPGap >= a.sp && h.returnTo == pc && a.isStubHeader(h) {
		return frame{kind: stubFrame, label: labelStub, code: a.code, header: h.at}, true
	}
	return a.bare(a.labelOfHelper(in, sim), slot, pc, sim.Regs), true
}

// bare returns the frame of code that returns to pc through no header.
func (a *lookAhead) bare(label string, slot, pc addr, regs target.Registers) frame {
	caller := &machine.CallerState{PC: pc, SP: slot + wordSize, Regs: regs}
	return frame{label: label, code: a.code, header: slot, frameless: true, simulated: caller}
}

// labelOfHelper names the engine's code that returns without a header.
func (a *lookAhead) labelOfHelper(in *block, sim *machine.SimState) string {
	pc, _ := sim.Word(sim.SP())
	switch caller := a.blockAt(pc); {
	case in.class == regexpCode:
		return labelRegExp
	case a.endsEntry(in, sim.PC):
		return labelEntry
	case a.code.class == baselineIC, caller != nil && endsWithCallToIC(a.codeBefore(caller, pc)):
		return labelIC
	case sim.Popped > 0:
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
