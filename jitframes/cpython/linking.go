package cpython

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// The loop links its frames and its anchor with plain stores, which the compiler may put in any
// order. Until the last of them, the list leads to what earlier calls left, which may even pass
// for a list. This file finds the calls as they were before the change.

const loopName = "_PyEval_EvalFrameDefault"

var errStarting = errors.New("a call is just starting, and has not linked those before it")

// RunsAtStop implements unwind.Linker.
func (r *runtime) RunsAtStop(thread unwind.Thread, stack unwind.StackRest, walk *unwind.Walk) []unwind.Run {
	if !walk.Next() {
		return r.Runs(thread, stack)
	}
	stopped := *walk.Frame()
	if !r.isStarting(stopped.PC) {
		const endsStraightCode = machine.Calls | machine.Returns | machine.Branches | machine.JumpsThrough
		ahead := machine.First(r.space.Arch, r.mem, stopped.Regs, endsStraightCode)
		return r.runsOfThread(thread, stack, func(state addr) ([]run, error) { return r.runsOf(state, ahead) })
	}
	return r.runsOfThread(thread, stack, func(state addr) ([]run, error) {
		cframe := r.innermostAnchor(state)
		if cframe < stopped.SP || cframe >= stopped.CFA {
			return r.runsOf(state, nil)
		}
		outer, err := r.outerCFrame(state, &stopped, stopped.CFA-cframe, walk)
		if outer == 0 {
			return nil, err
		}
		return r.runsByCFrames(r.heap.Reader(), state, outer, nil)
	})
}

// innermostFrame reads the head of a list of frames, but passes over a frame that is only half on it.
// ahead, which may be nil, has the stores that the thread is just about to make.
func (r *runtime) innermostFrame(in heap.Reader, head addr, ahead *machine.SimState) addr {
	frame := in.Word(head)
	if ahead == nil || frame == 0 {
		return frame
	}
	pending := func(at addr) addr {
		if !ahead.Wrote(at) {
			return 0
		}
		word, _ := ahead.Word(at)
		return word
	}
	link := r.layout.Frame.Previous.At(in.Reader, frame)
	if caller := pending(link); caller != 0 {
		return caller
	}
	// A generator that yields may clear its link first.
	if caller := pending(head); caller != 0 && in.Word(link) == 0 && !r.isEntryFrame(in, frame) {
		return caller
	}
	return frame
}

// isSwitching reports whether a loop of 3.10 is about to mark a generator as resumed or suspended.
// That takes two stores, between which the frame looks like one that passes a throw.
func (r *runtime) isSwitching(in heap.Reader, frame addr, ahead *machine.SimState) bool {
	l := &r.layout.Frame
	return ahead != nil && (ahead.Wrote(l.StackDepth.At(in.Reader, frame)) || ahead.Wrote(l.State.At(in.Reader, frame)))
}

// isStarting reports whether a loop of 3.11 or 3.12 may have published its cframe and not filled
// it in. That holds from its start to the end of the straight code that stores to the thread state.
func (r *runtime) isStarting(pc addr) bool {
	const maxInstructions, maxBytes = 100, 512
	offset, known := r.layout.Thread.CFrame.Lookup()
	if !known || !r.layout.CFrame.Frame.Known() {
		return false
	}
	loop, _ := r.module.Lookup(loopName)
	if pc-loop.Addr >= maxBytes {
		return false
	}
	publishes := func(c isa.Change) bool {
		return c.Op == isa.Store && c.A.Offset == int64(offset) && c.A.Reg != r.space.Arch.SP
	}
	code, at, published := machine.For(r.space.Arch, r.mem), loop.Addr, false
	for range maxInstructions {
		in := code.Decode(at, nil)
		if in.Control != isa.Continue && (published || !in.FallsThrough()) {
			return published && pc < at
		}
		at, published = in.Next, published || slices.ContainsFunc(in.Changes, publishes)
	}
	return false
}

// outerCFrame finds the next loop of a state, or returns zero. All loops keep their cframes
// at one depth below the CFA. The pending store would not tell, as compilers make it from a vector register.
func (r *runtime) outerCFrame(state addr, starting *unwind.Frame, depth addr, walk *unwind.Walk) (addr, error) {
	if r.hasGreenlets() {
		return 0, errStarting // the next loop on the stack may be another greenlet's
	}
	loop, _ := r.module.Lookup(loopName)
	foreign := map[addr]bool{}
	for count := 0; count < limits.Frames && walk.Next(); count++ {
		frame := walk.Frame()
		if !r.mayBeLoop(frame, loop, starting.CFA-starting.SP) {
			continue
		}
		in := r.heap.Reader()
		root := r.layout.Thread.RootCFrame.At(in.Reader, state)
		for cframe := range r.cframes(in, frame.CFA-depth) {
			if cframe == root {
				return frame.CFA - depth, nil
			} else if foreign[cframe] {
				break
			}
			foreign[cframe] = true
		}
		if in.Err() != nil && loop.Contains(frame.PC) {
			return 0, in.Err()
		}
	}
	if walk.Err() != nil {
		return 0, errStarting
	}
	return 0, nil
}

// mayBeLoop knows the loop's nameless cold part by the size of its frame.
func (r *runtime) mayBeLoop(frame *unwind.Frame, loop object.Symbol, size addr) bool {
	return loop.Contains(frame.LookupPC()) || r.module.HasCode(frame.LookupPC()) && frame.CFA-frame.SP == size
}
