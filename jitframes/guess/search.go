package guess

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// maxFrameSize bounds the search above what the prologue is known to have reserved.
	maxFrameSize = 64 << 10
	// lookAhead is how far the search goes on past a likely return address, for an exact one.
	lookAhead = 512
)

// search takes a return address that fits exactly, or else the nearest that could be the frame's.
func (s *solver) search(frame *unwind.Frame) (trial, error) {
	var nearest trial
	verdict := errors.New("no return address on the stack can be its own")
	start := frame.SP.Add(s.prologue(frame).Reserved)
	for slot, end, isNearest := start, start+maxFrameSize, true; slot < end; slot += target.WordSize {
		if s.wasted > maxWaste {
			return trial{}, errors.New("the stack holds too many false return addresses")
		}
		found, ok := s.callerAt(slot, "a search of the stack")
		if !ok {
			break
		}
		switch fit := s.fit(frame, found); {
		case fit == exact:
			return s.try(frame, found)
		case fit != impossible && isNearest:
			// It may be the true one, so to take a later one for no better reason could skip frames.
			nearest, verdict = s.weigh(frame, found, fit)
			isNearest = false
			if verdict == nil {
				end = slot + lookAhead
			}
		}
	}
	return nearest, verdict
}

// weigh accepts the nearest return address unless there is reason to think it stale.
func (s *solver) weigh(frame *unwind.Frame, found caller, fit fit) (trial, error) {
	// A frame pointer's return address is live. With none below it, it is this frame's.
	if fp, known := frame.Regs.Get(s.arch.FP); known && found.slot == fp+target.WordSize {
		found, _ = s.callerAbove(fp)
		return s.try(frame, found)
	}
	stale := fmt.Errorf("the return address at %v may be stale", found.slot)
	size := int64(found.slot - frame.SP)
	if fit == doubtful || size < s.leastSize(frame) {
		return trial{}, stale
	}
	passed, err := s.try(frame, found)
	prologue := s.prologue(frame)
	depth := max(prologue.Depth, prologue.FPDepth)
	switch {
	case err != nil || depth != 0 && size >= depth && size-depth <= maxPushed:
		return passed, err
	case passed.above.pc == 0 && passed.next != nil:
		return trial{}, stale // one guess cannot vouch for another
	case s.fit(frame, passed.above) >= possible:
		// The nearer may be what an earlier call from the farther one left behind.
		return trial{}, fmt.Errorf("either %v or %v could be its return address", found.pc, passed.above.pc)
	}
	return passed, nil
}
