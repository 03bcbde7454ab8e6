package spidermonkey

import (
	"bytes"
	"fmt"
)

// recordGap is from a frame pointer, where the caller's is saved, up to the header.
const recordGap = wordSize

// locateChained finds the frame that stands at a site, and its caller.
func (v *view) locateChained(code *block, s site) (frame, link, error) {
	var f frame
	var err error
	switch {
	case bytes.HasPrefix(v.codeFrom(code, s.pc), opFarJump):
		// A call to C++ that is out of reach goes through a table at the end of the code.
		r := v.mem.Reader()
		l := link{slot: s.sp, pc: r.Word(s.sp), keepsAll: true}
		return frame{label: labelTrampoline, code: code, header: s.sp, frameless: true}, l, r.Err()
	case code.class == regexpCode:
		return v.chainedRegExp(code, s)
	case code.class == ionCode || code.hasBaselineFrame():
		f = v.chainedScript(code, s)
	case code.class == ionIC:
		f = v.chainedIonIC(code, s)
	case s.called:
		f, err = v.chainedCaller(code, s)
	default:
		if f, l, ok := v.chainedStub(code, s); ok {
			return f, l, nil
		}
		f = v.adoptedFrame(code, s)
	}
	if err != nil {
		return f, link{}, err
	}
	l, err := v.chainLinkOf(f, s)
	return f, l, err
}

// headerInCode returns the header of code that keeps rbp from its first
// instructions to its last.
func (v *view) headerInCode(code *block, s site) addr {
	before, next := v.codeBefore(code, s.pc), v.codeFrom(code, s.pc)
	pop := opLeaveFrame[len(opLeaveFrame)-1:]
	switch {
	case s.called, code.class == ionCode && s.pc > code.start+1 && !bytes.HasPrefix(next, opRet):
	case s.pc == code.start, v.linksFrame(code, s.pc), bytes.HasPrefix(next, opRet) && bytes.HasSuffix(before, pop):
		return s.sp
	case v.linksFrame(code, s.pc-1):
		return s.sp + recordGap
	}
	return s.fp + recordGap
}

// chainedScript finds the frame of a script's code, in any tier.
func (v *view) chainedScript(code *block, s site) frame {
	f := frame{kind: baselineFrame, code: code, header: v.headerInCode(code, s), resume: s.pc}
	r := v.mem.Reader()
	switch code.class {
	case ionCode:
		f.kind = ionFrame
		if label, ok := v.ownExit(code, s); ok && label <= s.pc && s.pc-label <= maxCallSetup {
			f.resume, f.exits = label, true
		} else if label := r.Word(f.header); v.linksFrame(code, label) {
			// To call WebAssembly, the code does move rbp to its exit frame.
			f.header, f.resume = r.Word(s.fp)+recordGap, label
		}
	case interpreterCode:
		if !s.called && !endsWithCallToIC(v.codeBefore(code, s.pc)) {
			f.resume = 0
		}
	case baselineCode:
		// To resume a generator, code calls itself and builds the generator's frame.
		back := r.Word(f.header)
		if callee, ok := v.calledBefore(code, back); ok && code.holds(callee) && callee <= s.pc && s.pc < v.jumpedTo(code, back) {
			f.borrowed, f.resume = true, 0
		}
	}
	return f
}

// ownExit finds the exit frame that code pushes to call a native itself, and
// returns the return address in it. rbp is not moved to such a frame.
func (v *view) ownExit(code *block, s site) (addr, bool) {
	if s.called {
		return 0, false
	}
	sp, unaligned, err := v.unalign(code, s)
	if padding, _ := adjustsSP(v.codeFrom(code, s.pc), modrmAddSP); !unaligned && padding == wordSize {
		sp += wordSize
	}
	r := v.mem.Reader()
	header := sp + footerGap + recordGap
	caller := v.layout.frames.callerType(r.Word(header + descriptorOffset))
	fits := r.Word(sp) <= maxFooterCode && r.Word(header-recordGap) == s.fp && (caller == ionFrame || caller == stubFrame)
	return r.Word(header), fits && err == nil && r.Err() == nil
}

// chainedCaller finds the frame of the engine's own code from its callee's. To
// call generated code that makes a frame, it must have made one too.
func (v *view) chainedCaller(code *block, s site) (frame, error) {
	r := v.mem.Reader()
	f := frame{label: labelTrampoline, code: code, header: s.fp + recordGap}
	switch kind := v.layout.frames.callerType(r.Word(s.sp)); {
	case code.class == baselineIC:
		f.kind, f.label = stubFrame, labelStub
	case kind == entryFrame:
		f.kind, f.label, f.header = kind, labelEntry, s.fp-entryFPOffset
	case kind == stubFrame || kind == rectifierFrame:
		f.kind, f.label = kind, labels[kind]
	}
	return f, r.Err()
}

// chainedIonIC finds the frame of an Ion inline cache. It is entered by a jump
// and shares the script's machine frame. For a call it moves rbp to a header of
// its own, which has the cache's JitCode in the place of a token.
func (v *view) chainedIonIC(code *block, s site) frame {
	f := frame{label: labelIC, code: code, header: s.fp + recordGap, borrowed: true}
	back, exits := v.ownExit(code, s)
	if r := v.mem.Reader(); r.Word(f.header+tokenOffset) == code.object {
		f.label, f.header, back = labelICCall, r.Word(s.fp)+recordGap, r.Word(f.header)
	} else if !exits {
		return f
	}
	// Nothing returns to this address in the script's code, but it gives the line.
	if ion := v.blockAt(back); ion != nil && ion.class == ionCode {
		f.code, f.resume, f.exits = ion, back, exits
	}
	return f
}

// chainLinkOf checks a frame and follows it to its caller.
func (v *view) chainLinkOf(f frame, s site) (link, error) {
	if f.header != s.sp && f.header != s.sp+recordGap && s.fp < s.sp {
		return link{}, fmt.Errorf("cannot unwind the JIT code at %v: rbp is unknown or below rsp", s.pc)
	}
	if f.kind == entryFrame {
		return v.linkOf(f, s)
	}
	// A smashed link may lead to another script's frame, and so skip some. A token
	// that cannot be read proves nothing, and costs only the name.
	if f.label == "" && !v.layout.borrowed {
		if _, err := v.calleeAt(f.header); err == nil {
			if _, err := v.calleeOf(f); err != nil {
				return link{}, err
			}
		}
	}
	r := v.mem.Reader()
	l := link{slot: f.header, pc: r.Word(f.header), fp: s.fp, called: true}
	if f.header != s.sp {
		l.fp = r.Word(f.header - recordGap)
	}
	caller := v.layout.frames.callerType(r.Word(f.header + descriptorOffset))
	if r.Err() != nil {
		return link{}, r.Err()
	}
	code := v.blockAt(l.pc)
	switch {
	case code == nil && !v.isExecutable(l.pc):
		return link{}, damaged(f.header, "its return address %v is not in JIT code", l.pc)
	case l.fp <= f.header:
		return link{}, damaged(f.header, "its caller's frame pointer %v is not above it", l.fp)
	case code != nil && f.label == "" && (caller == ionFrame) != (code.class == ionCode):
		return link{}, damaged(f.header, "its descriptor does not fit the code at its return address %v", l.pc)
	}
	return l, nil
}
