package cpython

import (
	"cmp"
	"errors"
	"iter"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// A run is what one native call of the evaluation loop runs.
type run struct {
	state, anchor addr
	frames        []addr // innermost first
	// err says why frames are missing.
	err error
}

var errUnlinked = errors.New("the list of frames is broken, or is being changed")

// runsOf lists the runs of a thread state, innermost first, and says why any are missing after them.
// ahead is as for innermostFrame.
func (r *runtime) runsOf(state addr, ahead *machine.SimState) ([]run, error) {
	switch l := r.layout; {
	case l.CFrame.Frame.Known():
		in := r.heap.Reader()
		return r.runsByCFrames(in, state, in.Field(state, l.Thread.CFrame), ahead)
	case l.Thread.CFrame.Known():
		return r.runsByPairs(state, ahead)
	}
	return r.runsByEntries(state, ahead)
}

// innermostAnchor returns zero for a state that has none.
func (r *runtime) innermostAnchor(state addr) addr {
	l, in := r.layout, r.heap.Reader()
	if l.Thread.CFrame.Known() {
		return in.Field(state, l.Thread.CFrame)
	}
	for frame := range r.frames(in, in.Field(state, l.Thread.Frame)) {
		if r.isEntryFrame(in, frame) {
			return frame
		}
	}
	return 0
}

func (r *runtime) frames(in heap.Reader, innermost addr) iter.Seq[addr] {
	return in.List(innermost, r.layout.Frame.Previous.At(in.Reader, 0), limits.Frames)
}

func (r *runtime) cframes(in heap.Reader, innermost addr) iter.Seq[addr] {
	return in.List(innermost, r.layout.CFrame.Previous.At(in.Reader, 0), limits.Frames)
}

func (r *runtime) isEntryFrame(in heap.Reader, frame addr) bool {
	entry, known := r.layout.Owner.Entry.Lookup()
	return known && in.Byte(frame, r.layout.Frame.Owner) >= entry
}

// runsByEntries is for 3.13 and later, where an entry frame ends each run.
func (r *runtime) runsByEntries(state addr, ahead *machine.SimState) (runs []run, err error) {
	in := r.heap.Reader()
	var frames []addr
	for frame := range r.frames(in, r.innermostFrame(in, r.layout.Thread.Frame.At(in.Reader, state), ahead)) {
		if !r.isEntryFrame(in, frame) {
			frames = append(frames, frame)
		} else if frames != nil {
			runs, frames = append(runs, run{state: state, anchor: frame, frames: frames}), nil
		}
	}
	if frames != nil {
		in.Fail(errUnlinked)
	}
	return runs, in.Err()
}

// runsByCFrames is for 3.11 and 3.12. A run's frames end where those of the next cframe begin.
// The root has none, and nor has the cframe with which a greenlet starts.
func (r *runtime) runsByCFrames(in heap.Reader, state, innermost addr, ahead *machine.SimState) (runs []run, err error) {
	l := r.layout
	room, root := limits.Frames, l.Thread.RootCFrame.At(in.Reader, state)
	for cframe := range r.cframes(in, innermost) {
		first := r.innermostFrame(in, l.CFrame.Frame.At(in.Reader, cframe), ahead)
		ahead = nil // only the innermost loop runs
		if cframe == root || first == 0 && runs != nil || room <= 0 {
			break
		}
		found := run{state: state, anchor: cframe}
		end := in.Field(in.Field(cframe, l.CFrame.Previous), l.CFrame.Frame)
		if in.Err() == nil && first != 0 {
			var read int
			found.frames, read, found.err = r.framesOfCFrame(cframe, first, end)
			runs, room = append(runs, found), room-read
		}
	}
	return runs, in.Err()
}

// maxLoopFrame is above the size of the evaluation loop's native frame in any optimised build.
const maxLoopFrame = 64 << 10

// framesOfCFrame lists the frames from first up to end, if the last of them is the one that
// this loop began with. Otherwise the cframe is new, and still holds what an earlier call left.
func (r *runtime) framesOfCFrame(cframe, first, end addr) (frames []addr, read int, err error) {
	l, in := r.layout, r.heap.Reader()
	for frame := range r.frames(in, first) {
		read++
		isEntry := r.isEntryFrame(in, frame)
		if !isEntry {
			frames = append(frames, frame)
		}
		if in.Field(frame, l.Frame.Previous) == end && in.Err() == nil {
			if isEntry && max(frame, cframe)-min(frame, cframe) < maxLoopFrame || l.Frame.IsEntry.Known() && in.Byte(frame, l.Frame.IsEntry) != 0 {
				return frames, read, nil
			}
			break
		} else if isEntry {
			break
		}
	}
	in.Fail(errUnlinked)
	return nil, read, in.Err()
}

// runsByPairs is for 3.10, where each loop runs one frame.
func (r *runtime) runsByPairs(state addr, ahead *machine.SimState) (runs []run, err error) {
	l, in, stack := r.layout, r.heap.Reader(), r.heap.Reader()
	// Each entry is a loop's frame, after any generators through which it throws.
	var frames [][]addr
	var passed []addr
	for frame := range r.frames(in, in.Field(state, l.Thread.Frame)) {
		if passed = append(passed, frame); !in.PassesThrow(frame) || r.isSwitching(in, frame, ahead) {
			frames, passed = append(frames, passed), nil
		}
	}
	var cframes []addr
	root, reachesRoot := l.Thread.RootCFrame.At(stack.Reader, state), false
	for cframe := range r.cframes(stack, stack.Field(state, l.Thread.CFrame)) {
		if reachesRoot = cframe == root; reachesRoot || len(cframes) > len(frames) {
			break
		}
		cframes = append(cframes, cframe)
	}
	// A loop that starts or ends is on one list a few instructions before the other, so the lists
	// agree from their outer ends. But a greenlet has a cframe of its own there.
	if in.Err() == nil && reachesRoot && !r.hasGreenlets() {
		extra := len(cframes) - len(frames)
		if extra == 1 || extra == -1 {
			cframes, frames = cframes[max(extra, 0):], frames[max(-extra, 0):]
		}
	}
	for i, frame := range frames {
		if i == len(cframes) {
			return runs, cmp.Or(stack.Err(), errUnlinked)
		}
		runs = append(runs, run{state: state, anchor: cframes[i], frames: frame})
	}
	if passed != nil {
		in.Fail(errUnlinked)
	}
	return runs, in.Err()
}

func (r *runtime) hasGreenlets() bool {
	return r.greenlets.Get(r.mem, func() bool {
		_, module := r.space.Lookup("PyInit__greenlet")
		return module != nil
	})
}
