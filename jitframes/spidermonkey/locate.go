package spidermonkey

import (
	"bytes"
	"fmt"
)

const (
	scriptAlignment = 16 // of the headers of Ion frames
	// maxPushed bounds what code pushes below its frame around a call to C++:
	// every register, and some arguments.
	maxPushed = 512
	// maxCallSetup bounds the code from the push of an exit header to its call.
	maxCallSetup = 128
)

// locate finds the frame that stands at a site.
func (v *view) locate(s site) (frame, error) {
	code := v.blockAt(s.pc)
	if code == nil {
		return frame{label: labelWasm}, fmt.Errorf("cannot unwind %#x: it is WebAssembly, or JIT code whose JitCode cannot be read", uint64(s.pc))
	}
	if s.called {
		h, err := v.headerAt(s.sp - wordSize)
		if err != nil {
			return frame{}, err
		}
		return v.callerOf(h), nil
	}
	if f, ok := v.ionCallingWasm(code, s); ok {
		return f, nil
	}
	sp, fromC, err := v.unalign(code, s)
	if err != nil {
		return frame{}, err
	}
	if code.hasBaselineFrame() && s.fp != 0 {
		return v.locateBaseline(code, s, fromC)
	}
	if at, ok := v.ionExitHeader(code, s.pc, sp, fromC); ok {
		h, err := v.headerAt(at)
		if err == nil {
			err = v.checkReturn(h)
		}
		if err != nil {
			return frame{label: labelExit}, err
		}
		f := v.callerOf(h)
		f.exits = true
		return f, nil
	}
	// Just after a return, the callee's header is still whole.
	if r := v.mem.Reader(); !fromC && r.Word(sp-wordSize) == s.pc {
		if h, ok := v.liveHeader(sp - wordSize); ok {
			return v.callerOf(h), nil
		}
	}
	s.sp = sp
	switch code.class {
	case ionCode:
		return v.locateIon(code, s)
	case baselineCode, interpreterCode:
		return frame{}, fmt.Errorf("cannot unwind the Baseline code at %#x: rbp is not known", uint64(s.pc))
	case regexpCode:
		return v.locateRegExp(code, s, fromC)
	}
	return v.locateStub(code, s, fromC)
}

// unalign undoes the alignment of the stack for a call to C++, if the site is
// the return from one, and gives rsp as it was before.
func (v *view) unalign(code *block, s site) (sp addr, fromC bool, err error) {
	next := v.codeFrom(code, s.pc)
	padding, size := adjustsSP(next, modrmAddSP)
	if !bytes.HasPrefix(next[size:], opPopSP) {
		return s.sp, false, nil
	}
	r := v.mem.Reader()
	slot := s.sp + addr(padding)
	if sp = r.Word(slot); r.Err() != nil {
		return 0, false, r.Err()
	}
	if sp <= slot || sp > slot+wordSize+scriptAlignment {
		return 0, false, damaged(slot, "%#x is not the stack pointer that was saved there", uint64(sp))
	}
	return sp, true, nil
}

// locateBaseline finds the frame of Baseline code or the Baseline Interpreter,
// which is at rbp but for the first and last instructions.
func (v *view) locateBaseline(code *block, s site, fromC bool) (frame, error) {
	f := frame{kind: baselineFrame, code: code, header: s.fp + baselineFPGap}
	next := v.codeFrom(code, s.pc)
	_, jumps := branchTarget(next, opJump, opJumpOff)
	switch {
	case s.pc <= code.prologue, jumps && bytes.HasSuffix(v.codeBefore(code, s.pc), opLeaveFrame):
		f.header = s.sp
	case s.pc == code.prologue+1:
		f.header = s.sp + wordSize
	case bytes.HasPrefix(next, opRet):
		// The code's own subroutines return too, with the frame in place.
		if h, ok := v.linkedHeader(s.sp); ok && h.size == scriptHeader {
			f.header = s.sp
		}
	case code.class == baselineCode:
		f.resume = s.pc // if it is no return address, the table will lack it
	case !fromC && (endsWithCallToIC(v.codeBefore(code, s.pc)) || v.followsCallOut(code, s.pc)):
		f.resume = s.pc
	}
	if f.header < s.sp {
		return frame{}, fmt.Errorf("cannot unwind the Baseline code at %#x: rbp (%#x) is below rsp", uint64(s.pc), uint64(s.fp))
	}
	return f, nil
}

