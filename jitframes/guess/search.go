package guess

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxFrameSize bounds the search above what the prologue is known to have reserved.
const maxFrameSize = 64 << 10

// search takes the nearest return address that holds, unless there is reason to doubt it.
func (s *solver) search(frame *unwind.Frame) (trial, error) {
	prologue := s.prologue(frame)
	start := frame.SP.Add(prologue.Reserved)
	// doubt is about a return address that was passed over, but may be the true one.
	var doubt error
	for slot := start; slot-start < maxFrameSize; slot += target.WordSize {
		if s.wasted > maxWaste {
			return trial{}, errors.New("the stack holds too many false return addresses")
		}
		found, ok := s.callerAt(slot, "a search of the stack")
		if !ok {
			break
		}
		fit := s.fit(frame, found)
		if fit == impossible {
			continue
		}
		// A frame that has a frame pointer ends there, not at the first likely word.
		if fit == doubtful || fit != exact && slot < frame.SP.Add(prologue.FPDepth) {
			doubt = cmp.Or(doubt, fmt.Errorf("the return address at %v may be stale", slot))
			continue
		}
		if doubt != nil && fit != exact {
			break
		}
		passed, err := s.try(frame, found)
		if err != nil {
			doubt = cmp.Or(doubt, err)
			continue
		}
		endsPrologue := prologue.Reserved != 0 && slot-frame.SP.Add(prologue.Depth) <= maxPushed
		if fit == exact || endsPrologue {
			return passed, nil
		}
		return passed, s.checkRivals(frame, &passed)
	}
	return trial{}, cmp.Or(doubt, errors.New("no return address on the stack can be its own"))
}

// checkRivals refuses a caller whose own caller could as well have called the
// frame: the nearer one may then be what an earlier call left behind.
func (s *solver) checkRivals(frame *unwind.Frame, passed *trial) error {
	above := passed.above
	if passed.first.Runtime != nil && above.pc == 0 {
		above, _ = s.byLayout(&passed.first)
	}
	if s.fit(frame, above) >= possible {
		return fmt.Errorf("either %v or %v could be its return address", passed.pc, above.pc)
	}
	return nil
}
