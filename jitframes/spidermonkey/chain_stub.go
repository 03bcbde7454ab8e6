package spidermonkey

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// exitAhead returns the state in which code will return, or else jump on through
// a pointer.
func (v *view) exitAhead(regs target.Registers) (exit machine.SimState, found bool) {
	for f := range machine.Simulate(v.code.Arch, v.Mem, regs, machine.Returns|machine.JumpsThrough|machine.LoadsSP) {
		// A path may make the return address unknown, as by a call while it is in a register.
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
func (v *view) chainedStub(code *jitcode.Block, s site) (frame, link, bool) {
	exit, ok := v.exitAhead(*s.regs)
	if !ok {
		return frame{}, link{}, false
	}
	back := exit.Caller()
	pc, returns := back.PC, exit.Event == machine.Returns
	fp, _ := exit.Regs.Get(v.code.Arch.FP)
	f := frame{label: labelTrampoline, code: code, header: max(exit.SP(), s.sp-wordSize), frameless: true}
	l := link{slot: f.header, pc: pc, fp: fp, simulated: &back}
	if returns && code.Class == jitcode.Shared && v.InEngine(pc) {
		f.label, l.keepsAll = labelEntry, true
		return f, l, true
	}
	if !v.code.IsGenerated(pc) || fp < s.sp {
		return f, l, false
	}
	if _, follows := machine.For(v.code.Arch, v.Mem).CallBefore(pc); !follows && !returns {
		return f, l, false
	}
	isIC := code.Class == jitcode.BaselineIC || v.code.BlockAt(pc).FollowsCallToIC(pc)
	switch {
	case code.Class == jitcode.Shared && exit.Popped > 0:
		f.label = labelExit
	case isIC && fp != s.fp:
		f.label = labelStub
		_, f.exits = v.ownExit(code, s)
	case isIC:
		f.label = labelIC
	}
	return f, l, true
}

// adoptedFrame returns the frame at fp, for a trampoline that was entered by a
// jump and will not return: the handler of exceptions or of bailouts.
func (v *view) adoptedFrame(code *jitcode.Block, s site) frame {
	f := frame{label: labelTrampoline, code: code, header: s.fp + recordGap}
	back := v.Mem.Reader().Word(f.header)
	if v.InEngine(back) {
		return frame{kind: layout.EntryFrame, label: labelEntry, code: code, header: s.fp - v.code.EntryFPOffset}
	}
	// A wrapper's first argument lies where a token would, and may be a function.
	if caller := v.code.BlockAt(back); code.LinksFrame(caller.CalledBefore(back)) || caller.FollowsCallToIC(back) {
		return f
	}
	_, err := v.calleeAt(f.header)
	f.borrowed = err == nil
	return f
}

// chainedRegExp finds the frame of regexp code, which follows the C convention.
// It jumps over its body to its prologue, and pushes the registers that it uses.
func (v *view) chainedRegExp(code *jitcode.Block, s site) (frame, link, error) {
	f := frame{label: labelRegExp, code: code, header: v.headerInCode(code, s), frameless: true}
	prologue := cmp.Or(code.JumpAt(code.Start), code.Start)
	if !code.LinksFrame(prologue) || f.header < s.sp {
		return f, link{}, fmt.Errorf("cannot unwind %v: the regexp code has an unknown prologue, or its frame pointer is unknown", s.pc)
	}
	pushed := []target.Reg{v.code.Arch.FP}
	for reg, pc := v.code.Transfer(isa.Store, prologue+addr(len(v.code.LinkFrame))); code.Contains(pc) && len(pushed) < target.MaxRegs; reg, pc = v.code.Transfer(isa.Store, pc) {
		pushed = append(pushed, reg)
	}
	// Those that are not yet pushed, or are popped again, hold the caller's values.
	pushed = pushed[:min(len(pushed), int((f.header-s.sp)/wordSize))]
	slices.Reverse(pushed)
	r := v.Mem.Reader()
	l := link{slot: f.header, pc: r.Word(f.header), keepsAll: true, saved: pushed, savedAt: f.header - addr(len(pushed))*wordSize}
	return f, l, r.Err()
}
