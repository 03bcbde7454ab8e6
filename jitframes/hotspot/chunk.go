package hotspot

import "fmt"

// When a virtual thread parks, its frames are copied to StackChunk objects in
// the heap. They keep their layout, but pointers into the stack become offsets
// in words: a saved rbp counts from its own slot, the slots of an interpreted
// frame from its rbp.
const (
	// localsSlot points to an interpreted frame's first argument, which is its highest word.
	localsSlot = -7 * wordSize
	// firstMethod is the outermost call of every continuation.
	firstMethod = "jdk.internal.vm.Continuation.enter"
)

// frozenFrames yields the frames that a Continuation has in the heap, innermost first.
func (r *runtime) frozenFrames(continuation addr, yield func(*frame) bool) error {
	h := r.heap()
	seen := map[addr]bool{}
	var last *frame
	note := func(f *frame) bool {
		last = f
		return yield(f)
	}
	for chunk := h.follow(continuation, "tail"); chunk != 0; chunk = h.follow(chunk, "parent") {
		if seen[chunk] {
			h.Failf("the stack chunk at %v is its own parent", chunk)
		}
		seen[chunk] = true
		frames := h.chunkFrames(chunk)
		if h.Err() != nil {
			break
		}
		if more, err := r.walkChunk(frames, note); !more {
			return err
		}
	}
	if last != nil {
		if calls := r.calls(last); calls[len(calls)-1].Function != firstMethod {
			h.Failf("the stack chunks end before the thread's first frame")
		}
	}
	return h.Err()
}

// chunkFrames returns the part of a StackChunk that is in use. The stack follows the object's fields.
func (h heap) chunkFrames(chunk addr) span {
	words := func(name string) addr { return addr(h.number(chunk, name, narrowSize)) * wordSize }
	// The low bits of a class's layout are flags, and the rest is its size.
	stack := chunk.Add(h.int(h.classOf(chunk), "Klass::_layout_helper") &^ (wordSize - 1))
	var bottom addr
	if h.hasField(chunk, "argsize") {
		bottom = words("size") - words("argsize")
	} else {
		bottom = words("bottom")
	}
	if bottom > words("size") || words("sp") > words("size") {
		h.Failf("the stack chunk at %v is damaged", chunk)
	}
	return span{stack + words("sp"), stack + bottom}
}

// walkChunk reports whether it came to the end of the frames.
func (r *runtime) walkChunk(frames span, yield func(*frame) bool) (bool, error) {
	in := r.reader()
	relative := func(origin addr, slot int64) addr { return origin + in.Word(origin.Add(slot))*wordSize }
	// Below top lie a frame's pc and rbp. It is the frame's sp, unless an interpreted callee extended the frame.
	for top, sp := frames.start, frames.start; top+linkSize < frames.end; {
		pc := in.Word(top - wordSize)
		if in.Err() != nil {
			return false, in.Err()
		}
		f, err := r.frameAt(pc-1, pc, sp, 0)
		if err != nil {
			return false, err
		}
		next := sp + f.blob.frameSize
		sp = next
		if f.kind == interpretedFrame {
			f.fp = relative(top-linkSize, 0)
			err = r.readInterpreted(f)
			next, sp = f.fp+linkSize, relative(f.fp, senderSPSlot)
			if relative(f.fp, localsSlot)+wordSize >= frames.end {
				next = frames.end
			}
		}
		if err != nil || in.Err() != nil || next <= top || f.fp >= frames.end || f.fp == 0 && f.blob.frameSize == 0 {
			return false, fmt.Errorf("the frame at %v in a stack chunk is damaged", top)
		}
		if r.restorePC(f); !yield(f) {
			return false, nil
		}
		top = next
	}
	return true, nil
}
