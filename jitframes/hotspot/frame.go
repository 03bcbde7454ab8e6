package hotspot

import (
	"strings"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

type frameKind uint8

const (
	// stubFrame is any of the JVM's own code that has no other kind.
	stubFrame frameKind = iota
	interpretedFrame
	compiledFrame
	// wrapperFrame calls a native method from compiled code.
	wrapperFrame
	callStubFrame
	// barrierFrame stands for the frames of a virtual thread that are still in the heap.
	barrierFrame
)

// Every frame ends with a record of two words: its caller's fp, and then the return address.
const recordSize, returnSlot = 2 * wordSize, wordSize

// A frame is HotSpot's unwind.Activation. Its blob is nil in code that is not known.
type frame struct {
	runtime *runtime
	kind    frameKind
	blob    *blob
	// pc is the true one, also in a deoptimised frame. fp is zero if unknown.
	pc, sp, fp addr
	// interrupted means that pc is no return address.
	interrupted bool
	deoptimised bool
	// method and bcp are an interpreted frame's Method* and bytecode pointer; zero if unknown.
	method, bcp addr
	unpacking   unpacking

	// The rest is for variables, which are left out if namesOnly is set.
	namesOnly bool
	// hasLocals means that an interpreted frame is built, and that fp is its own.
	hasLocals bool
	// savedFP is what a compiled frame has in that register, if knowsFP.
	knowsFP bool
	savedFP addr
	// callee is nil unless the frame has called a stub, which may have saved its registers.
	callee *frame
	// chunk is the StackChunk of a frame that is in the heap.
	chunk heap.Object
}

// frameAt starts a frame with what its pc tells. For a return address, lookup is pc-1.
func (r *runtime) frameAt(lookup, pc addr) (*frame, error) {
	b, err := r.blobAt(lookup)
	f := &frame{runtime: r, blob: b, pc: pc, interrupted: lookup == pc}
	switch {
	case err != nil:
	case b.name == interpreterName:
		f.kind = interpretedFrame
	case b.name == compiledName:
		f.kind = compiledFrame
	case b.name == wrapperName:
		f.kind = wrapperFrame
	case strings.HasPrefix(b.name, continuationsPrefix):
		f.kind = barrierFrame
	case b.frameSize == 0 && pc == r.reader().Pointer(0, "StubRoutines::_call_stub_return_address"):
		f.kind = callStubFrame
	}
	return f, err
}

// readInterpreted fills in what a complete interpreted frame is running.
func (r *runtime) readInterpreted(f *frame) error {
	in := r.mem.Reader()
	f.method, f.bcp = in.Word(f.fp.Add(r.conv.methodSlot)), in.Word(f.fp.Add(r.conv.bcpSlot))
	f.hasLocals = true
	return in.Err()
}
