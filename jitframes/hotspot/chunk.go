package hotspot

// When a virtual thread parks, its frames are copied to StackChunk objects in
// the heap. They keep their layout, but pointers into the stack become offsets
// in words: a saved fp counts from its own slot, the slots of an interpreted
// frame from its fp.

// firstMethod is the outermost call of every continuation.
const firstMethod = "jdk.internal.vm.Continuation.enter"

// frozenFrames yields the frames that a Continuation has in the heap, innermost
// first. Each holds only until the next.
func (r *runtime) frozenFrames(continuation oop, yield func(*frame) bool) error {
	h, last := r.heap(), new(frame)
	if h.walkChunks(continuation, last, yield) && last.blob != nil {
		if calls := last.Calls(nil); calls[len(calls)-1].Function != firstMethod {
			h.Failf("the stack chunks end before the thread's first frame")
		}
	}
	return h.Err()
}

// walkChunks reads each frame into f and yields it. It reports whether it came to the end.
func (h heap) walkChunks(continuation oop, f *frame, yield func(*frame) bool) bool {
	var passed map[addr]bool
	for chunk := h.follow(continuation, "tail"); chunk.at != 0; {
		if frames := h.chunkFrames(chunk); h.Err() != nil || !h.walkChunk(frames, f, yield) {
			return false
		}
		parent := h.follow(chunk, "parent")
		if parent.at == 0 {
			break
		}
		if passed == nil {
			passed = map[addr]bool{}
		}
		if passed[chunk.at] = true; passed[parent.at] {
			h.Failf("the stack chunk at %v is its own parent", parent.at)
		}
		chunk = parent
	}
	return h.Err() == nil
}

// chunkFrames returns the part of a StackChunk that is in use. The stack follows the object's fields.
func (h heap) chunkFrames(chunk oop) span {
	words := func(name string) addr { return addr(h.number(chunk, name, narrowSize)) * wordSize }
	stack, size, sp := chunk.at+chunk.class.size, words("size"), words("sp")
	var bottom addr
	if h.hasField(chunk, "argsize") {
		bottom = size - words("argsize")
	} else {
		bottom = words("bottom")
	}
	if bottom > size || sp > size {
		h.Failf("the stack chunk at %v is damaged", chunk.at)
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

func (h heap) walkChunk(frames span, f *frame, yield func(*frame) bool) bool {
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
