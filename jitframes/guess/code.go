package guess

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// callerAt is the caller whose return address is in slot.
func (s *solver) callerAt(slot target.Addr, evidence string) (caller, bool) {
	pc, err := s.mem.Word(slot)
	return caller{slot: slot, pc: pc, cfa: slot + target.WordSize, sp: slot + target.WordSize, evidence: evidence}, err == nil
}

// unaligned returns the frame as it will be once it has taken back a saved sp.
func (s *solver) unaligned(frame *unwind.Frame) *unwind.Frame {
	offset, next, ok := s.pushing.RestoresSP(frame.PC)
	if !ok {
		return frame
	}
	sp, err := s.mem.Word(frame.SP.Add(offset))
	if err != nil || sp-frame.SP >= maxFrameSize {
		return frame
	}
	later := &unwind.Frame{PC: next, SP: sp, Regs: frame.Regs, Interrupted: true}
	later.Regs.Set(s.arch.SP, sp)
	return later
}

// layout reads the frame off the instructions, mostly those up to a return. It may be nil.
func (s *solver) layout(frame *unwind.Frame) *machine.Layout {
	return s.layouts.Get(s.mem, siteOf(frame), func() *machine.Layout {
		if layout, ok := s.code.Layout(frame.PC, frame.Interrupted, 0, 0); ok && layout.ReturnIn == 0 {
			return &layout
		}
		return nil
	})
}

// leastSize is how far above sp the return address seems to be at least. A
// layout falls short where the callees that lie ahead pop their own arguments.
func (s *solver) leastSize(frame *unwind.Frame) int64 {
	size := s.prologue(frame).FPDepth
	if layout := s.layout(frame); layout != nil && layout.Base == s.arch.SP {
		size = max(size, layout.Offset-target.WordSize)
	}
	return size
}

// byCode finds the caller that the frame's instructions point at.
func (s *solver) byCode(frame *unwind.Frame) (caller, bool) {
	if found, ok := s.byLayout(frame); ok {
		return found, true
	}
	return s.byFramePointer(frame)
}

func (s *solver) byLayout(frame *unwind.Frame) (caller, bool) {
	layout := s.layout(frame)
	if layout == nil {
		return caller{}, false
	}
	base, known := frame.Regs.Get(layout.Base)
	cfa := base.Add(layout.Offset)
	if !known || cfa <= frame.SP || layout.Size != 0 && cfa != frame.SP.Add(layout.Size) {
		return caller{}, false
	}
	found, ok := s.callerAt(cfa-target.WordSize, "the instructions around the pc")
	found.sp, found.fp = cfa.Add(layout.Popped), s.callerFP(frame, layout, cfa)
	return found, ok && s.canReturnTo(frame, found)
}

// callerFP returns the caller's frame pointer, or zero if it is unknown.
func (s *solver) callerFP(frame *unwind.Frame, layout *machine.Layout, cfa target.Addr) (fp target.Addr) {
	if layout.Unchanged.Has(s.arch.FP) {
		fp, _ = frame.Regs.Get(s.arch.FP)
	}
	if slot, saved := layout.SlotOf(s.arch.FP); saved {
		fp, _ = s.mem.Word(cfa.Add(slot))
	}
	return fp
}

// byFramePointer follows the frame pointer only if this code set it. Otherwise
// it may be an outer frame's, and would skip the frames between.
func (s *solver) byFramePointer(frame *unwind.Frame) (caller, bool) {
	fp, known := frame.Regs.Get(s.arch.FP)
	if !known || fp < frame.SP || !s.prologue(frame).SetsFP {
		return caller{}, false
	}
	found, ok := s.callerAbove(fp)
	// Stubs may push a few words before the frame pointer. Those are never stale.
	for slot := found.slot; ok && slot-fp <= maxPushed; slot += target.WordSize {
		if above, ok := s.callerAt(slot, found.evidence); ok && s.canReturnTo(frame, above) {
			above.fp = found.fp
			return above, true
		}
	}
	return caller{}, false
}

// callerAbove is the caller of the frame that fp points at.
func (s *solver) callerAbove(fp target.Addr) (caller, bool) {
	found, ok := s.callerAt(fp+target.WordSize, "the frame pointer")
	found.fp, _ = s.mem.Word(fp)
	return found, ok
}

func (s *solver) prologue(frame *unwind.Frame) machine.Prologue {
	return s.prologues.Get(s.mem, siteOf(frame), func() machine.Prologue {
		return s.pushing.Prologue(frame.PC, frame.Interrupted)
	})
}
