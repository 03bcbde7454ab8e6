package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A site is where a frame stands.
type site struct {
	pc, sp addr
	fp     addr // zero if unknown
	// bytecode is the register in which the Baseline Interpreter keeps its place;
	// zero if unknown.
	bytecode addr
	// called says that the frame was reached through its callee's header, whose
	// descriptor is then at sp.
	called bool
	// interrupted says that pc is the next instruction to run, not a return address.
	interrupted bool
	// regs has all that the frame knows; nil if that is only the above.
	regs *target.Registers
}

// bytecodeIn returns the Baseline Interpreter's place, or zero early in its
// prologue, where the register may still hold the caller's.
func (s site) bytecodeIn(interpreter *block) addr {
	const maxFrameSetup = 256
	if s.pc < interpreter.prologue+maxFrameSetup {
		return 0
	}
	return s.bytecode
}

func (s site) registers() (regs target.Registers) {
	if s.regs != nil {
		return *s.regs
	}
	regs.Set(target.RIP, s.pc)
	regs.Set(target.RSP, s.sp)
	if s.fp != 0 {
		regs.Set(target.RBP, s.fp)
	}
	return regs
}

// A frame is a pc with the place that it will return through.
type frame struct {
	kind frameType // noFrame for code that no descriptor ever names
	// label names the frames of the engine's own code.
	label string
	code  *block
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
	stubFrame: labelStub, entryFrame: labelEntry, rectifierFrame: labelRectifier,
	icCallFrame: labelICCall, wasmFrame: labelWasm,
}

// callerOf returns the frame that pushed a header.
func (v *view) callerOf(h header) frame {
	f := frame{kind: h.caller, label: labels[h.caller], code: v.blockAt(h.returnTo), header: h.next(), resume: h.returnTo}
	if h.caller == entryFrame {
		f.header -= v.layout.frames.entryOverlap
	}
	return f
}
