package spidermonkey

import "bytes"

const (
	// A footer is a small code, or points to the description of a VM function.
	maxFooterCode = 0xff
	// maxStubDepth bounds what a stub keeps above rsp. A bailout's register dump,
	// above which lies an Ion frame full of stale words, is larger.
	maxStubDepth = 384
	// maxSearch bounds the search for the frame that a stub runs on.
	maxSearch = 4096
)

// footerDistances are the sizes of what lies between an exit frame's footer and
// rsp: nothing, an out-parameter, or the bailout tail's two words.
var footerDistances = [...]addr{0, 4, 8, 16}

// locateStub finds the frame of the engine's own code: wrappers of C++
// functions, inline caches and trampolines.
func (v *view) locateStub(code *block, s site, fromC bool) (frame, error) {
	if fromC {
		if f, ok := v.exitFrame(code, s.sp); ok {
			return f, nil
		}
		if bytes.Contains(v.codeFrom(code, s.pc), opLeaveExit) {
			// A wrapper always has an exit header, so a search could only skip it.
			r := v.mem.Reader()
			if readBytes(r, s.sp, footerGap+scriptHeader); r.Err() != nil {
				return frame{label: labelExit}, r.Err()
			}
			return frame{label: labelExit}, damaged(s.sp, "there is no valid exit header")
		}
	}
	if code.class == sharedCode {
		if entry, ok := v.entryCodeAt(code, s.pc); ok {
			return v.locateEntry(code, entry, s)
		}
	}
	limit := s.sp + maxSearch
	if code.class == baselineIC && s.sp <= s.fp && s.fp < limit {
		// rbp is the stub's if it has made a frame, and otherwise its caller's.
		if h, err := v.headerAt(s.fp + stubFPGap); err == nil && v.isStubHeader(h) {
			return frame{kind: stubFrame, label: labelStub, code: code, header: h.at}, nil
		}
		limit = s.fp + baselineFPGap
	}
	return v.searchStub(code, s, limit)
}

// exitFrame finds the frame of code that called C++ under an exit header.
func (v *view) exitFrame(code *block, sp addr) (frame, bool) {
	for _, distance := range footerDistances {
		at := sp + distance + footerGap
		if code.class == baselineIC {
			// The stub calls a native itself, and any register will do for a return address.
			if h, err := v.headerAt(at); err == nil && h.caller == stubFrame && h.size == shortHeader {
				return frame{kind: stubFrame, label: labelStub, code: code, header: h.next(), exits: true}, true
			}
		}
		r := v.mem.Reader()
		footer := r.Word(at - footerGap)
		if h, ok := v.linkedHeader(at); ok && (footer <= maxFooterCode || v.inEngine(footer)) {
			return frame{label: labelExit, code: code, header: h.at}, true
		}
	}
	return frame{}, false
}

// searchStub takes the nearest header or return address that can be the stub's.
func (v *view) searchStub(code *block, s site, limit addr) (frame, error) {
	f := frame{label: labelIC, code: code, searched: true}
	if code.class == sharedCode {
		f.label = labelTrampoline
	}
	for f.header = alignUp(s.sp, wordSize); f.header <= limit; f.header += wordSize {
		depth := f.header - s.sp
		h, live := v.liveHeader(f.header)
		switch {
		case live && h.size == scriptHeader:
			switch v.useOfScriptHeader(code, s, h) {
			case stale:
				continue
			case rectifies:
				f.kind, f.label = rectifierFrame, labelRectifier
			case runsOn:
				f.borrowed = true
			case unclear:
				return frame{label: f.label}, v.notFound(s, depth)
			}
			return f, nil
		case depth > maxStubDepth && code.class != baselineIC:
		case live && v.isStubHeader(h):
			f.kind, f.label = stubFrame, labelStub
			return f, nil
		case live && h.size == icCallHeader:
			f.kind, f.label = icCallFrame, labelICCall
			return f, nil
		case live:
			f.label = labelExit
			return f, nil
		case v.returnsFrom(code, f.header):
			f.frameless = true
			return f, nil
		}
	}
	return frame{label: f.label}, v.notFound(s, limit-s.sp)
}

// headerUse is what a stub has to do with the header of a call to a script.
type headerUse uint8

const (
	unclear   headerUse = iota
	stale               // an earlier call left it behind
	rectifies           // the stub is the rectifier
	precedes            // the stub stands in for the script, which has no frame yet
	runsOn              // the script's code jumped to the stub
)

func (v *view) useOfScriptHeader(code *block, s site, h header) headerUse {
	callee, err := v.calleeAt(h.at)
	if err != nil {
		return unclear
	}
	r := v.mem.Reader()
	depth := h.at - s.sp
	if code.class == sharedCode {
		padded := h.caller == rectifierFrame || h.caller == entryFrame
		switch {
		case !padded && r.Word(h.at+argcOffset) < addr(callee.formals):
			return rectifies
		case depth <= footerGap:
			return precedes
		}
	}
	switch ion := callee.script.ion; {
	case code.class != ionIC && s.fp == h.at-baselineFPGap:
		return runsOn
	case code.class == baselineIC:
		return unclear
	case ion != 0 && depth >= addr(r.U32(ion+v.layout.ion.frameSize)):
		return runsOn
	case ion != 0 || code.class == ionIC:
		return stale
	}
	return unclear
}

// returnsFrom reports whether a stack slot holds the return address of a call to
// code, made without a header.
func (v *view) returnsFrom(code *block, slot addr) bool {
	r := v.mem.Reader()
	pc := r.Word(slot)
	caller := v.blockAt(pc)
	if caller == nil || code.class == ionIC {
		return false
	}
	if callee, ok := v.calledBefore(caller, pc); ok && code.holds(callee) {
		return true
	}
	return endsWithCallToIC(v.codeBefore(caller, pc))
}
