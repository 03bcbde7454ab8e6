package guess

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxPushed is how many bytes of registers a prologue pushes.
const maxPushed = 8 * target.WordSize

// errReachedGuess ends a trial at the next frame that needs a guess.
var errReachedGuess = errors.New("reached generated code")

// A trial is a walk from a caller that held.
type trial struct {
	caller
	// first is the caller's frame, and above is the return address in that, if it is described.
	first unwind.Frame
	above caller
	// next is the next frame to guess, or nil if the walk reached the outermost.
	next *unwind.Frame
}

// try walks from a caller, with a frame pointer only if that is needed.
func (s *solver) try(frame *unwind.Frame, from caller) (trial, error) {
	if from.sp == from.slot+target.WordSize {
		from.sp = from.sp.Add(s.popped.Get(s.mem, from.pc, func() int64 { return s.pushing.Popped(from.pc) }))
	}
	bare, err := s.walk(frame, from, 0)
	if from.fp != 0 {
		if full, fullErr := s.walk(frame, from, from.fp); fullErr == nil {
			full.needsFP = err != nil
			return full, nil
		}
	}
	if err == nil {
		s.recoverFP(frame, &bare)
		return bare, nil
	}
	for _, from.fp = range s.framePointers(frame, from) {
		if full, err := s.walk(frame, from, from.fp); err == nil && s.fit(&full.first, full.above) != impossible {
			full.needsFP = true
			return full, nil
		}
	}
	return trial{}, fmt.Errorf("the walk from the return address %v fails: %w", from.pc, err)
}

// recoverFP finds the frame pointer of a generated caller whose code sets one.
func (s *solver) recoverFP(frame *unwind.Frame, passed *trial) {
	next := passed.next
	if next == nil || next.SP != passed.sp {
		return
	}
	depth := s.prologue(next).FPDepth
	for _, fp := range s.framePointers(frame, passed.caller) {
		if above, ok := s.callerAbove(fp); ok && fp <= next.SP.Add(depth) && s.canReturnTo(next, above) {
			next.Regs.Set(s.arch.FP, fp)
			return
		}
	}
}

// framePointers lists what may be the caller's: the register, or a pushed word.
// The lowest comes first, as any other that holds is an outer frame's.
func (s *solver) framePointers(frame *unwind.Frame, of caller) []target.Addr {
	fp, _ := frame.Regs.Get(s.arch.FP)
	values := []target.Addr{fp}
	for slot := max(frame.SP, of.slot-maxPushed); slot < of.slot; slot += target.WordSize {
		if value, err := s.mem.Word(slot); err == nil {
			values = append(values, value)
		}
	}
	values = slices.DeleteFunc(values, func(value target.Addr) bool { return value-of.sp >= maxFrameSize })
	slices.Sort(values)
	return slices.Compact(values)
}

// walk goes from a caller through all the frames that need no guess.
func (s *solver) walk(frame *unwind.Frame, from caller, fp target.Addr) (trial, error) {
	regs := frame.Regs
	regs.Forget(regs.Known() &^ target.SetOf(s.arch.TLS))
	regs.Set(s.arch.PC, from.pc)
	regs.Set(s.arch.SP, from.sp)
	if fp != 0 {
		regs.Set(s.arch.FP, fp)
	}
	s.inTrial = true
	defer func() { s.inTrial = false }()

	result, walk, steps := trial{caller: from}, s.walker.Start(regs, false), 0
	for ; walk.Next(); steps++ {
		if steps > 0 {
			continue
		}
		result.first = *walk.Frame()
		if above := walk.Caller(); above != nil {
			result.above = caller{pc: above.PC, sp: above.SP}
		}
	}
	if errors.Is(walk.Err(), errReachedGuess) {
		result.next = walk.Frame()
	} else if walk.Err() != nil {
		s.wasted += steps
		return trial{}, walk.Err()
	}
	return result, nil
}
