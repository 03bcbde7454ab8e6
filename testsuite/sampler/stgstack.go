package sampler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// From GHC's headers, for programs that are not profiled.
const (
	currentTSO = 872 // in the register table
	tsoChunk   = 24
	chunkSP    = 16
	// An info table lies just before its code.
	infoType, infoLayout = 8, 16
	smallBitmapSize      = 63

	firstFunction, lastThunk                      = 8, 22
	retSmall, retBig, retFun, underflow, stopType = 30, 31, 32, 35, 36
	atomically, catchSTM                          = 55, 57
)

// An stgFrame is a return address on a Haskell thread's stack.
type stgFrame struct {
	pc, slot target.Addr
	// own marks a frame of the running procedure: one that it has pushed for a
	// call that it has yet to make, or that it was returned to through.
	own bool
	// popped marks a frame that rbp has passed. It counts again only if rbp comes
	// back to it, as in a selector thunk, which keeps its update frame that way.
	popped bool
}

// An stgStack is a Haskell thread's stack.
type stgStack struct {
	// frames are those of the newest chunk, and older has the pcs of the rest. Both start innermost.
	frames []stgFrame
	older  []target.Addr
	sp     target.Addr
}

// closureType is meaningless unless code has an info table.
func (t *tracee) closureType(code target.Addr) uint32 {
	if code%target.WordSize != 0 {
		return 0
	}
	return uint32(t.word(code - infoType))
}

func (t *tracee) isReturnPoint(code target.Addr) bool {
	kind := t.closureType(code)
	return retSmall <= kind && kind <= stopType || atomically <= kind && kind <= catchSTM
}

// frameEnd needs a frame whose fields have been filled in.
func (t *tracee) frameEnd(f stgFrame) target.Addr {
	words := t.word(f.pc - infoLayout)
	switch t.closureType(f.pc) {
	case retBig:
		words = t.word(f.pc + target.Addr(int32(words)))
	case retFun:
		words = 2 + t.word(f.slot+target.WordSize)
	default:
		words &= smallBitmapSize
	}
	return f.slot + (1+words)*target.WordSize
}

// savedStack reads a thread that has stored its Sp, so that there is nothing to guess.
func (t *tracee) savedStack(tso target.Addr) (stgStack, error) {
	stack := stgStack{sp: t.word(t.word(tso+tsoChunk) + chunkSP)}
	for slot, newest := stack.sp, true; ; {
		f := stgFrame{pc: t.word(slot), slot: slot}
		if !t.isReturnPoint(f.pc) {
			return stack, fmt.Errorf("the saved stack of thread %v has no frame at %v", tso, slot)
		}
		if newest {
			stack.frames = append(stack.frames, f)
		} else {
			stack.older = append(stack.older, f.pc)
		}
		switch t.closureType(f.pc) {
		case stopType:
			return stack, nil
		case underflow:
			slot, newest = t.word(t.word(slot+target.WordSize)+chunkSP), false
		default:
			slot = t.frameEnd(f)
		}
	}
}

func (s *stgStack) find(slot target.Addr) (int, bool) {
	return slices.BinarySearchFunc(s.frames, slot, func(f stgFrame, slot target.Addr) int { return cmp.Compare(f.slot, slot) })
}

// readings lists what a backtrace may show: all the frames but the running
// procedure's own, with any choice of those. The first has none of them.
func (s *stgStack) readings() [][]target.Addr {
	readings := [][]target.Addr{nil}
	for _, f := range s.frames {
		if f.slot < s.sp || f.popped && f.slot != s.sp {
			continue
		}
		for i, pcs := range readings {
			if f.own {
				readings = append(readings, append(slices.Clip(pcs), f.pc))
			} else {
				readings[i] = append(pcs, f.pc)
			}
		}
	}
	for i := range readings {
		readings[i] = append(readings[i], s.older...)
	}
	return readings
}
