package ghc

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gdb knows a frame by its SecondCFA, which must last while the collector moves
// stacks and an overflow moves frames to a new chunk. So that is no address, but
// counts down from a number that is the thread's own by the frame's depth.
const (
	depthBits    = 44
	threadIDMask = 1<<18 - 1
	// maxMeasuredChunks keeps the first frames of a huge stack quick to show.
	maxMeasuredChunks = 256
)

// An activation is one frame. Unless its kind is one of ours, the pc is a return point, and regSp is its address.
type activation struct {
	runtime *runtime
	kind    frameType
	walk    *walkState
}

// walkState is what the steps of one walk hand on.
type walkState struct {
	// next is the address of the frame that the last step found.
	next target.Addr
	// end is the end of that frame's chunk, or zero if unknown.
	end target.Addr
	// bias turns an address in the chunk into a SecondCFA.
	bias target.Addr
	// chunks holds those that the walk has entered through an underflow frame.
	chunks map[target.Addr]bool
	// inCall is the last InCall whose suspended thread was walked.
	inCall target.Addr
}

// parkedRegisters starts a walk, not interrupted, of a thread that is on no OS
// thread. Having no C stack, it has a zero sp and ends at its stop frame.
func (r *runtime) parkedRegisters(tso target.Addr) (regs target.Registers, err error) {
	top, err := r.chunkOf(tso)
	if err != nil {
		return regs, err
	}
	frame, err := r.frameAt(top.savedSp)
	regs.Set(r.space.Arch.PC, frame.ret)
	regs.Set(r.space.Arch.SP, 0)
	regs.Set(r.regSp, frame.at)
	return regs, err
}

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	found := activation{runtime: r, kind: running}
	inner, hasInner := step.Inner.(*activation)
	if hasInner {
		found.walk = inner.walk
	} else {
		found.walk = new(walkState)
	}
	err := r.unwindFrame(step, &found)
	if hasInner && *inner == found {
		return inner, err // so a deep recursion allocates nothing
	}
	return new(found), err
}

func (r *runtime) unwindFrame(step *unwind.Step, found *activation) error {
	frame, walk := step.Frame, found.walk
	sp, _ := frame.Regs.Get(r.regSp)
	// Only return points have a known start, so all frames share one.
	frame.Start = r.stgRunAt
	if sp != 0 && sp == walk.next {
		return r.unwindReturnPoint(step, found, sp)
	}
	if r.inStgRun(frame.LookupPC()) {
		found.kind = stgRun
		return r.unwindStgRun(step)
	}
	if start := r.adjustorAt(frame.LookupPC()); start != 0 {
		found.kind = adjustor
		return unwindAdjustor(step, start)
	}
	if r.info.Unsupported != "" {
		if r.returnsBelow(frame, frame.SP+maxCallArguments) {
			return unwind.ErrDeclined
		}
		return errors.New("unsupported GHC runtime: " + r.info.Unsupported)
	}
	if ret, err := step.Mem.Word(sp); err != nil || ret != frame.PC || r.returnPoint(ret).err != nil {
		return r.unwindRunning(step, walk)
	}
	r.enterAt(walk, frame, sp)
	return r.unwindReturnPoint(step, found, sp)
}

func (r *runtime) unwindReturnPoint(step *unwind.Step, found *activation, sp target.Addr) error {
	frame, walk := step.Frame, found.walk
	own, err := r.frameOf(frame.PC, sp)
	if err != nil {
		return err
	}
	found.kind, frame.CFA, frame.SecondCFA = own.kind, frame.SP, own.end+walk.bias
	if walk.end != 0 && (own.end > walk.end || own.endsChunk() != (own.end == walk.end)) {
		return fmt.Errorf("the Haskell frame at %v does not fit its stack, which ends at %v (corrupt stack?)", sp, walk.end)
	}
	if step.Tracing() {
		step.Notef("the Haskell frame at %v has type %d and %d bytes, by the info table before the pc", sp, own.kind, own.end-sp)
	}
	switch own.kind {
	case stopFrame:
		if walk.next = 0; frame.SP == 0 {
			return unwind.ErrOutermost
		}
		return r.returnToC(step, frame.SP+r.stgRunSize, true)
	case underflowFrame:
		// It adds no depth, as it comes and goes.
		frame.SecondCFA = sp + walk.bias + word/2
		older, err := r.olderChunk(sp)
		if err != nil {
			return err
		}
		if walk.chunks[older.start] {
			return fmt.Errorf("the Haskell stack comes round to %v again (corrupt stack?)", older.savedSp)
		}
		if walk.chunks == nil {
			walk.chunks = map[target.Addr]bool{}
		}
		walk.chunks[older.start], walk.end = true, older.end
		walk.bias += sp - older.savedSp
		return r.returnTo(step, walk, older.savedSp)
	}
	return r.returnTo(step, walk, own.end)
}

// returnTo makes the frame at sp the caller.
func (r *runtime) returnTo(step *unwind.Step, walk *walkState, sp target.Addr) error {
	caller, err := r.frameAt(sp)
	if err != nil {
		return err
	}
	walk.next = sp
	step.Keep(target.SetOf(r.regBase))
	step.Set(r.space.Arch.SP, step.Frame.CFA)
	step.Set(r.regSp, sp)
	step.SetSaved(r.space.Arch.PC, caller.ret, sp)
	return nil
}

// enterAt begins at a return point that no step led to.
func (r *runtime) enterAt(walk *walkState, frame *unwind.Frame, sp target.Addr) {
	walk.end, walk.bias = 0, 0
	if tso, err := r.currentTSO(frame); err == nil {
		if top, err := r.chunkOf(tso); err == nil && top.holds(sp) {
			r.enter(walk, tso, top)
		}
	}
}

// enter begins at a thread's newest chunk. A read fault here costs only gdb's name for the frame.
func (r *runtime) enter(walk *walkState, tso target.Addr, top chunk) {
	walk.end = top.end
	_ = r.space.Mem.Probe(func() { walk.bias = r.biasOf(tso, top) })
}

// biasOf returns zero for a stack that cannot be measured.
func (r *runtime) biasOf(tso target.Addr, top chunk) target.Addr {
	_ = r.probeTSO(tso) // without its fields, the id is zero
	bottom, c := top.end, top
	for range maxMeasuredChunks {
		last, err := r.frameAt(c.end - underflowSize)
		if err != nil || last.kind != underflowFrame {
			return target.Addr(r.threadID(tso)&threadIDMask+1)<<depthBits - bottom
		}
		if c, err = r.olderChunk(last.at); err != nil {
			break
		}
		bottom += c.end - c.savedSp - underflowSize
	}
	return 0
}
