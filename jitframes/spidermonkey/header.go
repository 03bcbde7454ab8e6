package spidermonkey

import (
	"bytes"
	"fmt"
)

// Offsets in a header, and below it.
const (
	descriptorOffset = 8
	tokenOffset      = 16
	argcOffset       = 24

	footerGap     = 8  // an exit header's footer
	baselineFPGap = 8  // a Baseline frame's rbp
	stubFPGap     = 16 // a Baseline stub's rbp, which points at its caller's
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
	caller   frameType
	size     addr
	locals   addr // the caller's, in bytes
}

// next is where the caller's own header is.
func (h header) next() addr { return h.at + h.size + h.locals }

// headerAt reads a header and checks the form of its descriptor.
func (v *view) headerAt(at addr) (header, error) {
	r := v.mem.Reader()
	returnTo, descriptor := r.Word(at), r.Word(at+descriptorOffset)
	if r.Err() != nil {
		return header{}, r.Err()
	}
	h, ok := v.layout.frames.decode(at, descriptor)
	if !ok {
		return header{}, damaged(at, "%v is not a frame descriptor", descriptor)
	}
	h.returnTo = returnTo
	return h, nil
}

// decode returns the header at an address, but for its return address.
func (l *frameLayout) decode(at, descriptor addr) (header, bool) {
	h := header{
		at:     at,
		caller: l.callerType(descriptor),
		size:   (descriptor >> descriptorTypeBits & descriptorSizeMask) * wordSize,
		locals: descriptor >> localsShift,
	}
	return h, descriptor>>descriptorBits == 0 && h.caller != noFrame && h.size >= shortHeader && h.size <= scriptHeader && h.locals%4 == 0
}

func (l *frameLayout) callerType(descriptor addr) frameType {
	return l.callerTypes[descriptor&(1<<descriptorTypeBits-1)]
}

func damaged(at addr, format string, args ...any) error {
	return fmt.Errorf("damaged SpiderMonkey frame at %v: %s", at, fmt.Sprintf(format, args...))
}

// checkReturn checks that a header returns to code of the type that it claims.
func (v *view) checkReturn(h header) error {
	b := v.blockAt(h.returnTo)
	if b == nil {
		if v.isExecutable(h.returnTo) && h.caller == wasmFrame {
			return nil
		}
		return damaged(h.at, "its return address %v is not in readable JIT code", h.returnTo)
	}
	var fits bool
	switch h.caller {
	case ionFrame:
		fits = b.class == ionCode
	case baselineFrame:
		fits = b.hasBaselineFrame()
	case stubFrame:
		fits = b.class == baselineIC || b.class == sharedCode
	case icCallFrame:
		fits = b.class == ionIC
	case rectifierFrame:
		fits = b.class == sharedCode
	case entryFrame:
		fits = b.class == sharedCode && bytes.HasPrefix(v.codeFrom(b, h.returnTo), opEntryReturn)
	}
	if !fits {
		return damaged(h.at, "its descriptor does not fit the code at its return address %v", h.returnTo)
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
	case ionFrame, baselineFrame, rectifierFrame:
		fits = h.size == scriptHeader
	case stubFrame:
		fits = v.isStubHeader(h)
	case icCallFrame:
		fits = h.size == icCallHeader && h.caller == ionFrame
	}
	if !fits {
		return h, damaged(h.at, "its header does not fit its type of frame")
	}
	return h, nil
}

// isStubHeader reports whether h is a Baseline stub's. Such a frame saves its
// caller's rbp, which must agree with the descriptor.
func (v *view) isStubHeader(h header) bool {
	r := v.mem.Reader()
	return h.size == shortHeader && h.caller == baselineFrame && r.Word(h.at-stubFPGap) == h.next()-baselineFPGap
}

// linkedHeader returns the header at an address that only may hold one. It looks
// no further than the caller, so that its cost does not grow with the stack.
func (v *view) linkedHeader(at addr) (header, bool) {
	r := v.mem.Reader()
	if !r.Word(at).Plausible() || r.Word(at+descriptorOffset)>>descriptorBits != 0 {
		return header{}, false
	}
	h, err := v.headerAt(at)
	return h, err == nil && v.checkReturn(h) == nil
}

// confirms reports whether a frame's header belongs to it.
func (v *view) confirms(f frame) bool {
	switch f.kind {
	case ionFrame, baselineFrame:
		_, err := v.calleeOf(f)
		return err == nil
	case entryFrame:
		_, err := v.entryReturn(f.header)
		return err == nil
	}
	_, err := v.ownHeader(f)
	return err == nil
}
