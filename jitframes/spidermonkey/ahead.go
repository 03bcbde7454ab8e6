package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// A lookAhead finds the frame of a stop by running its code on, up to a point
// where the engine's conventions say where the frame is: a return, a descriptor
// that Ion code pushes, the body of Baseline code, or a bailout.
type lookAhead struct {
	*view
	site
	stopped *jitcode.Block // the code that holds the stop
}

// frameAhead returns the frame that the code's paths lead to. If that is damaged
// it is returned all the same, for the step to report.
func (v *view) frameAhead(code *jitcode.Block, s site) (first frame, found bool) {
	look := lookAhead{view: v, site: s, stopped: code}
	for sim := range machine.Simulate(v.code.Arch, v.Mem, *s.regs, jitcode.LookAheadEvents) {
		var f frame
		var ok bool
		// A header that cannot be read would be passed over for one further out.
		if fault := v.Mem.TrackReadFaults(func() { f, ok = look.at(sim) }); fault != nil || !ok {
			continue
		}
		sim.Abandon()
		// A stub's header was read before the path could reuse its place.
		if !f.frameless && f.kind != layout.StubFrame && (f.header < s.sp || sim.Wrote(f.header)) {
			continue // the frame is yet to be made
		}
		// A read fault is no proof against a frame. The next path may be an exception's, and make it pass for an exit.
		var err error
		fault := v.Mem.TrackReadFaults(func() { _, err = v.linkOf(f, s) })
		if err == nil || fault != nil {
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
	in := a.code.BlockAt(sim.PC)
	switch {
	case in == nil:
		sim.Abandon()
	case sim.Event == machine.Returns:
		return a.atReturn(in, sim)
	case sim.Event == machine.JumpsThrough && in.Has(sim.PC, a.code.FarJump):
		// A call to C++ that is out of reach goes through a table at the end of its block.
		pc, _ := sim.Word(sim.SP())
		return a.bare(labelTrampoline, sim.SP(), pc, sim.Regs), true
	case in.HasBaselineFrame():
		return a.inBaseline(in, sim)
	case in.Class == jitcode.Ion && sim.Event == machine.Calls:
		return a.atIonCall(in, sim)
	case in.Class != jitcode.Shared:
	case sim.Event == machine.LoadsSP:
		return a.atStackSwitch(sim)
	case sim.Event == machine.JumpsThrough && sim.Target == 0:
		// The code that links a script on its first call goes on to that script.
		if h, ok := a.linkedHeader(sim.SP()); ok && h.size == scriptHeader {
			return frame{label: labelTrampoline, code: a.stopped, header: h.at}, true
		}
	}
	return frame{}, false
}

// scriptFrame returns a frame of the code in, which the stop is in or leads to.
func (a *lookAhead) scriptFrame(kind layout.FrameType, in *jitcode.Block, header addr) frame {
	if in != a.stopped {
		return borrow(a.stopped, header)
	}
	return frame{kind: kind, code: in, header: header}
}

// inBaseline reads fp. Baseline code changes it only on entry and exit, where
// nothing branches.
func (a *lookAhead) inBaseline(in *jitcode.Block, sim *machine.SimState) (frame, bool) {
	if sim.Event == machine.JumpsThrough {
		if next := a.code.BlockAt(sim.Target); next != nil && next.Class == jitcode.Ion {
			return frame{}, false // the frame is being handed over to Ion
		}
	}
	if back, _ := sim.Word(sim.SP()); in.ResumesGenerator(back, sim.PC) {
		return frame{}, false // fp is about to move to the generator's frame
	}
	fp, _ := sim.Regs.Get(a.code.Arch.FP)
	return a.scriptFrame(layout.BaselineFrame, in, fp+recordGap), true
}

// atIonCall reads the descriptor that the path has pushed for a call, if it has.
// That spares the rest of the way to a return, which there may not be.
func (a *lookAhead) atIonCall(in *jitcode.Block, sim *machine.SimState) (frame, bool) {
	if in.Invalidated && in.Contains(sim.Target) {
		sim.Enter() // the call was patched over other instructions
		return frame{}, false
	}
	descriptor, _ := sim.Word(sim.SP())
	h, ok := a.decodeHeader(sim.SP()-descriptorOffset, descriptor)
	if !ok || h.caller != layout.IonFrame || !sim.Wrote(sim.SP()) {
		return frame{}, false
	}
	_, err := a.calleeOf(frame{code: in, header: h.next()})
	return a.scriptFrame(layout.IonFrame, in, h.next()), err == nil
}

// atReturn works out the frame from the return that ends it.
func (a *lookAhead) atReturn(in *jitcode.Block, sim *machine.SimState) (frame, bool) {
	slot := sim.SP()
	pc, _ := sim.Word(slot)
	h, linked := a.linkedHeader(slot)
	linked = linked && slot >= a.sp && !sim.Wrote(slot) && !sim.Wrote(slot+descriptorOffset)
	switch {
	case in.Class == jitcode.Ion:
		return a.scriptFrame(layout.IonFrame, in, slot), true
	case in.HasBaselineFrame() && (linked && h.size == scriptHeader || !in.Contains(pc)): // or else a subroutine of its own returns
		return a.scriptFrame(layout.BaselineFrame, in, slot), true
	case linked && sim.Popped > 0:
		return frame{label: labelExit, code: a.stopped, header: slot}, true
	case linked && h.size == scriptHeader && in.Class == jitcode.Shared && !a.code.BlockAt(pc).FollowsCallOut(pc):
		return a.standIn(a.stopped, h), true
	}
	// A path through a tail call returns from deeper than the stop.
	slot = max(slot+sim.Popped, a.sp-wordSize)
	// A stub gives the place of its descriptor to its return address as it leaves.
	if h, ok := a.linkedHeader(slot - wordSize); ok && h.at-stubFPGap >= a.sp && h.returnTo == pc && a.isStubHeader(h) {
		return frame{kind: layout.StubFrame, label: labelStub, code: a.stopped, header: h.at}, true
	}
	return a.bare(a.labelOfHelper(in, sim), slot, pc, sim.Regs), true
}

// bare returns the frame of code that returns to pc through no header.
func (a *lookAhead) bare(label string, slot, pc addr, regs target.Registers) frame {
	caller := &machine.CallerState{PC: pc, SP: slot + wordSize, Regs: regs}
	return frame{label: label, code: a.stopped, header: slot, frameless: true, simulated: caller}
}

// labelOfHelper names the engine's code that returns without a header.
func (a *lookAhead) labelOfHelper(in *jitcode.Block, sim *machine.SimState) string {
	pc, _ := sim.Word(sim.SP())
	switch caller := a.code.BlockAt(pc); {
	case in.Class == jitcode.RegExp:
		return labelRegExp
	case in.Follows(sim.Next, a.code.EntryEpilogue):
		return labelEntry
	case a.stopped.Class == jitcode.BaselineIC, caller.FollowsCallToIC(pc):
		return labelIC
	case sim.Popped > 0:
		return labelExit
	}
	return labelTrampoline
}

// borrow returns the frame of the engine's code that runs on a script's frame.
func borrow(code *jitcode.Block, header addr) frame {
	f := frame{label: labelTrampoline, code: code, header: header, borrowed: true}
	if code.Class == jitcode.IonIC {
		f.label = labelIC
	}
	return f
}

// standIn returns the frame of a trampoline that was called in place of a script.
func (v *view) standIn(code *jitcode.Block, h header) frame {
	r := v.Mem.Reader()
	padded := h.caller == layout.RectifierFrame || h.caller == layout.EntryFrame
	if callee, err := v.calleeAt(h.at); err == nil && !padded && r.Word(h.at+argcOffset) < addr(callee.Formals) {
		return frame{kind: layout.RectifierFrame, label: labelRectifier, code: code, header: h.at}
	}
	return frame{label: labelTrampoline, code: code, header: h.at}
}
