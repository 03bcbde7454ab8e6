package spidermonkey

import (
	"bytes"
	"fmt"
)

const (
	scriptAlignment = 16 // of the headers of Ion frames
	// A footer is a small code, or points to the description of a VM function.
	maxFooterCode = 0xff
	// maxCallSetup bounds the code from the push of an exit header to its call.
	maxCallSetup = 128
)

// locate finds the frame that stands at a site.
func (v *view) locate(s site) (frame, error) {
	code := v.blockAt(s.pc)
	if code == nil {
		return frame{label: labelUnknown}, fmt.Errorf("cannot unwind %v: it is WebAssembly, or JIT code whose JitCode cannot be read", s.pc)
	}
	if s.called {
		h, err := v.headerAt(s.sp - wordSize)
		if err != nil {
			return frame{}, err
		}
		return v.calledFrom(h)
	}
	if f, ok := v.ionCallingWasm(code, s); ok {
		return f, nil
	}
	if f, ok := v.rebuildingFrame(code, s); ok {
		return f, nil
	}
	if callee, ok := v.calledBefore(code, s.pc); ok && code.invalidated && code.holds(callee) && !s.interrupted {
		return frame{kind: ionFrame, code: code, header: v.ionHeaderAbove(code, s.sp)}, nil
	}
	sp, _, err := v.unalign(code, s)
	if err != nil {
		return frame{}, err
	}
	f, ok := v.frameAhead(code, s)
	if !ok {
		return frame{label: labelUnknown}, v.notFound(code, s)
	}
	if f.code.hasBaselineFrame() && !f.borrowed && !f.frameless {
		return v.placeBaseline(f, s), nil
	}
	if f.kind == ionFrame {
		f.resume = s.pc // if it is no return address, the table will lack it
	}
	return v.withOwnExit(f, s, sp), nil
}

// calledFrom returns the machine frame that pushed a header. An Ion inline cache
// is jumped to, so it shares one with its script, whatever it pushes for its call.
func (v *view) calledFrom(h header) (frame, error) {
	f := v.callerOf(h)
	if f.kind != icCallFrame {
		return f, nil
	}
	h, err := v.ownHeader(f)
	if err == nil {
		err = v.checkReturn(h)
	}
	if err != nil {
		return f, err
	}
	f = v.callerOf(h)
	f.label, f.borrowed = labelICCall, true
	return f, nil
}

// placeBaseline says where in its script a frame of Baseline code or the Baseline
// Interpreter is.
func (v *view) placeBaseline(f frame, s site) frame {
	r := v.mem.Reader()
	switch back := r.Word(f.header); {
	case v.resumesGenerator(f.code, back, s.pc):
		return borrow(f.code, f.header)
	case f.code.class == baselineCode, endsWithCallToIC(v.codeBefore(f.code, s.pc)), v.followsCallOut(f.code, s.pc):
		f.resume = s.pc
	}
	return f
}

// resumesGenerator reports whether pc is in the code that builds the frame of a
// generator for its caller, to which it will return at back. That code is called
// from just before back, where a jump leads over it.
func (v *view) resumesGenerator(code *block, back, pc addr) bool {
	start, called := v.calledBefore(code, back)
	size, jumps := branchTarget(v.codeFrom(code, back), opJump)
	return called && jumps && code.holds(start) && start <= pc && pc < back+addr(size)
}

// withOwnExit notes that a frame calls a native under an exit header of its own
// making, if it does. sp is as it was before the call was aligned.
func (v *view) withOwnExit(f frame, s site, sp addr) frame {
	if padding, _ := adjustsSP(v.codeFrom(f.code, s.pc), modrmAddSP); sp == s.sp && padding == wordSize {
		sp += wordSize
	}
	h, byHand, ok := v.exitHeader(sp)
	switch {
	case !ok || !byHand || h.next() != f.header || s.interrupted:
	case f.kind == stubFrame:
		f.exits = true
	case f.kind == ionFrame && h.returnTo < s.pc && s.pc-h.returnTo <= maxCallSetup:
		f.exits, f.resume = true, h.returnTo
	case f.code.class == ionIC:
		// The header returns to where the cache rejoins its script's code.
		f = v.callerOf(h)
		f.exits = true
	}
	return f
}

// exitHeader returns the exit header above a footer. byHand says that the code
// pushed it all, so that nothing returns through it.
func (v *view) exitHeader(footer addr) (h header, byHand, ok bool) {
	r := v.mem.Reader()
	kind := r.Word(footer)
	if h, err := v.headerAt(footer + footerGap); err == nil && kind <= maxFooterCode && h.size == shortHeader && h.caller == stubFrame {
		return h, true, true // any register will do for its return address
	}
	h, ok = v.linkedHeader(footer + footerGap)
	return h, kind <= maxFooterCode && h.size == shortHeader, ok && (kind <= maxFooterCode || v.inEngine(kind))
}

// notFound explains a look ahead that came to nothing.
func (v *view) notFound(code *block, s site) error {
	r := v.mem.Reader()
	if r.Word(s.sp); r.Err() != nil {
		return r.Err()
	}
	if s.fp == 0 && code.hasBaselineFrame() {
		return fmt.Errorf("cannot unwind the Baseline code at %v: rbp is not known", s.pc)
	}
	return fmt.Errorf("cannot unwind the JIT code at %v: none of its paths leads to an intact frame", s.pc)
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
		return 0, false, damaged(slot, "%v is not the stack pointer that was saved there", sp)
	}
	return sp, true, nil
}

// followsCallOut reports whether pc follows a direct call to other JIT code. Native code has a nil block.
func (v *view) followsCallOut(code *block, pc addr) bool {
	if code == nil {
		return false
	}
	callee, ok := v.calledBefore(code, pc)
	return ok && !code.holds(callee) && v.blockAt(callee) != nil
}
