package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// A site is where a frame stands.
type site struct {
	pc, sp addr
	fp     addr // zero if unknown
	// called says that the frame was reached through its callee's header, whose
	// descriptor is then at sp.
	called bool
	// interrupted says that pc is the next instruction to run, not a return address.
	interrupted bool
	regs        *target.Registers
}

// siteOf returns the site that has a frame's registers.
func (v *view) siteOf(at *unwind.Frame, called bool) site {
	fp, _ := at.Regs.Get(v.code.Arch.FP)
	return site{pc: at.PC, sp: at.SP, fp: fp, called: called, interrupted: at.Interrupted, regs: &at.Regs}
}

// A frame is a pc with the place that it will return through.
type frame struct {
	kind layout.FrameType // layout.NoFrame for code that no descriptor ever names
	// label names the frames of the engine's own code.
	label string
	code  *jitcode.Block
	// header is the frame's own header. In a frameless one it is a bare return
	// address, and in an entry frame the base of the saved registers.
	header    addr
	frameless bool
	// resume is the address that a script frame's call returns to, by which the
	// engine keys its tables; zero away from a call.
	resume addr
	// borrowed says that the engine's code runs on a script's frame, having been
	// entered by a jump.
	borrowed bool
	// exits says that the code called C++ under an exit header of its own making,
	// which nothing returns through and so is no machine frame.
	exits bool
	// simulated has the registers that a frameless one will return with. The return
	// address may be on its way through one of them, and not in its slot.
	simulated *machine.CallerState
}

// runsScript reports whether the frame stands for a script's call.
func (f *frame) runsScript() bool { return f.code != nil && (f.label == "" || f.borrowed) }

// The labels of the engine's own frames.
const (
	labelExit       = "Exit"
	labelStub       = "BaselineStub"
	labelRectifier  = "Rectifier"
	labelICCall     = "IonICCall"
	labelEntry      = "Entry"
	labelRegExp     = "RegExp"
	labelIC         = "IC"
	labelTrampoline = "Trampoline"
	labelBailout    = "Bailout"
	labelWasm       = "Wasm"
	labelUnknown    = "Unknown"
)

var labels = [...]string{
	layout.StubFrame: labelStub, layout.EntryFrame: labelEntry, layout.RectifierFrame: labelRectifier,
	layout.ICCallFrame: labelICCall, layout.WasmFrame: labelWasm,
}

// callerOf returns the frame that pushed a header.
func (v *view) callerOf(h header) frame {
	f := frame{kind: h.caller, label: labels[h.caller], code: v.code.BlockAt(h.returnTo), header: h.next(), resume: h.returnTo}
	if overlap, ok := v.Layout.Frames.EntryOverlap.Lookup(); ok && h.caller == layout.EntryFrame {
		f.header -= addr(overlap)
	}
	return f
}
