package spidermonkey

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// exitAhead returns the state in which code will return, or else jump on through
// a pointer.
func (v *view) exitAhead(regs target.Registers) (exit machine.SimState, found bool) {
	for f := range machine.Simulate(target.AMD64, v.mem, regs, machine.Returns|machine.JumpsThrough|machine.LoadsSP) {
		// A path may lose the return address, as by a call while it is in a register.
		_, known := f.Word(f.SP())
		if known && (f.Event == machine.Returns || f.Event == machine.JumpsThrough && !found) {
			if exit, found = *f, true; f.Event == machine.Returns {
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
	if !ok {
		return frame{}, link{}, false
	}
	back := exit.Caller()
	pc, returns := back.PC, exit.Event == machine.Returns
	fp, _ := exit.Regs.Get(target.RBP)
	f := frame{label: labelTrampoline, code: code, header: max(exit.SP(), s.sp-wordSize), frameless: true}
	l := link{slot: f.header, pc: pc, fp: fp, simulated: &back}
	if returns && code.class == sharedCode && v.inEngine(pc) {
		f.label, l.keepsAll = labelEntry, true
		return f, l, true
	}
	if !v.isGenerated(pc) || fp < s.sp {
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
		return f, link{}, fmt.Errorf("cannot unwind %v: the regexp code has an unknown prologue, or rbp is lost", s.pc)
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
