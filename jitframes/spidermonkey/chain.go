package spidermonkey

import (
	"fmt"

	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// locateChained finds the frame that stands at a site, and its caller.
func (v *view) locateChained(code *jitcode.Block, s site) (frame, link, error) {
	var f frame
	var err error
	switch {
	case code.Has(s.pc, v.code.FarJump):
		// A call to C++ that is out of reach goes through a table at the end of the code.
		r := v.Mem.Reader()
		l := link{slot: s.sp, pc: r.Word(s.sp), keepsAll: true}
		return frame{label: labelTrampoline, code: code, header: s.sp, frameless: true}, l, r.Err()
	case code.Class == jitcode.RegExp:
		return v.chainedRegExp(code, s)
	case code.Class == jitcode.Ion || code.HasBaselineFrame():
		f = v.chainedScript(code, s)
	case code.Class == jitcode.IonIC:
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

// headerInCode returns the header of code that keeps fp from its first
// instructions to its last.
func (v *view) headerInCode(code *jitcode.Block, s site) addr {
	switch push := s.pc - v.code.PushFPSize; {
	case s.called, code.Class == jitcode.Ion && push > code.Start && !code.Has(s.pc, v.code.Return):
	case s.pc == code.Start, code.LinksFrame(s.pc), code.Has(s.pc, v.code.Return) && code.Follows(s.pc, v.code.PopFP):
		return s.sp
	case code.LinksFrame(push):
		return s.sp + recordGap
	}
	return s.fp + recordGap
}

// chainedScript finds the frame of a script's code, in any tier.
func (v *view) chainedScript(code *jitcode.Block, s site) frame {
	f := frame{kind: layout.BaselineFrame, code: code, header: v.headerInCode(code, s), resume: s.pc}
	r := v.Mem.Reader()
	switch code.Class {
	case jitcode.Ion:
		f.kind = layout.IonFrame
		if label, ok := v.ownExit(code, s); ok && label <= s.pc && s.pc-label <= maxCallSetup {
			f.resume, f.exits = label, true
		} else if label := r.Word(f.header); code.LinksFrame(label) {
			// To call WebAssembly, the code does move fp to its exit frame.
			f.header, f.resume = r.Word(s.fp)+recordGap, label
		}
	case jitcode.Interpreter:
		if !s.called && !code.FollowsCallToIC(s.pc) {
			f.resume = 0
		}
	case jitcode.Baseline:
		// To resume a generator, code calls itself and builds the generator's frame.
		if code.ResumesGenerator(r.Word(f.header), s.pc) {
			f.borrowed, f.resume = true, 0
		}
	}
	return f
}

// ownExit finds the exit frame that code pushes to call a native itself, and
// returns the return address in it. The frame pointer is not moved there.
func (v *view) ownExit(code *jitcode.Block, s site) (addr, bool) {
	if s.called {
		return 0, false
	}
	sp, err := v.unalign(code, s)
	r := v.Mem.Reader()
	header := sp + footerGap + recordGap
	caller := v.callerType(r.Word(header + descriptorOffset))
	fits := r.Word(sp) <= maxFooterCode && r.Word(header-recordGap) == s.fp && (caller == layout.IonFrame || caller == layout.StubFrame)
	return r.Word(header), fits && err == nil && r.Err() == nil
}

// chainedCaller finds the frame of the engine's own code from its callee's. To
// call generated code that makes a frame, it must have made one too.
func (v *view) chainedCaller(code *jitcode.Block, s site) (frame, error) {
	r := v.Mem.Reader()
	f := frame{label: labelTrampoline, code: code, header: s.fp + recordGap}
	switch kind := v.callerType(r.Word(s.sp)); {
	case code.Class == jitcode.BaselineIC:
		f.kind, f.label = layout.StubFrame, labelStub
	case kind == layout.EntryFrame:
		f.kind, f.label, f.header = kind, labelEntry, s.fp-v.code.EntryFPOffset
	case kind == layout.StubFrame || kind == layout.RectifierFrame:
		f.kind, f.label = kind, labels[kind]
	}
	return f, r.Err()
}

// chainedIonIC finds the frame of an Ion inline cache. It is entered by a jump
// and shares the script's machine frame. For a call it moves fp to a header of
// its own, which has the cache's JitCode in the place of a token.
func (v *view) chainedIonIC(code *jitcode.Block, s site) frame {
	f := frame{label: labelIC, code: code, header: s.fp + recordGap, borrowed: true}
	back, exits := v.ownExit(code, s)
	if r := v.Mem.Reader(); r.Word(f.header+tokenOffset) == code.Object {
		f.label, f.header, back = labelICCall, r.Word(s.fp)+recordGap, r.Word(f.header)
	} else if !exits {
		return f
	}
	// Nothing returns to this address in the script's code, but it gives the line.
	if script := v.code.BlockAt(back); script != nil && script.Class == jitcode.Ion {
		f.code, f.resume, f.exits = script, back, exits
	}
	return f
}

// chainLinkOf checks a frame and follows it to its caller.
func (v *view) chainLinkOf(f frame, s site) (link, error) {
	if f.header != s.sp && f.header != s.sp+recordGap && s.fp < s.sp {
		return link{}, fmt.Errorf("cannot unwind the JIT code at %v: its frame pointer is unknown or below its stack pointer", s.pc)
	}
	if f.kind == layout.EntryFrame {
		return v.linkOf(f, s)
	}
	// A smashed link may lead to another script's frame, and so skip some. A token
	// that cannot be read proves nothing, and costs only the name.
	if f.label == "" && !v.Layout.Borrowed {
		if c, err := v.calleeOf(f); c != nil && err != nil {
			return link{}, err
		}
	}
	r := v.Mem.Reader()
	l := link{slot: f.header, pc: r.Word(f.header), fp: s.fp, called: true}
	if f.header != s.sp {
		l.fp = r.Word(f.header - recordGap)
	}
	caller := v.callerType(r.Word(f.header + descriptorOffset))
	if r.Err() != nil {
		return link{}, r.Err()
	}
	code := v.code.BlockAt(l.pc)
	switch {
	case code == nil && !v.IsExecutable(l.pc):
		return link{}, process.Damaged(f.header, "its return address %v is not in JIT code", l.pc)
	case l.fp <= f.header:
		return link{}, process.Damaged(f.header, "its caller's frame pointer %v is not above it", l.fp)
	case code != nil && f.label == "" && (caller == layout.IonFrame) != (code.Class == jitcode.Ion):
		return link{}, process.Damaged(f.header, "its descriptor does not fit the code at its return address %v", l.pc)
	}
	return l, nil
}
