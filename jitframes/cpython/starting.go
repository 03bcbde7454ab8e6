package cpython

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
)

// On 3.11 and 3.12, compilers have a new loop put its cframe on the list before they fill it in.
// Until then the cframe holds what earlier calls left, which may even pass for a list. So for those
// few instructions the next cframe is found by the native stack: all loops keep it at the same place.

const loopName = "_PyEval_EvalFrameDefault"

var errStarting = errors.New("a call is just starting, and has not linked those before it")

// IsLinking implements unwind.Linker. It holds from the loop's start to the end of the straight
// code in which that stores its cframe in the thread state.
func (r *runtime) IsLinking(pc addr) bool {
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

// RunsOutside implements unwind.Linker.
func (r *runtime) RunsOutside(thread unwind.Thread, stack unwind.StackRest, walk *unwind.Walk) []unwind.Run {
	walk.Next()
	starting := *walk.Frame()
	return r.runsOfThread(thread, stack, func(state addr) ([]run, error) {
		cframe := r.innermostAnchor(state)
		if cframe < starting.SP || cframe >= starting.CFA {
			return r.runsOf(state)
		}
		outer, err := r.outerCFrame(state, &starting, starting.CFA-cframe, walk)
		if outer == 0 {
			return nil, err
		}
		return r.runsByCFrames(state, outer)
	})
}

// outerCFrame finds the next loop of a state, whose cframe lies depth below its CFA. It returns zero if there is none.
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
		if in.Err() != nil && uint64(frame.PC-loop.Addr) < loop.Size {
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
	return uint64(frame.LookupPC()-loop.Addr) < loop.Size || r.module.HasCode(frame.LookupPC()) && frame.CFA-frame.SP == size
}
