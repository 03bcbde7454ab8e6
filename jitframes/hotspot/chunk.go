package hotspot

import "github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"

// When a virtual thread parks, its frames are copied to StackChunk objects in
// the heap. They keep their layout, but pointers into the stack become offsets
// in words: a saved fp counts from its own slot, the slots of an interpreted
// frame from its fp.

// firstMethod is the outermost call of every continuation.
const firstMethod = continuationMethods + "enter"

// hasBitmap is a flag of a StackChunk that a collector has met. That compresses its references in place, if the heap's are.
const hasBitmap = 1 << 4

func hasNarrowReferences(h heap.Reader, chunk heap.Object) bool {
	return h.ReferenceSize() < wordSize && h.Number(chunk, "flags", 1)&hasBitmap != 0
}

// frozenFrames yields the frames that a Continuation has in the heap, innermost
// first. Each holds only until the next.
func (r *runtime) frozenFrames(continuation heap.Object, yield func(*frame) bool) error {
	h, last := r.objects(), new(frame)
	if h.walkChunks(continuation, last, yield) && last.blob != nil {
		last.namesOnly = true
		if calls := last.Calls(nil); calls[len(calls)-1].Function != firstMethod {
			h.Failf("the stack chunks end before the thread's first frame")
		}
	}
	return h.Err()
}

// walkChunks reads each frame into f and yields it. It reports whether it came to the end.
func (h objects) walkChunks(continuation heap.Object, f *frame, yield func(*frame) bool) bool {
	var passed map[addr]bool
	for chunk := h.Follow(continuation, "tail"); chunk.At != 0; {
		if frames := h.chunkFrames(chunk); h.Err() != nil || !h.walkChunk(chunk, frames, f, yield) {
			return false
		}
		parent := h.Follow(chunk, "parent")
		if parent.At == 0 {
			break
		}
		if passed == nil {
			passed = map[addr]bool{}
		}
		if passed[chunk.At] = true; passed[parent.At] {
			h.Failf("the stack chunk at %v is its own parent", parent.At)
		}
		chunk = parent
	}
	return h.Err() == nil
}

// chunkFrames returns the part of a StackChunk that is in use. The stack follows the object's fields.
func (h objects) chunkFrames(chunk heap.Object) span {
	words := func(name string) addr { return addr(h.Number(chunk, name, heap.IntSize)) * wordSize }
	stack, size, sp := chunk.At+chunk.Class.Size, words("size"), words("sp")
	var bottom addr
	if h.HasField(chunk, "argsize") {
		bottom = size - words("argsize")
	} else {
		bottom = words("bottom")
	}
	if bottom > size || sp > size {
		h.Failf("the stack chunk at %v is damaged", chunk.At)
	}
	return span{Start: stack + sp, End: stack + bottom}
}

// A frozenSite is what a return address in a chunk tells of its frame.
type frozenSite struct {
	frame *frame
	err   error
}

func (r *runtime) frozenAt(pc addr) frozenSite {
	return r.frozen.Get(r.mem, pc, func() (s frozenSite) {
		s.frame, s.err = r.frameAt(pc-1, pc)
		return s
	})
}

func (h objects) walkChunk(chunk heap.Object, frames span, f *frame, yield func(*frame) bool) bool {
	relative := func(origin addr, slot int64) addr { return origin + h.Word(origin.Add(slot))*wordSize }
	// Below top lie a frame's pc and fp. It is the frame's sp, unless an interpreted callee extended the frame.
	for top, sp := frames.Start, frames.Start; top+recordSize < frames.End; {
		site := h.r.frozenAt(h.Word(top - wordSize))
		if h.Fail(site.err); h.Err() != nil {
			return false
		}
		*f = *site.frame
		next := sp + f.blob.frameSize
		f.sp, sp = sp, next
		f.chunk, f.savedFP, f.knowsFP = chunk, h.Word(top-recordSize), true
		if f.kind == interpretedFrame {
			f.fp = relative(top-recordSize, 0)
			h.Fail(h.r.readInterpreted(f))
			next, sp = f.fp+recordSize, relative(f.fp, h.r.conv.senderSPSlot)
			if relative(f.fp, h.r.conv.localsSlot)+wordSize >= frames.End {
				next = frames.End
			}
		}
		if next <= top || f.fp >= frames.End || f.fp == 0 && f.blob.frameSize == 0 {
			h.Failf("the frame at %v in a stack chunk is damaged", top)
		}
		if h.Err() != nil {
			return false
		}
		if h.r.restorePC(f); !yield(f) {
			return false
		}
		top = next
	}
	return true
}
