package v8

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A stop says how a frame differs from a complete one.
type stop struct {
	// unbuilt means that the frame is missing or half made, so only its code can name it.
	unbuilt bool
	// rebuilt means that the deoptimiser has made it an interpreted frame, which has yet to run.
	rebuilt bool
	// function is the JSFunction whose call the code has in hand, if that is known.
	function addr
	// instances are words, one of which may be the WebAssembly instance that holds the code.
	instances []addr
	// handler is set in an interpreted frame whose bytecode offset may be stale.
	handler *runningHandler
}

// unwindStop finds the caller of a frame that is not complete, and reports whether it was one.
func (r *runtime) unwindStop(step *unwind.Step, f *frame) (bool, error) {
	at := step.Frame
	role := roleOf(f.builtin.name)
	switch {
	case role == deoptimises:
		return true, r.unwindDeoptimiser(step, f)
	case !f.inBuiltin() && f.deoptimisingSP == at.SP:
		// It has left its code through an exit, which is not a call like others.
		f.interrupted = true
		return false, nil
	case role == interprets && !f.interrupted:
		if f.handler != nil && f.handler.interpreterFP == f.fp {
			f.stop, f.handler = &stop{handler: f.handler}, nil
		}
		return false, nil
	case !f.interrupted && !r.mayLackFrame(at, f):
		return r.unwindBorrowed(step, f, role)
	case role == entersV8:
		f.stop = &stop{unbuilt: true}
		return true, r.unwindEntry(step)
	}
	found, ok := r.findReturn(at, f, role)
	if !ok {
		f.stop = &stop{unbuilt: true}
		return true, fmt.Errorf("the code at %v does not show where its return address is", at.PC)
	}
	if found.ownsFrame {
		f.fp = found.fp()
	}
	if role == handlesBytecode {
		r.noteHandler(step, f, found)
	}
	if !found.ownsFrame {
		f.stop = r.unbuiltStop(step, found.SP, found.fp())
		step.Notef("no frame of its own: the code ahead returns to %v", found.PC)
		step.SetCaller(found.CallerState)
		return true, nil
	}
	if done, err := r.unwindBorrowed(step, f, role); done {
		return true, err
	}
	err := r.unwindComplete(step, f)
	if f.fp-at.SP < r.headerSize(f, role) {
		f.stop = r.unbuiltStop(step, f.fp+receiverSlot, r.mem.Reader().Word(f.fp+callerFPSlot))
	}
	return true, err
}

// unbuiltStop gathers what may help to name code with no frame, given its caller's sp and fp.
func (r *runtime) unbuiltStop(step *unwind.Step, callerSP, callerFP addr) *stop {
	function, _ := step.Frame.Regs.Get(functionRegister)
	// It was passed in a register, is left in a frame just taken down, or is the caller's too.
	passed, _ := step.Stopped.Get(wasmInstanceRegister)
	left, callers := r.mem.Reader().Word(callerSP.Add(wasmInstanceSlot-receiverSlot)), r.mem.Reader().Word(callerFP.Add(wasmInstanceSlot))
	return &stop{unbuilt: true, function: function, instances: []addr{passed, left, callers}}
}

// headerSize is how much a frame must have pushed below fp before it can be read.
func (r *runtime) headerSize(f *frame, role role) addr {
	switch {
	case role == interprets:
		return addr(-r.layout.bytecodeOffsetSlot)
	case f.kind == wasmFrame:
		return addr(-r.layout.functionSlot)
	case f.kind == scriptFrame:
		return addr(-r.layout.functionSlot) + wordSize // and the count of arguments
	}
	return addr(-r.layout.markerSlot)
}

// mayLackFrame reports whether a frame that has made a call may have done so without building itself.
func (r *runtime) mayLackFrame(at *unwind.Frame, f *frame) bool {
	if !f.inBuiltin() && !r.isReturnAddress(r.mem.Reader().Word(at.SP)) {
		return false
	}
	callee := r.calleeRole(at.PC)
	return f.inBuiltin() && callee == needsNoFrame || callee == buildsCaller
}

// unwindBorrowed unwinds a builtin that runs in the frame of a script function,
// which has jumped to it or is about to be jumped to. It reports whether f is one.
func (r *runtime) unwindBorrowed(step *unwind.Step, f *frame, role role) (bool, error) {
	if !role.sharesFrame() {
		return false, nil
	}
	read := r.mem.Reader()
	if role == resumesFrame && !r.isReturnAddress(read.Word(f.fp+returnSlot)) && r.isReturnAddress(read.Word(f.fp+returnSlot+wordSize)) {
		// It saved the accumulator before it made a frame of its own.
		f.stop = &stop{unbuilt: true}
		step.Set(target.RBP, read.Word(f.fp+callerFPSlot))
		return true, step.Return(f.fp + returnSlot + wordSize)
	}
	if kind, _ := r.kindAt(f.fp); kind != scriptFrame || f.fp < step.Frame.SP+addr(-r.layout.functionSlot) {
		return false, nil
	}
	f.stop = &stop{
		function: read.Word(f.fp.Add(r.layout.functionSlot)),
		rebuilt:  role == resumesFrame && !f.interrupted && step.Frame.PC == f.builtin.start && r.isInterpreted(f.fp),
	}
	return true, r.unwindComplete(step, f)
}

// unwindEntry unwinds JSEntry by running it to its end, where the C caller's registers are all back.
func (r *runtime) unwindEntry(step *unwind.Step) error {
	if exit := machine.First(step.Arch, r.mem, step.Frame.Regs, machine.Returns); exit != nil {
		step.SetFrom(&exit.Regs, step.Arch.Preserved)
		return step.Return(exit.SP())
	}
	return fmt.Errorf("the entry to V8 at %v does not lead to a return", step.Frame.PC)
}
