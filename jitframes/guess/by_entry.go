package guess

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess/internal/flow"
)

// byEntry finds the caller of code from which no return can be seen, by how its frame was built.
//
// A prologue does not show that nothing was pushed before it. So it counts only if it
// sets up a frame pointer, or if the return address follows a call that leads to it.
func (p *prover) byEntry(frame *unwind.Frame) (caller, bool) {
	site := siteOf(frame)
	if ret, ok := p.returnBeforePrologue(frame); ok {
		if found, ok := p.byCall(frame, ret); ok {
			return found, true
		}
	}
	for entry := range p.prologuesOf(site) {
		arrival := p.arrival(flow.Entry{PC: entry}, site)
		if arrival == nil {
			// Through a jump table, the prologue only says where to look for a call.
			if ret, ok := p.returnAbove(frame, entry); ok {
				if confirmed, ok := p.byCall(frame, ret); ok {
					return confirmed, true
				}
			}
			continue
		}
		found, ok := p.builtCaller(frame, arrival)
		if !ok {
			continue
		}
		if confirmed, ok := p.byCall(frame, found.pc); ok && confirmed.sp == found.sp {
			return confirmed, true
		}
		if p.provesFramePointer(entry, arrival) {
			found.evidence, found.entry = "it has the frame pointer that is set up", entry
			return found, true
		}
	}
	return caller{}, false
}

// returnAbove is the return address of the frame that the prologue at entry may have built.
func (p *prover) returnAbove(frame *unwind.Frame, entry target.Addr) (target.Addr, bool) {
	built := &flow.Arrival{State: p.builtBy(flow.Entry{PC: entry}, siteOf(frame)).State}
	found, err := p.evaluate(built.Exit(p.arch.SP), &frame.Regs)
	return found.pc, err == nil
}

// returnBeforePrologue is the return address of a function that has built no frame.
func (p *prover) returnBeforePrologue(frame *unwind.Frame) (target.Addr, bool) {
	if p.arch.HasLR {
		link, known := frame.Regs.Get(p.arch.LR)
		return unwind.StripSignature(p.space, link), known && frame.Interrupted
	}
	ret, err := p.mem.Word(frame.SP)
	return ret, err == nil && p.isReturnAddress(ret)
}

// byCall accepts ret if its call leads to the frame's site, and the way there leaves ret just where it is.
func (p *prover) byCall(frame *unwind.Frame, ret target.Addr) (caller, bool) {
	callees, through := p.calleesOf(ret), target.RegSet(0)
	if p.arch.HasLR && frame.Interrupted {
		// The link register may be left over from a call that this function made.
		state, escapes := p.code.Reaches(ret, siteOf(frame))
		if state != nil && state.Keeps(p.arch.LR) {
			return caller{}, false
		}
		const callSize = 4
		reg, ok := p.code.CalledRegister(ret, callSize)
		if callee, known := frame.Regs.Get(reg); ok && known && len(callees) == 0 && !(escapes && p.space.IsGenerated(ret)) {
			callees, through = []target.Addr{callee}, target.SetOf(reg)
		}
	}
	for _, callee := range callees {
		arrival := p.arrival(called(callee), siteOf(frame))
		found, ok := p.builtCaller(frame, arrival)
		for reg := range through.All() {
			ok = ok && arrival.Keeps(reg)
		}
		if ok && found.pc == ret {
			found.evidence, found.entry = "its return address follows a call that builds a frame of just this size, to the code", callee
			return found, true
		}
	}
	return caller{}, false
}

func (p *prover) arrival(entry flow.Entry, site flow.Site) *flow.Arrival {
	return p.arrivals.Get(p.mem, route{entry, site}, func() *flow.Arrival { return p.code.Arrive(entry, site) })
}

// builtCaller finds the caller by sp or by the frame pointer, and by both where it can.
// A path may have run on past a call that never returns, into the next function, so the
// frame pointer alone serves only where no call lies on the way.
func (p *prover) builtCaller(frame *unwind.Frame, arrival *flow.Arrival) (caller, bool) {
	if arrival == nil || arrival.PastCall && p.mayBeLeafOfCall(frame) {
		return caller{}, false
	}
	exit := arrival.Exit(p.arch.SP)
	if exit == nil && arrival.HasFrameRecord() && !arrival.PastCall {
		exit = arrival.Exit(p.arch.FP)
	}
	found, err := p.evaluate(exit, &frame.Regs)
	if _, hasFP := frame.Regs.Get(p.arch.FP); err == nil && hasFP && arrival.HasFrameRecord() {
		other, ok := arrival.Exit(p.arch.FP).Caller(p.mem, &frame.Regs)
		return found, ok && other.Slot == found.Slot
	}
	return found, err == nil
}

// mayBeLeafOfCall reports whether the frame may be the callee of the call before the
// link register. A leaf that follows its caller in memory looks like a part of it.
func (p *prover) mayBeLeafOfCall(frame *unwind.Frame) bool {
	link, ok := p.returnBeforePrologue(frame)
	if !ok || !p.arch.HasLR {
		return false
	}
	callee, isLink := unwind.FollowsCall(p.space, link)
	return isLink && (callee == 0 || p.arrival(called(callee), siteOf(frame)) != nil)
}

// provesFramePointer tells a function's frame record from one that code within a larger frame makes to align a call.
func (p *prover) provesFramePointer(entry target.Addr, arrival *flow.Arrival) bool {
	return arrival.HasFrameRecord() && !arrival.JumpsUnframed && !p.isWithinFrame(entry, target.PageSize)
}
