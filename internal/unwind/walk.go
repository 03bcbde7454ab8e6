package unwind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Walker walks the stacks of one process.
type Walker struct {
	Space *object.Space
	// Unwinders are asked about each pc in order, before the native ways. Both lists
	// may change during a walk, as gdb can come upon a library that it has missed.
	Unwinders    []Unwinder
	Interpreters []Interpreter

	native nativeRules
}

// Owner returns the first runtime that owns pc, or nil.
func (w *Walker) Owner(pc target.Addr) Unwinder {
	for _, runtime := range w.Unwinders {
		if runtime.Owns(pc) {
			return runtime
		}
	}
	return nil
}

// Interprets reports whether a native frame at pc may run an interpreter's calls.
func (w *Walker) Interprets(pc target.Addr) bool {
	return slices.ContainsFunc(w.Interpreters, func(runtime Interpreter) bool { return runtime.Interprets(pc) })
}

// isPatched reports whether pc is in code that its runtime has made writable for a moment.
func (w *Walker) isPatched(pc target.Addr) bool {
	return slices.ContainsFunc(w.Unwinders, func(runtime Unwinder) bool {
		patcher, ok := runtime.(Patcher)
		return ok && patcher.IsPatching(pc)
	})
}

// A Walk goes through one stack, innermost frame first. It has no depth limit.
type Walk struct {
	// Trace, if set, is filled anew by each Next.
	Trace *Trace

	walker        *Walker
	step          Step
	frame, caller Frame
	// stop is why frame has no caller.
	stop error
	// turns holds the frames at which neither stack rose. Only through one of
	// them can a walk come round again.
	turns map[[3]target.Addr]bool
	// calleeSecondCFA is the SecondCFA of the frame before this one.
	calleeSecondCFA target.Addr
	followsCallee   bool
	// inner holds the latest Activation of each unwinder that has been asked.
	inner []latest
	gaps  gaps
}

type latest struct {
	runtime    Unwinder
	activation Activation
}

func (w *Walk) innerOf(runtime Unwinder) *Activation {
	for i := range w.inner {
		if w.inner[i].runtime == runtime {
			return &w.inner[i].activation
		}
	}
	w.inner = append(w.inner, latest{runtime: runtime})
	return &w.inner[len(w.inner)-1].activation
}

// Start begins a walk at the frame that has regs. If interrupted is false, its
// pc is a return address. A thread that was not stopped has no frame pointer in regs.
func (w *Walker) Start(regs target.Registers, interrupted bool) *Walk {
	walk := &Walk{walker: w}
	walk.step = Step{Frame: &walk.frame, Arch: w.Space.Arch, Mem: w.Space.Mem, Thread: ThreadOf(w.Space.Arch, 0, &regs), caller: &walk.caller.Regs}
	if !interrupted {
		regs.Flags = target.Flags{}
	}
	walk.caller = Frame{Regs: regs, Interrupted: interrupted}
	if interrupted && !regs.Known().Has(w.Space.Arch.FP) {
		walk.step.unstopped = w
	}
	if !walk.caller.locate(w.Space.Arch) {
		walk.stop = errors.New("the thread's pc and sp are unknown")
	}
	return walk
}

// Next moves to the next frame and reports whether there is one.
func (w *Walk) Next() bool {
	if w.stop != nil {
		return false
	}
	w.followsCallee = w.frame.PC != 0 && !w.frame.Signal
	w.calleeSecondCFA, w.frame = w.frame.SecondCFA, w.caller
	if w.frame.Interrupted {
		w.step.Stopped = w.frame.Regs
	}
	if w.step.trace = w.Trace; w.Trace != nil {
		*w.Trace = Trace{}
	}
	if w.stop = w.unwind(); w.stop == nil {
		w.stop = w.checkCaller()
	}
	if w.gaps.allowed {
		w.crossGap()
	}
	return true
}

// Frame returns the current frame, which the next call of Next overwrites.
func (w *Walk) Frame() *Frame { return &w.frame }

// FollowsCallee reports whether the walk has come from a frame that is no signal trampoline.
func (w *Walk) FollowsCallee() bool { return w.followsCallee }

// Thread returns the thread that is walked.
func (w *Walk) Thread() Thread { return w.step.Thread }

// Caller returns the frame that Next will move to, or nil if this is the last.
func (w *Walk) Caller() *Frame {
	if w.stop != nil {
		return nil
	}
	return &w.caller
}

