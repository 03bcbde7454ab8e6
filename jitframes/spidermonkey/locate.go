package spidermonkey

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/wasm"
)

const (
	// A footer is a small code, or points to the description of a VM function.
	maxFooterCode = 0xff
	// maxCallSetup bounds the code from the push of an exit header to its call.
	maxCallSetup = 128
)

// locate finds the frame that stands at a site.
func (v *view) locate(s site) (frame, error) {
	code := v.code.BlockAt(s.pc)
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
	if code.Invalidated && !s.interrupted && code.Contains(code.CalledBefore(s.pc)) {
		return frame{kind: layout.IonFrame, code: code, header: v.ionHeaderAbove(code, s.sp)}, nil
	}
	sp, err := v.unalign(code, s)
	if err != nil {
		return frame{}, err
	}
	f, ok := v.frameAhead(code, s)
	if !ok {
		return frame{label: labelUnknown}, v.notFound(code, s)
	}
	if f.code.HasBaselineFrame() && !f.borrowed && !f.frameless {
		return v.placeBaseline(f, s), nil
	}
	if f.kind == layout.IonFrame {
		f.resume = s.pc // if it is no return address, the table will lack it
	}
	return v.withOwnExit(f, s, sp), nil
}

// calledFrom returns the machine frame that pushed a header. An Ion inline cache
// is jumped to, so it shares one with its script, whatever it pushes for its call.
func (v *view) calledFrom(h header) (frame, error) {
	f := v.callerOf(h)
	if f.kind != layout.ICCallFrame {
		return f, nil
	}
	h, err := v.checkedHeader(f)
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
	switch back := v.Mem.Reader().Word(f.header); {
	case f.code.ResumesGenerator(back, s.pc):
		return borrow(f.code, f.header)
	case f.code.Class == jitcode.Baseline, f.code.FollowsCallToIC(s.pc), f.code.FollowsCallOut(s.pc):
		f.resume = s.pc
	}
	return f
}

// withOwnExit notes that a frame calls a native under an exit header of its own
// making, if it does. sp is as it was before the call was aligned.
func (v *view) withOwnExit(f frame, s site, sp addr) frame {
	h, byHand, ok := v.exitHeader(sp)
	switch {
	case !ok || !byHand || h.next() != f.header || s.interrupted:
	case f.kind == layout.StubFrame:
		f.exits = true
	case f.kind == layout.IonFrame && h.returnTo < s.pc && s.pc-h.returnTo <= maxCallSetup:
		f.exits, f.resume = true, h.returnTo
	case f.code.Class == jitcode.IonIC:
		// The header returns to where the cache rejoins its script's code.
		f = v.callerOf(h)
		f.exits = true
	}
	return f
}

// exitHeader returns the exit header above a footer. byHand says that the code
// pushed it all, so that nothing returns through it.
func (v *view) exitHeader(footer addr) (h header, byHand, ok bool) {
	kind := v.Mem.Reader().Word(footer)
	if h, err := v.headerAt(footer + footerGap); err == nil && kind <= maxFooterCode && h.size == shortHeader && h.caller == layout.StubFrame {
		return h, true, true // any register will do for its return address
	}
	h, ok = v.linkedHeader(footer + footerGap)
	return h, kind <= maxFooterCode && h.size == shortHeader, ok && (kind <= maxFooterCode || v.InEngine(kind))
}

// notFound explains a look ahead that came to nothing.
func (v *view) notFound(code *jitcode.Block, s site) error {
	if _, err := v.Mem.Word(s.sp); err != nil {
		return err
	}
	if s.fp == 0 && code.HasBaselineFrame() {
		return fmt.Errorf("cannot unwind the Baseline code at %v: %s is not known", s.pc, v.code.Arch.Names[v.code.Arch.FP])
	}
	return fmt.Errorf("cannot unwind the JIT code at %v: none of its paths leads to an intact frame", s.pc)
}

// unalign undoes the alignment of the stack for a call to C++, if the site is
// the return from one, and gives sp as it was before.
func (v *view) unalign(code *jitcode.Block, s site) (addr, error) {
	padding, next := code.AddsToSP(s.pc)
	slot := s.sp.Add(padding)
	if !code.Has(next, v.code.PopSP) {
		if padding == wordSize {
			return slot, nil
		}
		return s.sp, nil
	}
	sp, err := v.Mem.Word(slot)
	if err == nil && (sp <= slot || sp > slot+wordSize+target.StackAlignment) {
		return 0, process.Damaged(slot, "%v is not the stack pointer that was saved there", sp)
	}
	return sp, err
}

// ionCallingWasm finds the frame of Ion code that has called a WebAssembly function directly.
// Before frames were chained, it leaves a tagged pointer to its exit header in fp.
func (v *view) ionCallingWasm(code *jitcode.Block, s site) (frame, bool) {
	const maxArgumentCode = 1 << 10
	at := s.fp &^ wasm.ExitTag
	if code.Class != jitcode.Ion || at == s.fp || at < s.sp+footerGap {
		return frame{}, false
	}
	h, ok := v.linkedHeader(at)
	if !ok || h.caller != layout.IonFrame || h.size != shortHeader || s.pc-h.returnTo > maxArgumentCode {
		return frame{}, false
	}
	return v.callerOf(h), true
}
