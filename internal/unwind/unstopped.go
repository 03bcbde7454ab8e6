package unwind

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A thread that is read without a stop shows its pc and sp, but none of the
// registers that calls preserve. Each is unknown until a frame has saved it, or
// until the frame that needs it gives it away.

// unwindUnstopped has a runtime take a step in such a thread.
func unwindUnstopped(runtime Unwinder, step *Step) (Activation, error) {
	regs, fp := &step.Frame.Regs, step.Arch.FP
	known := regs.Known()
	if finder, ok := runtime.(RegisterFinder); ok {
		finder.FindRegisters(step.Frame)
	}
	found, err := runtime.Unwind(step)
	switch {
	case errors.Is(err, ErrDeclined):
		regs.Forget(^known)
	case err != nil && !errors.Is(err, ErrOutermost) && !regs.Known().Has(fp) && !isRealFault(err):
		return found, step.lacking(fp) // the runtime would blame the stack
	}
	return found, err
}

// isRealFault reports whether a read has failed at an address that did not come from taking an unknown register for zero.
func isRealFault(err error) bool {
	fault, ok := errors.AsType[*target.ReadError](err)
	return ok && int64(fault.Addr) >= target.PageSize
}

// FindFP gives a frame of a thread that was not stopped its frame pointer, if
// the code of the function at start shows how large the frame is. Where the code
// allows several sizes, just one of them may end at a return address.
func (s *Step) FindFP(start target.Addr) {
	if s.unstopped == nil || s.Arch != target.AMD64 || s.Frame.Regs.Known().Has(s.Arch.FP) {
		return
	}
	var fp target.Addr
	for _, place := range s.unstopped.framePointers(s.Frame, start) {
		candidate := s.Frame.SP.Add(place.AboveSP)
		ret, err := s.Mem.Word(candidate.Add(place.ReturnAbove))
		// Runtimes also write return addresses by hand.
		returns := IsReturnAddress(s.unstopped.Space, ret) || s.unstopped.Owner(ret-1) != nil
		if err != nil || returns && fp != 0 && fp != candidate {
			return
		}
		if returns {
			fp = candidate
		}
	}
	if fp != 0 {
		s.Frame.Regs.Set(s.Arch.FP, fp)
	}
}

func (w *Walker) framePointers(frame *Frame, start target.Addr) []machine.FramePointer {
	within := func(start, end target.Addr) []machine.FramePointer {
		if start == 0 {
			return nil
		}
		return machine.For(w.Space.Arch, w.Space.Mem).FramePointers(frame.PC, frame.Interrupted, start, end)
	}
	pc := frame.LookupPC()
	module := w.Space.ModuleOfCode(pc)
	if module == nil {
		return within(start, 0)
	}
	w.native.keepFor(w.Space.Version())
	places, found := w.native.framePointers[pc]
	if found {
		return places
	}
	if entry, err := module.FrameEntry(pc); err == nil {
		places = within(target.Addr(entry.Start)+module.Bias, target.Addr(entry.End)+module.Bias)
	}
	// A cold part has an entry of its own, and only a symbol leads from it to its function.
	if places == nil {
		function := functionAt(w.Space, pc)
		places = within(function.Addr, function.Addr+target.Addr(function.Size))
	}
	w.native.framePointers[pc] = places
	return places
}