// Err says why the stack is cut short at this frame. It is nil if the frame has
// a caller, or is rightly the outermost of a stack without a gap.
func (w *Walk) Err() error {
	if w.stop != nil && w.gaps.first != nil {
		return w.gaps.explain(w.stop)
	}
	if errors.Is(w.stop, ErrOutermost) {
		return nil
	}
	return w.stop
}

// Frames yields the rest of the walk.
func (w *Walk) Frames(yield func(*Frame) bool) error {
	for w.Next() && yield(w.Frame()) {
	}
	return w.Err()
}

func (w *Walk) unwind() error {
	step, frame := &w.step, &w.frame
	if context, ok := looseTrampoline(w.walker.Space, frame.PC); ok {
		step.reset()
		frame.Interrupted = true // the byte before it is not its own
		return signalRule(context).apply(step)
	}
	var err error
	fault := step.Mem.TrackReadFaults(func() { err = w.unwindByRuntime() })
	if err != ErrDeclined && frame.Activation != nil {
		w.caller.Newer = frame.Activation
	}
	if fault != nil && frame.Activation != nil && (err == nil || errors.Is(err, ErrOutermost)) {
		frame.Activation = faulted{frame.Activation, fault}
	}
	if err != ErrDeclined {
		return err
	}
	frame.Runtime, frame.Via = nil, ""
	step.reset()
	if err := w.walker.unwindNative(step); !errors.Is(err, ErrDeclined) {
		return err
	}
	return w.walker.whyUnknown(frame)
}

// unwindByRuntime has the first runtime that owns the frame, and does not decline, take the step.
func (w *Walk) unwindByRuntime() (err error) {
	step, frame := &w.step, &w.frame
	for _, runtime := range w.walker.Unwinders {
		if !runtime.Owns(frame.LookupPC()) {
			continue
		}
		step.reset()
		inner := w.innerOf(runtime)
		step.Inner, frame.Runtime, frame.Via = *inner, runtime, ViaRuntime
		if step.unstopped != nil {
			frame.Activation, err = unwindUnstopped(runtime, step)
		} else {
			frame.Activation, err = runtime.Unwind(step)
		}
		if !errors.Is(err, ErrDeclined) {
			*inner = frame.Activation
			return err
		}
	}
	return ErrDeclined
}

// checkCaller accepts the caller that a step found only if it is code and the
// walk has moved on.
func (w *Walk) checkCaller() error {
	frame, caller, space := &w.frame, &w.caller, w.walker.Space
	caller.Interrupted, caller.Regs.Flags = frame.Signal || w.step.callerInterrupted, target.Flags{}
	if frame.Signal {
		caller.Regs.Flags = machine.For(space.Arch, space.Mem).SignalFlags(frame.PC, frame.SP)
	}
	if !caller.locate(space.Arch) {
		return fmt.Errorf("the caller of the frame at %v has no known pc or sp", frame.PC)
	}
	if space.Arch.SignsReturns && !caller.Interrupted {
		caller.PC = StripSignature(space, caller.PC)
		caller.Regs.Set(space.Arch.PC, caller.PC)
	}
	if frame.CFA == 0 {
		frame.CFA = caller.SP
	}
	// A signal may be the very result of a jump to a bad address.
	if !caller.Interrupted && !space.IsCode(caller.LookupPC()) && !w.walker.isPatched(caller.LookupPC()) && !w.walker.isListed(caller.LookupPC()) {
		if _, ok := looseTrampoline(space, caller.PC); !ok {
			return whyNotCode(space, caller.PC)
		}
	}
	if caller.SP > frame.SP || caller.SP == frame.SP && frame.SecondCFA > w.calleeSecondCFA {
		return nil
	}
	turn := [3]target.Addr{caller.PC, caller.SP, frame.SecondCFA}
	if w.turns[turn] || caller.PC == frame.PC && caller.SP == frame.SP && frame.SecondCFA == 0 {
		return fmt.Errorf("the frame at %v is its own caller (corrupt stack?)", caller.PC)
	}
	if w.turns == nil {
		w.turns = map[[3]target.Addr]bool{}
	}
	w.turns[turn] = true
	return nil
}

// locate copies the pc and sp out of the registers, and reports whether both are known.
func (f *Frame) locate(arch *target.Arch) bool {
	var hasPC, hasSP bool
	f.PC, hasPC = f.Regs.Get(arch.PC)
	f.SP, hasSP = f.Regs.Get(arch.SP)
	return hasPC && hasSP
}
