package unwind

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// Code whose file is missing often cannot be unwound. But a runtime records where
// it left its own code, so the walk can go on from there, after a gap.

// ViaGap means that the frame's caller is unknown, and that the next frame is one that a runtime recorded.
const ViaGap Via = "gap"

// A Resumer is a Runtime that records the frame from which it calls native code.
type Resumer interface {
	// Resume returns the innermost such frame that is still live in stack. last is the
	// Data of the walk's latest frame of any Resumer, which may have saved an older record.
	Resume(stack StackRest, last any) (Resumption, bool)
}

// A StackRest is the part of a thread's stack that a walk has not reached.
type StackRest struct{ Low, High target.Addr }

// Contains reports whether addr lies in it.
func (s StackRest) Contains(addr target.Addr) bool { return s.Low <= addr && addr < s.High }

// A Resumption is a frame that a runtime has recorded. FP is zero if it is unknown.
type Resumption struct {
	Runtime    string
	PC, SP, FP target.Addr
	// Calls are those within the gap that the runtime can list without their frames. If
	// it knows no more than these, PC is zero and SP is where they lie.
	Calls []Call
}

// gaps is what a walk that crosses them has to remember.
type gaps struct {
	allowed bool
	last    any
	// first says why the first gap is there.
	first error
}

// StartAcrossGaps is Start for a caller that shows the gaps. A bare list of pcs cannot.
func (w *Walker) StartAcrossGaps(regs target.Registers, interrupted bool) *Walk {
	walk := w.Start(regs, interrupted)
	walk.gaps.allowed = true
	return walk
}

// Gap says why frames are missing from the walk so far, if any are.
func (w *Walk) Gap() error { return w.gaps.first }

// GapCall marks a gap.
func GapCall(runtime string) Call {
	return Call{Runtime: runtime, Kind: "gap", Internal: true, Note: "frames may be missing here"}
}

// GapCalls lists what follows the native calls of a frame that was left ViaGap.
func GapCalls(frame *Frame) []Call {
	calls, _ := frame.Data.([]Call)
	return calls
}

// crossGap gives a caller to a frame that has none for want of its file.
func (w *Walk) crossGap() {
	frame, space := &w.frame, w.walker.Space
	if frame.Runtime != nil {
		if _, ok := frame.Runtime.(Resumer); ok {
			w.gaps.last = frame.Data
		}
		return
	}
	if w.stop == nil || errors.Is(w.stop, ErrOutermost) || !w.walker.lacksFile(frame.LookupPC()) {
		return
	}
	found, ok := w.nearestRecord()
	if !ok {
		return
	}
	w.step.reset()
	calls := []Call{GapCall(found.Runtime)}
	calls = append(calls, found.Calls...)
	frame.Via, frame.Data, frame.Signal = ViaGap, calls, false
	if found.PC == 0 {
		return
	}
	if w.gaps.first == nil {
		w.gaps.first = fmt.Errorf("frames are missing at the gap: %v", w.stop)
	}
	w.step.Notef("%v; the next frame is the last that %s recorded", w.stop, found.Runtime)
	w.step.Set(space.Arch.PC, found.PC)
	w.step.Set(space.Arch.SP, found.SP)
	if found.FP != 0 {
		w.step.Set(space.Arch.FP, found.FP)
	}
	w.stop = w.checkCaller()
	frame.CFA = 0 // the frame ends somewhere in the gap
}

func (w *Walker) lacksFile(pc target.Addr) bool {
	if module := w.Space.Module(pc); module != nil {
		return module.File() == nil
	}
	return w.Space.IsCode(pc) && !w.Space.IsGenerated(pc)
}

// nearestRecord returns the innermost frame beyond the current one that any runtime has recorded.
func (w *Walk) nearestRecord() (nearest Resumption, ok bool) {
	// After an overflow, sp itself lies just outside the stack.
	mapping, mapped := w.walker.Space.Mapping(w.frame.SP)
	if !mapped {
		mapping, _ = w.walker.Space.Mapping(w.frame.SP + target.PageSize)
	}
	stack := StackRest{max(w.frame.SP, mapping.Start), mapping.End}
	for _, runtime := range w.walker.Runtimes {
		resumer, resumes := runtime.(Resumer)
		if !resumes {
			continue
		}
		found, has := resumer.Resume(stack, w.gaps.last)
		if has && found.SP > w.frame.SP && stack.Contains(found.SP) && (found.PC == 0 || runtime.Owns(found.PC-1)) &&
			(!ok || found.SP < nearest.SP) {
			nearest, ok = found, true
		}
	}
	return nearest, ok
}

// explain adds the first gap to the reason for which a walk has ended.
func (g *gaps) explain(stop error) error {
	if errors.Is(stop, ErrOutermost) {
		return g.first
	}
	return fmt.Errorf("%w; also, %v", stop, g.first)
}
