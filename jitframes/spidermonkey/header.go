package spidermonkey

import (
	"cmp"

	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// Offsets in a header, and below it.
const (
	descriptorOffset = 8
	tokenOffset      = 16
	argcOffset       = 24

	footerGap = 8  // an exit header's footer
	recordGap = 8  // the frame pointer of a Baseline frame, or of any chained one
	stubFPGap = 16 // a Baseline stub's fp, which points at its caller's
)

// The sizes of headers.
const (
	shortHeader  = 16 // exits and Baseline stubs
	icCallHeader = 24
	scriptHeader = 32 // rectifiers too
)

// The fields of a descriptor, from its lowest bit.
const (
	descriptorTypeBits = 4
	descriptorSizeMask = 7 // the header's size in words, above the type
	localsShift        = 8
	descriptorBits     = 32
)

// A header links a frame to its caller.
type header struct {
	at       addr
	returnTo addr
	caller   layout.FrameType
	size     addr
	locals   addr // the caller's, in bytes
}

// next is where the caller's own header is.
func (h header) next() addr { return h.at + h.size + h.locals }

// headerAt reads a header and checks the form of its descriptor.
func (v *view) headerAt(at addr) (header, error) {
	r := v.Mem.Reader()
	returnTo, descriptor := r.Word(at), r.Word(at+descriptorOffset)
	h, ok := v.decodeHeader(at, descriptor)
	if h.returnTo = returnTo; !ok {
		return header{}, cmp.Or(r.Err(), process.Damaged(at, "%v is not a frame descriptor", descriptor))
	}
	return h, r.Err()
}

// decodeHeader returns the header at an address, but for its return address.
func (v *view) decodeHeader(at, descriptor addr) (header, bool) {
	h := header{
		at:     at,
		caller: v.callerType(descriptor),
		size:   (descriptor >> descriptorTypeBits & descriptorSizeMask) * wordSize,
		locals: descriptor >> localsShift,
	}
	return h, descriptor>>descriptorBits == 0 && h.caller != layout.NoFrame && h.size >= shortHeader && h.size <= scriptHeader && h.locals%4 == 0
}

func (v *view) callerType(descriptor addr) layout.FrameType {
	return v.Layout.Frames.CallerTypes[descriptor&(1<<descriptorTypeBits-1)]
}

// checkReturn checks that a header returns to code of the type that it claims.
func (v *view) checkReturn(h header) error {
	b := v.code.BlockAt(h.returnTo)
	if b == nil {
		if v.IsExecutable(h.returnTo) && h.caller == layout.WasmFrame {
			return nil
		}
		return process.Damaged(h.at, "its return address %v is not in readable JIT code", h.returnTo)
	}
	var fits bool
	switch h.caller {
	case layout.IonFrame:
		fits = b.Class == jitcode.Ion
	case layout.BaselineFrame:
		fits = b.HasBaselineFrame()
	case layout.StubFrame:
		fits = b.Class == jitcode.BaselineIC || b.Class == jitcode.Shared
	case layout.ICCallFrame:
		fits = b.Class == jitcode.IonIC
	case layout.RectifierFrame:
		fits = b.Class == jitcode.Shared
	case layout.EntryFrame:
		fits = b.Class == jitcode.Shared && b.Has(h.returnTo, v.code.EntryReturn)
	}
	if !fits {
		return process.Damaged(h.at, "its descriptor does not fit the code at its return address %v", h.returnTo)
	}
	return nil
}

// ownHeader reads a frame's header, and checks it against the type that its
// callee's descriptor gave it.
func (v *view) ownHeader(f frame) (header, error) {
	h, err := v.headerAt(f.header)
	if err != nil {
		return h, err
	}
	fits := true
	switch f.kind {
	case layout.IonFrame, layout.BaselineFrame, layout.RectifierFrame:
		fits = h.size == scriptHeader
	case layout.StubFrame:
		fits = v.isStubHeader(h)
	case layout.ICCallFrame:
		fits = h.size == icCallHeader && h.caller == layout.IonFrame
	}
	if !fits {
		return h, process.Damaged(h.at, "its header does not fit its type of frame")
	}
	return h, nil
}

// checkedHeader is ownHeader, and checks the return too.
func (v *view) checkedHeader(f frame) (header, error) {
	h, err := v.ownHeader(f)
	if err != nil {
		return h, err
	}
	return h, v.checkReturn(h)
}

// isStubHeader reports whether h is a Baseline stub's. Such a frame saves its
// caller's fp, which must agree with the descriptor.
func (v *view) isStubHeader(h header) bool {
	r := v.Mem.Reader()
	return h.size == shortHeader && h.caller == layout.BaselineFrame && r.Word(h.at-stubFPGap) == h.next()-recordGap
}

// linkedHeader returns the header at an address that only may hold one. It looks
// no further than the caller, so that its cost does not grow with the stack.
func (v *view) linkedHeader(at addr) (header, bool) {
	r := v.Mem.Reader()
	if !r.Word(at).Plausible() || r.Word(at+descriptorOffset)>>descriptorBits != 0 {
		return header{}, false
	}
	h, err := v.checkedHeader(frame{header: at})
	return h, err == nil
}

// entryReturn reads the return address of the entry frame at base.
func (v *view) entryReturn(base addr) (addr, error) {
	pc, err := v.Mem.Word(base + v.code.EntryReturnOffset)
	if err == nil && !v.InEngine(pc) {
		return 0, process.Damaged(base, "the entry frame's return address %v is not in the engine", pc)
	}
	return pc, err
}

// calleeAt reads the token of a header.
func (v *view) calleeAt(header addr) (*heap.Callee, error) {
	token, err := v.Mem.Word(header + tokenOffset)
	if err != nil {
		return nil, err
	}
	c, err := v.heap.Callee(token)
	if err != nil {
		return nil, process.Damaged(header, "its callee token %v: %v", token, err)
	}
	return c, nil
}

// calleeOf returns what a script frame runs. If its code was compiled for another script, that is an error too.
func (v *view) calleeOf(f frame) (*heap.Callee, error) {
	c, err := v.calleeAt(f.header)
	if err == nil && !f.borrowed && !v.heap.CompiledFor(c, f.code) {
		err = process.Damaged(f.header, "its callee token is not of the script that its code was compiled for")
	}
	return c, err
}
