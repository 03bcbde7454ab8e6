package ghc

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// maxFrameWords bounds the size that a frame may claim.
const maxFrameWords = 1 << 24

// A returnPoint is what an info table says of the frames that return to it.
type returnPoint struct {
	kind frameType
	// size is in bytes. It is zero if each frame gives its own.
	size target.Addr
	err  error
}

// An stgFrame is one frame of a Haskell stack.
type stgFrame struct {
	kind frameType
	// The frame lies from at up to end, and starts with ret.
	at, end, ret target.Addr
}

func (f stgFrame) endsChunk() bool { return f.kind == stopFrame || f.kind == underflowFrame }

func (r *runtime) returnPoint(ret target.Addr) returnPoint {
	return r.returnPoints.Get(r.space.Mem, ret, func() returnPoint { return r.readInfoTable(ret) })
}

func noReturnPoint(ret target.Addr) returnPoint {
	return returnPoint{err: fmt.Errorf("%v is no Haskell return point (corrupt stack?)", ret)}
}

func (r *runtime) readInfoTable(ret target.Addr) returnPoint {
	if !r.space.IsCode(ret) {
		return noReturnPoint(ret)
	}
	read := r.space.Mem.Reader()
	code := read.U32(ret - infoTypeBelow)
	point := returnPoint{kind: frameType(code)}
	switch point.kind {
	case retSmall, updateFrame, catchFrame, underflowFrame, stopFrame, atomicallyFrame, catchRetryFrame, catchSTMFrame, annotationFrame:
		point.size = word + word*(read.Word(ret-infoLayoutBelow)&smallSizeMask)
	case retBig:
		point.size = word + wordsAt(read, ret.Add(int64(read.I32(ret-infoLayoutBelow))))
	case retFun, retBCO:
	default:
		read.Failf("an unknown type of frame")
	}
	switch {
	case errors.As(read.Err(), new(*target.ReadError)):
		return returnPoint{err: read.Err()}
	case read.Err() != nil, code != uint32(point.kind):
		return noReturnPoint(ret)
	}
	return point
}

// wordsAt reads a frame's count of words, and gives it in bytes.
func wordsAt(read *target.Reader, at target.Addr) target.Addr {
	words := read.Word(at)
	if words > maxFrameWords {
		read.Failf("a Haskell frame claims %d words (corrupt stack?)", uint64(words))
	}
	return words * word
}

// frameAt reads the frame at sp.
func (r *runtime) frameAt(sp target.Addr) (stgFrame, error) {
	ret, err := r.space.Mem.Word(sp)
	if err != nil {
		return stgFrame{}, err
	}
	return r.frameOf(ret, sp)
}

// frameOf reads a frame at sp whose first word is or was ret.
func (r *runtime) frameOf(ret, sp target.Addr) (stgFrame, error) {
	point := r.returnPoint(ret)
	frame := stgFrame{kind: point.kind, at: sp, end: sp + point.size, ret: ret}
	if point.size != 0 || point.err != nil {
		return frame, point.err
	}
	read := r.space.Mem.Reader()
	if point.kind == retFun {
		frame.end += retFunPayload + wordsAt(read, sp+retFunSize)
	} else {
		frame.end += retBCOPayload + wordsAt(read, read.Word(sp+retBCOObject)+bcoBitmapSize)
	}
	return frame, read.Err()
}
