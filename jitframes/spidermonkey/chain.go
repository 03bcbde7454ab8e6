package spidermonkey

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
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

// linksFrame reports whether the code at pc pushes rbp and makes it the frame
// pointer. The first chained versions still encode that as the older ones do.
func (v *view) linksFrame(code *block, pc addr) bool {
	next := v.codeFrom(code, pc)
	return bytes.HasPrefix(next, opLinkFrame) || bytes.HasPrefix(next, opEnterFrame)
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

// jumpedTo returns the target of the jump at pc, or pc if there is none.
func (v *view) jumpedTo(code *block, pc addr) addr {
	distance, _ := branchTarget(v.codeFrom(code, pc), opJump)
	return pc + addr(distance)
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
	caller := v.callerType(r.Word(header + descriptorOffset))
	fits := r.Word(sp) <= maxFooterCode && r.Word(header-recordGap) == s.fp && (caller == ionFrame || caller == stubFrame)
	return r.Word(header), fits && err == nil && r.Err() == nil
}

func (v *view) callerType(descriptor addr) frameType {
	return v.layout.frames.callerTypes[descriptor&(1<<descriptorTypeBits-1)]
}

// chainedCaller finds the frame of the engine's own code from its callee's. To
// call generated code that makes a frame, it must have made one too.
func (v *view) chainedCaller(code *block, s site) (frame, error) {
	r := v.mem.Reader()
	f := frame{label: labelTrampoline, code: code, header: s.fp + recordGap}
	switch kind := v.callerType(r.Word(s.sp)); {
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

// exitAhead returns the state in which code will return, or else jump on through
// a pointer. Its pc register holds the word at its sp.
func (v *view) exitAhead(regs target.Registers) (exit machine.Future, found bool) {
	for f := range machine.Ahead(v.mem, regs) {
		// A path may lose the return address, as by a call while it is in a register.
		back, known := f.Word(f.SP())
		if known && (f.Event == machine.Returns || f.Event == machine.JumpsThrough && !found) {
			exit, found = *f, true
			if exit.Regs.Set(target.RIP, back); f.Event == machine.Returns {
				break
			}
		}
		if f.Event == machine.JumpsThrough || f.Event == machine.LoadsSP {
			f.Abandon()
		}
	}
	return exit, found
}

// chainedStub unwinds Baseline's inline caches and the trampolines. They make and
// drop frames as they go, and move their return address about, so it is taken
// from where they will leave it.
func (v *view) chainedStub(code *block, s site) (frame, link, bool) {
	exit, ok := v.exitAhead(s.registers())
	returns := exit.Event == machine.Returns
	pc, _ := exit.Regs.Get(target.RIP)
	sp, _ := exit.Regs.Get(target.RSP)
	fp, _ := exit.Regs.Get(target.RBP)
	f := frame{label: labelTrampoline, code: code, header: max(sp, s.sp-wordSize), frameless: true}
	l := link{slot: f.header, pc: pc, fp: fp, played: &exit.Regs}
	if ok && returns && code.class == sharedCode && v.inEngine(pc) {
		f.label, l.keepsAll = labelEntry, true
		return f, l, true
	}
	if _, generated := v.codeFloor(pc); !ok || !generated || fp < s.sp {
		return f, l, false
	}
	if _, follows := machine.For(target.AMD64, v.mem).CallBefore(pc); !follows && !returns {
		return f, l, false
	}
	caller := v.blockAt(pc)
	isIC := code.class == baselineIC || caller != nil && endsWithCallToIC(v.codeBefore(caller, pc))
	switch {
	case code.class == sharedCode && exit.Popped > 0:
		f.label = labelExit
	case isIC && fp != s.fp:
		f.label = labelStub
		_, f.exits = v.ownExit(code, s)
	case isIC:
		f.label = labelIC
	}
	return f, l, true
}

// adoptedFrame returns the frame at rbp, for a trampoline that was entered by a
// jump and will not return: the handler of exceptions or of bailouts.
func (v *view) adoptedFrame(code *block, s site) frame {
	f := frame{label: labelTrampoline, code: code, header: s.fp + recordGap}
	r := v.mem.Reader()
	back := r.Word(f.header)
	if v.inEngine(back) {
		return frame{kind: entryFrame, label: labelEntry, code: code, header: s.fp - entryFPOffset}
	}
	if caller := v.blockAt(back); caller != nil {
		// A wrapper's first argument lies where a token would, and may be a function.
		callee, direct := v.calledBefore(caller, back)
		wrapped := direct && code.holds(callee) && v.linksFrame(code, callee)
		if wrapped || endsWithCallToIC(v.codeBefore(caller, back)) {
			return f
		}
	}
	_, err := v.calleeAt(f.header)
	f.borrowed = err == nil
	return f
}

// chainedRegExp finds the frame of regexp code, which follows the C convention.
// It jumps over its body to its prologue, and pushes the registers that it uses.
func (v *view) chainedRegExp(code *block, s site) (frame, link, error) {
	f := frame{label: labelRegExp, code: code, header: v.headerInCode(code, s), frameless: true}
	prologue := v.jumpedTo(code, code.start)
	if !v.linksFrame(code, prologue) || f.header < s.sp {
		return f, link{}, fmt.Errorf("cannot unwind %#x: the regexp code has an unknown prologue, or rbp is lost", uint64(s.pc))
	}
	pushed, next := []target.Reg{target.RBP}, v.codeFrom(code, prologue+addr(len(opLinkFrame)))
	for register, size := pushOrPop(next, opPush); size > 0; register, size = pushOrPop(next, opPush) {
		pushed, next = append(pushed, register), next[size:]
	}
	// Those that are not yet pushed, or are popped again, hold the caller's values.
	pushed = pushed[:min(len(pushed), int((f.header-s.sp)/wordSize))]
	slices.Reverse(pushed)
	r := v.mem.Reader()
	l := link{slot: f.header, pc: r.Word(f.header), keepsAll: true, saved: pushed, savedAt: f.header - addr(len(pushed))*wordSize}
	return f, l, r.Err()
}

// chainLinkOf checks a frame and follows it to its caller.
func (v *view) chainLinkOf(f frame, s site) (link, error) {
	if f.header != s.sp && f.header != s.sp+recordGap && s.fp < s.sp {
		return link{}, fmt.Errorf("cannot unwind the JIT code at %#x: rbp is unknown or below rsp", uint64(s.pc))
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
	caller := v.callerType(r.Word(f.header + descriptorOffset))
	if r.Err() != nil {
		return link{}, r.Err()
	}
	code := v.blockAt(l.pc)
	_, generated := v.codeFloor(l.pc)
	switch {
	case !generated:
		return link{}, damaged(f.header, "its return address %#x is not in JIT code", uint64(l.pc))
	case l.fp <= f.header:
		return link{}, damaged(f.header, "its caller's frame pointer %#x is not above it", uint64(l.fp))
	case code != nil && f.label == "" && (caller == ionFrame) != (code.class == ionCode):
		return link{}, damaged(f.header, "its descriptor does not fit the code at its return address %#x", uint64(l.pc))
	}
	return l, nil
}
