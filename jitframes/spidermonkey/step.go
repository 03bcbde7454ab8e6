package spidermonkey

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/wasm"
)

// A link is how a frame returns to its caller.
type link struct {
	slot addr // of the return address; the CFA is one word above
	pc   addr
	// called says that the caller's sp points at a descriptor.
	called bool
	// fp is the caller's frame pointer, where its layout fixes it.
	fp addr
	// saved lists the registers stored from savedAt up.
	saved   []target.Reg
	savedAt addr
	// keepsAll says that the callee-saved registers which are not in saved still
	// hold the caller's values.
	keepsAll bool
	// simulated holds the caller's registers if they were found by running the code
	// ahead. keepsAll then says that the callee-saved ones among them count.
	simulated *machine.CallerState
}

// located is the engine's unwind.Activation.
type located struct {
	view  *view
	frame frame
	site  site
	// wasm is set in place of those two for WebAssembly.
	wasm wasm.Place
	// caller is the next frame, if it was reached through a header or a trap.
	caller reached
}

type reached struct {
	pc, sp  addr
	trapped bool
}

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	v, at := r.view(), step.Frame
	found, by := &located{view: v}, reached{}
	if inner, ok := step.Inner.(*located); ok && inner.caller.pc == at.PC && inner.caller.sp == at.SP {
		by = inner.caller
	}
	if code := v.wasm.At(at.LookupPC()); code != nil {
		found.wasm = wasm.Place{Code: code, PC: at.PC, Interrupted: at.Interrupted, Trapped: by.trapped}
		return found, v.unwindWasm(step, found)
	}
	return found, v.unwindJIT(step, found, by.pc != 0 && !by.trapped)
}

func (v *view) unwindWasm(step *unwind.Step, found *located) error {
	code := found.wasm.Code
	step.Frame.Start = code.Start
	caller, err := v.wasm.CallerOf(found.wasm, step.Frame)
	if err == nil && caller.ViaHeader {
		_, err = v.checkedHeader(frame{header: caller.SP - wordSize})
	}
	if err != nil {
		return err
	}
	if step.Tracing() {
		step.Notef("WebAssembly code from %v to %v; its caller was found %s", code.Start, code.End, caller.How)
	}
	if caller.Trapped || caller.ViaHeader {
		found.caller = reached{caller.PC, caller.SP, caller.Trapped}
	}
	step.SetCaller(caller.CallerState)
	return nil
}

func (v *view) unwindJIT(step *unwind.Step, found *located, called bool) error {
	s := v.siteOf(step.Frame, called)
	f, l, err := v.follow(s)
	found.frame, found.site = f, s
	if f.runsScript() {
		v.activations.NoteScriptFrame(f.header)
	}
	if f.code != nil {
		step.Frame.Start = f.code.Start
	}
	if err != nil {
		return err
	}
	if step.Tracing() {
		explain(step, v, f, s)
	}
	if l.called {
		found.caller = reached{pc: l.pc, sp: l.slot + wordSize}
	}
	var kept target.RegSet
	if l.keepsAll {
		kept = step.Arch.Preserved
	}
	if l.simulated != nil {
		caller := l.simulated.Only(kept | target.SetOf(v.code.Arch.FP))
		caller.SP = l.slot + wordSize
		step.SetCaller(caller)
		return nil
	}
	step.Keep(kept)
	if l.fp != 0 {
		step.Set(v.code.Arch.FP, l.fp)
	}
	for i, register := range l.saved {
		step.Restore(register, l.savedAt+addr(i)*wordSize)
	}
	return step.Return(l.slot)
}

// follow finds the frame that stands at a site, and how it returns.
func (v *view) follow(s site) (frame, link, error) {
	if code := v.code.BlockAt(s.pc); code != nil && v.Layout.Frames.Chained {
		return v.locateChained(code, s)
	}
	f, err := v.locate(s)
	if err != nil {
		return f, link{}, err
	}
	l, err := v.linkOf(f, s)
	return f, l, err
}

func explain(step *unwind.Step, v *view, f frame, s site) {
	how := "from its registers and the instructions at its pc"
	if v.Layout.Frames.Chained {
		how = "from the frame pointer and the instructions at its pc"
	} else if s.called {
		how = "from the descriptor that it pushed for its callee"
	}
	switch {
	case f.kind == layout.EntryFrame:
		step.Notef("entry frame at %v, found %s", f.header, how)
	case f.frameless:
		step.Notef("no header; the return address is at %v, found %s", f.header, how)
	default:
		step.Notef("header at %v, found %s", f.header, how)
		if h, err := v.headerAt(f.header); err == nil && !v.Layout.Frames.Chained {
			step.Notef("its descriptor gives a header of %d bytes, under %d bytes of the caller's", uint64(h.size), uint64(h.locals))
		}
	}
}

// linkOf checks a frame and follows it to its caller.
func (v *view) linkOf(f frame, s site) (link, error) {
	switch {
	case f.kind == layout.EntryFrame:
		pc, err := v.entryReturn(f.header)
		return link{slot: f.header + v.code.EntryReturnOffset, pc: pc, saved: v.code.EntrySaved, savedAt: f.header + v.code.EntrySavedOffset}, err
	case f.frameless:
		return v.framelessLink(f)
	}
	h, err := v.ownHeader(f)
	if err != nil {
		return link{}, err
	}
	if f.kind == layout.IonFrame || f.kind == layout.BaselineFrame || f.borrowed {
		if _, err := v.calleeOf(f); err != nil {
			return link{}, err
		}
	}
	l := link{slot: h.at, pc: h.returnTo, called: true}
	if h.caller == layout.BaselineFrame {
		l.fp = h.next() - recordGap
	}
	return l, v.checkReturn(h)
}

// framelessLink follows a bare return address.
func (v *view) framelessLink(f frame) (link, error) {
	l := link{slot: f.header, simulated: f.simulated, keepsAll: f.label == labelEntry || f.label == labelRegExp}
	l.pc = f.simulated.PC
	l.fp, _ = f.simulated.Regs.Get(v.code.Arch.FP)
	if !v.code.IsGenerated(l.pc) && !(l.keepsAll && v.InEngine(l.pc)) {
		_, unreadable := v.Mem.Word(l.slot)
		return link{}, cmp.Or(unreadable, process.Damaged(l.slot, "its return address %v is not in the engine's code", l.pc))
	}
	return l, nil
}
