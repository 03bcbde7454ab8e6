package golang

import (
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/golang/internal/pclntab"
)

// sharedStacks has goroutines with the same return addresses share one walk. A server has thousands of each kind.
type sharedStacks struct {
	*runtime
	walker *unwind.Walker
	byPCs  map[string]*unwind.Frames
	pcs    []byte
}

// maxShared is the depth up to which stacks are compared.
const maxShared = 200

func (s *sharedStacks) of(saved savedPlace) *unwind.Frames {
	isPlain := s.readPCs(saved)
	if frames := s.byPCs[string(s.pcs)]; isPlain && frames != nil {
		return frames
	}
	frames := new(unwind.Frames(func(yield func(*unwind.Frame) bool) error { return s.walkFrom(s.walker, saved, yield) }))
	if isPlain {
		s.byPCs[string(s.pcs)] = frames
	}
	return frames
}

// readPCs fills s.pcs, and reports whether frame sizes alone lead to the root.
func (s *sharedStacks) readPCs(saved savedPlace) bool {
	s.pcs = s.pcs[:0]
	pc, sp, at := saved.pc, saved.sp, s.placeOf(saved.pc)
	if at == nil || at.start != pc {
		at = s.placeOf(pc - 1)
	}
	for n := 0; n < maxShared && sp != 0 && at != nil && at.sized && at.role == ordinary && at.Flags&pclntab.WritesSP == 0; n++ {
		if s.pcs = binary.LittleEndian.AppendUint64(s.pcs, uint64(pc)); at.Flags&pclntab.TopFrame != 0 {
			return true
		}
		pc, _ = s.mem.ProbeWord(sp + at.size) // zero is in no function
		sp, at = sp+at.size+target.WordSize, s.placeOf(pc-1)
	}
	return false
}
