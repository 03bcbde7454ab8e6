package spidermonkey

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// Three trampolines leave a part of the stack behind, by an amount that C++ works
// out for them. Until it has, the frame is found from what they were given.
//
//   - The bailout handler and the invalidator dump the registers below an Ion
//     frame. Then they drop both, and jump to the bailout tail.
//   - The bailout tail copies Baseline frames in below the Ion frame's header.
//   - The exception tail keeps a record below the exit frame that failed, and
//     jumps to where that says.
const (
	// maxBailoutCopy bounds the tail's code that copies frames and sets up its call.
	maxBailoutCopy = 256

	minExceptionRecord = 48
	// maxExceptionGap bounds the record, with the result of the call that failed.
	maxExceptionGap = 96
)

// atStackSwitch finds the frame of a path that is about to leave the stack behind.
func (a *lookAhead) atStackSwitch(sim *machine.SimState) (frame, bool) {
	switch {
	case sim.Indexed():
		return a.belowIonFrame(sim), true
	case sim.Operand.Reg == a.code.BailoutInfo:
		return bailingOut(a.stopped, sim.Target), true
	case sim.Operand.Reg == a.code.Arch.SP:
		sim.Abandon()
		return a.failedExit(a.stopped, sim.SP())
	}
	return frame{}, false
}

// belowIonFrame finds the frame over a dump of the registers.
func (a *lookAhead) belowIonFrame(sim *machine.SimState) frame {
	slot := sim.SP().Add(sim.Operand.Offset) - wordSize
	pc, _ := sim.Word(slot)
	header := sim.Target
	if script := a.code.BlockAt(pc); script != nil && script.Class == jitcode.Ion {
		// The invalidator was called. The size that it will add is not yet known.
		if !sim.Wrote(slot) {
			return a.bare(labelBailout, slot, pc, target.Registers{})
		}
		header = a.ionHeaderAbove(script, slot+wordSize)
	}
	return bailingOut(a.stopped, header)
}

// ionHeaderAbove returns the header of an Ion frame that has nothing pushed below it.
func (v *view) ionHeaderAbove(code *jitcode.Block, sp addr) addr {
	r := v.Mem.Reader()
	return sp + addr(r.U32(v.Layout.Ion.FrameSize.At(r, code.IonScript)))
}

func bailingOut(code *jitcode.Block, header addr) frame {
	switch code.Class {
	case jitcode.Ion:
		return frame{kind: layout.IonFrame, code: code, header: header}
	case jitcode.IonIC:
		return borrow(code, header)
	}
	return frame{label: labelBailout, code: code, header: header, borrowed: true}
}

// rebuildingFrame finds the frame while the bailout tail is in its copying loop,
// which a look ahead would leave too early.
func (v *view) rebuildingFrame(code *jitcode.Block, s site) (frame, bool) {
	if code.Class != jitcode.Shared {
		return frame{}, false
	}
	r := v.Mem.Reader()
	size := min(s.pc-code.Start, maxBailoutCopy)
	_, since, found := bytes.Cut(r.Bytes(s.pc-size, int(size)), v.code.TakeBailoutSP)
	info, known := s.regs.Get(v.code.BailoutInfo) // it starts with the address of the header
	if !found || !known || bytes.Contains(since, v.code.AlignSP) {
		return frame{}, false
	}
	return bailingOut(code, r.Word(info)), true
}

// failedExit finds the exit frame above the exception tail's record.
func (v *view) failedExit(code *jitcode.Block, record addr) (frame, bool) {
	for footer := record + minExceptionRecord; footer-record <= maxExceptionGap; footer += 4 {
		h, byHand, ok := v.exitHeader(footer)
		switch {
		case !ok:
			continue
		case !byHand:
			return frame{label: labelExit, code: code, header: h.at}, true
		case h.caller == layout.StubFrame:
			return frame{kind: layout.StubFrame, label: labelStub, code: code, header: h.next(), exits: true}, true
		}
		f := borrow(code, h.next())
		f.label = labelExit
		return f, true
	}
	return frame{}, false
}
