package unwind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// Code whose file is missing often cannot be unwound. But a runtime records where
// it left its own code, so the walk can go on from there, after a gap.

// ViaGap means that the frame's caller is unknown, and that the next frame is one that a runtime recorded.
const ViaGap Via = "gap"

// A Gap follows a frame whose caller is unknown.
type Gap struct {
	// Runtime has recorded the frame at End, where the walk goes on. It is empty if the walk ends.
	Runtime string
	End     target.Addr
}

// A Resumer is an Unwinder that records the frame from which it calls native code.
type Resumer interface {
	// Resume returns the innermost such frame that is still live in stack. inner is
	// as in Step, and its frame may have saved an older record.
	Resume(stack StackRest, inner Activation) (Resumption, bool)
}

// A StackRest is the part of a thread's stack that a walk has not reached.
type StackRest struct{ Low, High target.Addr }

// Contains reports whether addr lies in it.
func (s StackRest) Contains(addr target.Addr) bool { return s.Low <= addr && addr < s.High }

// A Resumption is a frame that a runtime has recorded. FP is zero if it is unknown.
type Resumption struct{ PC, SP, FP target.Addr }

// gaps is what a walk that crosses them has to remember.
type gaps struct {
	allowed bool
	// first says why the first gap is there.
	first error
}

// StartThread is Start for a caller that knows the thread, and shows the gaps. A bare list of pcs cannot.
func (w *Walker) StartThread(thread Thread, regs target.Registers, interrupted bool) *Walk {
	walk := w.Start(regs, interrupted)
	walk.step.Thread, walk.gaps.allowed = thread, true
	return walk
}

// Gap says why frames are missing from the walk so far, if any are.
func (w *Walk) Gap() error { return w.gaps.first }

// GapCall marks a gap.
func GapCall(runtime string) Call {
	return Call{Runtime: runtime, Kind: "gap", Internal: true, Doubts: gapDoubts}
}

// IsGap reports whether a call marks a gap.
func IsGap(call Call) bool { return call.Internal && call.IsUnsureOf(Callers) }

var gapDoubts = []Doubt{{Callers, Caveatf("frames may be missing here")}}

// crossGap gives a caller to a frame that has none for want of its file.
func (w *Walk) crossGap() {
	if w.stop == nil || errors.Is(w.stop, ErrOutermost) {
		return
	}
	frame, space := &w.frame, w.walker.Space
	frame.Gap = new(Gap)
	if frame.Runtime != nil || !w.walker.lacksFile(frame.LookupPC()) {
		return
	}
	found, runtime := w.nearestRecord()
	if runtime == "" {
		return
	}
	w.step.reset()
	frame.Via, frame.Signal, *frame.Gap = ViaGap, false, Gap{runtime, found.SP}
	if w.gaps.first == nil {
		w.gaps.first = fmt.Errorf("frames are missing at the gap: %v", w.stop)
	}
	w.step.Notef("%v; the next frame is the last that %s recorded", w.stop, runtime)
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

// nearestRecord returns the innermost frame beyond the current one that any runtime has recorded, and its name.
func (w *Walk) nearestRecord() (nearest Resumption, name string) {
	stack := w.walker.stackFrom(&w.frame, w.step.Thread)
	stack.Low = max(stack.Low, w.frame.SP)
	for _, runtime := range w.walker.Unwinders {
		resumer, resumes := runtime.(Resumer)
		if !resumes {
			continue
		}
		found, has := resumer.Resume(stack, *w.innerOf(runtime))
		if has && found.SP > w.frame.SP && stack.Contains(found.SP) && runtime.Owns(found.PC-1) && (name == "" || found.SP < nearest.SP) {
			nearest, name = found, runtime.Info().Name
		}
	}
	return nearest, name
}

// stackFrom returns a frame's stack from that frame on. It is empty if sp is in no memory.
func (w *Walker) stackFrom(frame *Frame, thread Thread) StackRest {
	// After an overflow, sp itself lies just outside the stack.
	mapping, mapped := w.Space.Mapping(frame.SP)
	if !mapped {
		mapping, _ = w.Space.Mapping(frame.SP + target.PageSize)
	}
	stack := StackRest{max(w.lowest(frame), mapping.Start), mapping.End}
	// mlock or madvise on a local variable splits the mapping, in the middle of a frame.
	for stack.Low < stack.High && stack.High < frame.CFA {
		next, mapped := w.Space.Mapping(stack.High)
		if !mapped || next.Inaccessible || next.Reserved {
			break
		}
		stack.High = next.End
	}
	// Stacks without guard pages share a mapping, but C libraries end each with the thread's own data.
	if stack.Contains(thread.Pointer) {
		stack.High = thread.Pointer
	}
	return stack
}

// StartedOn reports whether a stack is the thread's first, and not a coroutine's, whose end is unknown.
func (t Thread) StartedOn(space *object.Space, stack StackRest) bool {
	// Only the kernel's few pages lie above the stack of the main thread.
	const maxKernelMapping = 64 << 10
	for _, mapping := range slices.Backward(space.Mappings()) {
		if mapping.End <= stack.High || mapping.End-mapping.Start > maxKernelMapping {
			return mapping.End == stack.High || stack.High == t.Pointer
		}
	}
	return false
}

// lowest returns where a frame's data begins. A function that calls nothing may keep it below sp.
func (w *Walker) lowest(frame *Frame) target.Addr {
	if frame.Interrupted {
		return frame.SP - w.Space.Arch.RedZone
	}
	return frame.SP
}

// explain adds the first gap to the reason for which a walk has ended.
func (g *gaps) explain(stop error) error {
	if errors.Is(stop, ErrOutermost) {
		return g.first
	}
	return fmt.Errorf("%w; also, %v", stop, g.first)
}
