package heap

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// ZGC brings a frame up to date only when it is next used or marked, and with generations nothing in its
// references says whether that has happened. But each thread has a StackWatermark, which the JVM
// does not describe. Its state has the colour that the frames were last given, above a bit that says that
// all have it. Otherwise those below the watermark have. Its lock is held while that changes.
const (
	stateOffset, watermarkOffset, threadOffset, lockOwnerOffset = 8, 16, 32, 48
	maxThreadSize                                               = 1 << 13
)

// FramesLag reports whether InFrame can tell more than Root.
func (h Reader) FramesLag() bool { return h.colours != nil && h.colours.generational }

// InFrame is Root for a word of the frame at sp, on the stack of a JavaThread.
func (h Reader) InFrame(reference, thread, sp addr) addr {
	if colour := h.colourOfFrame(thread, sp); colour != 0 && reference != 0 && reference>>1 <= h.colours.offsetMask {
		return h.uncolour(reference<<bits.Len64(uint64(colour)) | colour)
	}
	return h.Root(reference)
}

// colourOfFrame returns zero if that is not certain.
func (h Reader) colourOfFrame(thread, sp addr) addr {
	mark := h.watermarkOf(thread)
	if mark == 0 {
		return 0
	}
	field := func(name string, offset int) addr {
		return h.Need("StackWatermark::"+name, vm.OwnTable.Gives(offset)).At(h.Reader.Reader, mark)
	}
	state := h.U32(field("_state", stateOffset))
	colour, isDone := state>>1&(remapMask<<remapShift), state&1 != 0
	if bits.OnesCount32(colour) != 1 || h.Word(field("_lock", lockOwnerOffset)) != 0 || !isDone && sp >= h.Word(field("_watermark", watermarkOffset)) {
		return 0
	}
	return addr(colour)
}

// watermarkOf looks in the thread for a pointer to what points back to it, and starts with a pointer and a colour.
func (h Reader) watermarkOf(thread addr) addr {
	isWatermark := func(at addr) (is bool) {
		h.heap.mem.Probe(func() {
			in := h.heap.mem.Reader()
			is = at.Plausible() && in.Word(at+threadOffset) == thread && in.Word(at).Plausible() &&
				in.U32(at+stateOffset)>>(1+colourBits) == 0 && bits.OnesCount32(in.U32(at+stateOffset)>>(1+remapShift)) == 1
		})
		return is
	}
	if h.heap.watermarkField == 0 {
		var found []addr
		for offset, end := addr(wordSize), min(h.SizeOf("JavaThread"), maxThreadSize); offset < end; offset += wordSize {
			if isWatermark(h.Word(thread + offset)) {
				found = append(found, offset)
			}
		}
		if len(found) != 1 || h.Err() != nil {
			return 0
		}
		h.heap.watermarkField = found[0]
		h.Need("JavaThread::_stack_watermarks", layout.Probe.Gives(int(found[0])))
	}
	if mark := h.Word(thread + h.heap.watermarkField); isWatermark(mark) {
		return mark
	}
	return 0
}
