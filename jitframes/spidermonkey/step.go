package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A link is how a frame returns to its caller.
type link struct {
	slot addr // of the return address; the CFA is one word above
	pc   addr
	// called says that the caller's sp points at a descriptor.
	called bool
	// fp is the caller's rbp, where its layout fixes it.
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
	wasm wasmPlace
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
	if code := v.wasmAt(at.LookupPC()); code != nil {
		found.wasm = wasmPlace{code: code, pc: at.PC, interrupted: at.Interrupted, trapped: by.trapped}
		return found, v.unwindWasm(step, found)
	}
	return found, v.unwindJIT(step, found, by.pc != 0 && !by.trapped)
}

func (v *view) unwindJIT(step *unwind.Step, found *located, called bool) error {
	at := step.Frame
	s := site{pc: at.PC, sp: at.SP, called: called, interrupted: at.Interrupted, regs: &at.Regs}
	s.fp, _ = at.Regs.Get(target.RBP)
	s.bytecode, _ = at.Regs.Get(target.R14)

	f, l, err := v.follow(s)
	found.frame, found.site = f, s
	v.scriptFrames.note(f)
	if f.code != nil {
		at.Start = f.code.start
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
	if l.simulated != nil {
		returnAsSimulated(step, l)
		return nil
	}
	if l.keepsAll {
		step.Keep(step.Arch.Preserved)
	}
	if l.fp != 0 {
		step.Set(target.RBP, l.fp)
	}
	for i, register := range l.saved {
		step.Restore(register, l.savedAt+addr(i)*wordSize)
	}
	return step.Return(l.slot)
}

// follow finds the frame that stands at a site, and how it returns.
func (v *view) follow(s site) (frame, link, error) {
	if code := v.blockAt(s.pc); code != nil && v.layout.frames.chained {
		return v.locateChained(code, s)
	}
	f, err := v.locate(s)
	if err != nil {
		return f, link{}, err
	}
	l, err := v.linkOf(f, s)
	return f, l, err
}

// returnAsSimulated gives the caller the registers that the code ahead will leave it.
func returnAsSimulated(step *unwind.Step, l link) {
	given := target.SetOf(target.RBP)
	if l.keepsAll {
		given |= step.Arch.Preserved
	}
	caller := l.simulated.Only(given)
	caller.SP = l.slot + wordSize
	step.SetCaller(caller)
}

func explain(step *unwind.Step, v *view, f frame, s site) {
	how := "from its registers and the instructions at its pc"
	if v.layout.frames.chained {
		how = "from rbp and the instructions at its pc"
	} else if s.called {
		how = "from the descriptor that it pushed for its callee"
	}
	switch {
	case f.kind == entryFrame:
		step.Notef("entry frame at %v, found %s", f.header, how)
	case f.frameless:
		step.Notef("no header; the return address is at %v, found %s", f.header, how)
	default:
		step.Notef("header at %v, found %s", f.header, how)
		if h, err := v.headerAt(f.header); err == nil && !v.layout.frames.chained {
			step.Notef("its descriptor gives a header of %d bytes, under %d bytes of the caller's", uint64(h.size), uint64(h.locals))
		}
	}
}

// linkOf checks a frame and follows it to its caller.
func (v *view) linkOf(f frame, s site) (link, error) {
	switch {
	case f.kind == entryFrame:
		pc, err := v.entryReturn(f.header)
		return link{slot: f.header + entryReturnOffset, pc: pc, saved: entrySaved[:], savedAt: f.header + entrySavedOffset}, err
	case f.frameless:
		return v.framelessLink(f)
	}
	h, err := v.ownHeader(f)
	if err != nil {
		return link{}, err
	}
	if f.kind == ionFrame || f.kind == baselineFrame || f.borrowed {
		if _, err := v.calleeOf(f); err != nil {
			return link{}, err
		}
	}
	l := link{slot: h.at, pc: h.returnTo, called: true}
	if h.caller == baselineFrame {
		l.fp = h.next() - baselineFPGap
	}
	return l, v.checkReturn(h)
}

// framelessLink follows a bare return address.
func (v *view) framelessLink(f frame) (link, error) {
	l := link{slot: f.header, simulated: f.simulated, keepsAll: f.label == labelEntry || f.label == labelRegExp}
	l.pc = f.simulated.PC
	l.fp, _ = f.simulated.Regs.Get(target.RBP)
	if !v.isGenerated(l.pc) && !(l.keepsAll && v.inEngine(l.pc)) {
		r := v.mem.Reader()
		if r.Word(l.slot); r.Err() != nil {
			return link{}, r.Err()
		}
		return link{}, damaged(l.slot, "its return address %v is not in the engine's code", l.pc)
	}
	return l, nil
}
