package hotspot

import "github.com/jitbt/jitbt/internal/target"

type frameKind uint8

const (
	// stubFrame is any of the JVM's own code but the call stub.
	stubFrame frameKind = iota
	interpretedFrame
	compiledFrame
	// wrapperFrame calls a native method from compiled code.
	wrapperFrame
	callStubFrame
)

// Offsets from rbp. The tables do not give them.
const (
	returnSlot   = 1 * wordSize
	senderSPSlot = -1 * wordSize
	methodSlot   = -3 * wordSize
	bcpSlot      = -8 * wordSize
	// linkSize covers the caller's rbp and the return address, with which every frame ends.
	linkSize = 2 * wordSize
)

// callStubSaves lists where the call stub keeps its caller's registers.
var callStubSaves = map[target.Reg]int64{
	target.RBX: -7 * wordSize, target.R12: -8 * wordSize, target.R13: -9 * wordSize,
	target.R14: -10 * wordSize, target.R15: -11 * wordSize,
}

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
}

// frameAt starts a frame with what its pc tells. For a return address, lookup is pc-1.
func (r *runtime) frameAt(lookup, pc, sp, fp addr) (*frame, error) {
	b, err := r.blobAt(lookup)
	if err != nil {
		return nil, err
	}
	f := &frame{runtime: r, blob: b, pc: pc, sp: sp, fp: fp, interrupted: lookup == pc}
	switch {
	case b.name == interpreterName:
		f.kind = interpretedFrame
	case pc == r.codeCache().callStubReturn:
		f.kind = callStubFrame
	case b.name == compiledName:
		f.kind = compiledFrame
	case b.name == wrapperName:
		f.kind = wrapperFrame
	}
	return f, nil
}

// readInterpreted fills in what a whole interpreted frame is running.
func (r *runtime) readInterpreted(f *frame) error {
	in := r.reader()
	f.method, f.bcp = in.Word(f.fp.Add(methodSlot)), in.Word(f.fp.Add(bcpSlot))
	return in.Err()
}