// followsCallOut reports whether pc follows a direct call to other JIT code.
func (v *view) followsCallOut(code *block, pc addr) bool {
	callee, ok := v.calledBefore(code, pc)
	return ok && !code.holds(callee) && v.blockAt(callee) != nil
}

// calledBefore returns the target of the direct call that pc follows.
func (v *view) calledBefore(code *block, pc addr) (addr, bool) {
	call := pc - branchSize
	distance, ok := branchTarget(v.codeFrom(code, call), opCall)
	return call + addr(distance), ok
}

// ionExitHeader finds the exit header under which Ion code calls a native. Its
// return address is a label a few instructions before the call.
func (v *view) ionExitHeader(code *block, pc, sp addr, unaligned bool) (addr, bool) {
	if code.class != ionCode {
		return 0, false
	}
	if padding, _ := adjustsSP(v.codeFrom(code, pc), modrmAddSP); !unaligned && padding == wordSize {
		sp += wordSize
	}
	r := v.mem.Reader()
	label := r.Word(sp + footerGap)
	return sp + footerGap, label < pc && pc-label <= maxCallSetup && r.Word(sp) <= maxFooterCode
}

// locateIon finds the frame of Ion code. Its size is fixed, but rsp moves around
// calls.
func (v *view) locateIon(code *block, s site) (frame, error) {
	f := frame{kind: ionFrame, code: code, resume: s.pc}
	r := v.mem.Reader()
	size := addr(r.U32(code.ionScript + v.layout.ion.frameSize))
	if r.Err() != nil {
		return frame{}, r.Err()
	}
	next := v.codeFrom(code, s.pc)
	reserved, _ := adjustsSP(next, modrmSubSP)
	if (bytes.HasPrefix(next, opRet) || addr(reserved) == size) && v.holdsIonFrame(code, s.sp) {
		f.header = s.sp
		return f, nil
	}
	if f.header = s.sp + size; v.holdsIonFrame(code, f.header) {
		return f, nil
	}
	if popped, _ := adjustsSP(next, modrmAddSP); v.holdsIonFrame(code, f.header+addr(popped)) {
		f.header += addr(popped)
		return f, nil
	}
	f.searched = true
	for f.header = alignUp(s.sp, scriptAlignment); f.header <= s.sp+size+maxPushed; f.header += scriptAlignment {
		if _, live := v.liveHeader(f.header); live && v.holdsIonFrame(code, f.header) {
			return f, nil
		}
	}
	return frame{}, v.notFound(s, size+maxPushed)
}

// holdsIonFrame reports whether the header of a frame of this code is at an
// address. It accepts one that is partly smashed, for the step to report: going
// on to the next would lose a frame.
func (v *view) holdsIonFrame(code *block, at addr) bool {
	if at%scriptAlignment != 0 {
		return false
	}
	r := v.mem.Reader()
	h, err := v.headerAt(at)
	described, returns := err == nil && h.size == scriptHeader, v.blockAt(r.Word(at)) != nil
	if !described && !returns {
		return false
	}
	if _, err := v.calleeAt(at); err != nil {
		return described && returns
	}
	return v.confirms(frame{kind: ionFrame, code: code, header: at})
}

// notFound explains a search that came to nothing.
func (v *view) notFound(s site, searched addr) error {
	r := v.mem.Reader()
	if r.Word(s.sp); r.Err() != nil {
		return r.Err()
	}
	return fmt.Errorf("no SpiderMonkey frame header for %#x within %d bytes of %#x: the frame is damaged, unreadable or half built",
		uint64(s.pc), uint64(searched), uint64(s.sp))
}

func alignUp(a, alignment addr) addr { return (a + alignment - 1) &^ (alignment - 1) }
