package registered

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// LuaJIT registers its traces with no rule. A trace has no return address of its own: it
// extends the interpreter's C frame, which names a lua_State that lists the frame in turn.
// These offsets are those of LuaJIT 2.1 on x86-64 with 64-bit references.
const (
	cframeState, cframePrevious, cframeSaved, cframeReturn = 16, 32, 40, 72
	stateGlobals, stateCFrame                              = 16, 80
	// cframeFlags are the low bits of a pointer to a C frame.
	cframeFlags = 3

	// dispatchRegister points a little beyond the global state wherever a trace runs.
	dispatchRegister    = target.R14
	maxDispatchDistance = 16 << 10
	// maxTraceFrame is above the 256 spill slots of four bytes that a trace may have.
	maxTraceFrame = 2 << 10
	maxCFrames    = 256
)

// cframeRegisters are saved from cframeSaved up.
var cframeRegisters = []target.Reg{target.R14, target.R15, target.RBX, target.RBP}

// isRuleless reports whether libgcc has an entry for a pc for which there is no rule.
func (c *Code) isRuleless(pc target.Addr) bool {
	return c.space.Arch == target.AMD64 && c.ruleless.Get(c.space.Mem, pc, func() bool {
		_, ok := c.libgcc.entry(pc)
		return ok
	})
}

// unwindTrace finds the caller of LuaJIT's interpreter, or declines if the frame is no trace.
func (c *Code) unwindTrace(step *unwind.Step) error {
	dispatch, known := step.Frame.Regs.Get(dispatchRegister)
	if !known {
		return unwind.ErrDeclined
	}
	for cframe := step.Frame.SP; cframe-step.Frame.SP < maxTraceFrame; cframe += target.WordSize {
		state, err := step.Mem.Word(cframe + cframeState)
		if err != nil {
			break
		}
		var isLive bool // most words that are tried are no pointers, and a match is checked
		if _ = step.Mem.Probe(func() { isLive = c.isLiveCFrame(cframe, state, dispatch) }); !isLive {
			continue
		}
		step.Notef("this is a LuaJIT trace, in the interpreter's C frame at %v that the lua_State at %v lists", cframe, state)
		for i, reg := range cframeRegisters {
			step.Restore(reg, cframe+cframeSaved+target.Addr(i)*target.WordSize)
		}
		return step.Return(cframe + cframeReturn)
	}
	return unwind.ErrDeclined
}

// isLiveCFrame cannot be misled by stale words, since a state lists only the frames that are in use.
func (c *Code) isLiveCFrame(cframe, state, dispatch target.Addr) bool {
	read := c.space.Mem.Reader()
	if dispatch-read.Word(state+stateGlobals) > maxDispatchDistance {
		return false
	}
	listed := read.Word(state+stateCFrame) &^ cframeFlags
	for n := 0; listed != 0 && listed < cframe && n < maxCFrames; n++ {
		listed = read.Word(listed+cframePrevious) &^ cframeFlags
	}
	if listed != cframe {
		return false
	}
	_, followsCall := machine.For(c.space.Arch, c.space.Mem).CallBefore(read.Word(cframe + cframeReturn))
	return followsCall && read.Err() == nil
}
