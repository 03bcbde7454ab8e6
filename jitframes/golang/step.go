package golang

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/golang/internal/pclntab"
)

type activation struct {
	*place
	walkState
}

// A walkState is what the frames so far say of those to come.
type walkState struct {
	// systemSP, unless zero, is the thread's, as it was before any callbacks that the walk has passed.
	systemSP addr
	// scheduled means that the thread has let go of the goroutine that changed to its stack.
	scheduled bool
	// recovering means that it may be changing where that goroutine will go on.
	recovering bool
	// injecting means that a handler may be half way through making the next interrupted frame seem to call.
	injecting bool
}

// Unwind implements unwind.Unwinder.
func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	frame := step.Frame
	if err := r.findText(); err != nil {
		step.Frame.Via = ""
		return nil, fmt.Errorf("the Go code at %v cannot be unwound: %w", frame.PC, err)
	}
	at := r.placeOf(frame.LookupPC())
	frame.Start = at.start
	var state walkState
	if inner, ok := step.Inner.(*activation); ok {
		state = inner.walkState
	}
	err := r.unwindAt(step, at, &state)
	if state == (walkState{}) {
		return &at.plain, err
	}
	return &activation{at, state}, err
}

func (r *runtime) unwindAt(step *unwind.Step, at *place, state *walkState) error {
	frame, sp := step.Frame, step.Frame.SP
	if frame.Interrupted {
		// The handler pushes the pc, and only then changes it.
		if state.injecting {
			if top, _ := step.Mem.Word(sp); top == frame.PC {
				sp += target.WordSize
			}
		}
		*state = walkState{systemSP: state.systemSP, injecting: at.role == injects}
	}
	state.scheduled = state.scheduled || at.role == schedules
	state.recovering = state.recovering || at.role == recovers
	switch {
	case at.role == calledFromC:
		return r.bySimulation(step)
	case at.role == entryPoint, at.Flags&pclntab.TopFrame != 0:
		step.Notef("this function starts a goroutine or a thread, so it has no caller")
		frame.CFA = sp + at.size + target.WordSize
		return unwind.ErrOutermost
	case at.Flags&pclntab.WritesSP != 0:
		return r.unwindSwitch(step, at, state)
	}
	if at.role == injected {
		step.InterruptCaller()
	}
	return r.byFrameSize(step, at, sp)
}

// byFrameSize unwinds a frame that lies at sp.
func (r *runtime) byFrameSize(step *unwind.Step, at *place, sp addr) error {
	if !at.sized {
		return fmt.Errorf("the table of Go's functions has no frame size for %v", step.Frame.PC)
	}
	if step.Tracing() {
		step.Notef("the table of Go's functions gives a frame of %d bytes, which lies at %v", at.size, sp)
	}
	switch fp := step.Arch.FP; {
	case at.Flags&pclntab.Assembly != 0: // it may do with the frame pointer as it likes
	case at.size == 0:
		step.Keep(target.SetOf(fp))
	case !step.Frame.Interrupted:
		step.Restore(fp, sp+at.size-target.WordSize)
	}
	return step.Return(sp + at.size)
}

// bySimulation runs a function on to its return. That suits those which call nothing but C, or restore C's registers.
func (r *runtime) bySimulation(step *unwind.Step) error {
	step.Notef("this function is followed on to its return")
	var end *machine.SimState
	fault := step.Mem.TrackReadFaults(func() { end = machine.First(step.Arch, step.Mem, step.Frame.Regs, machine.Returns) })
	if end != nil && end.Target != 0 {
		step.SetCaller(end.Caller().Only(step.Arch.Preserved))
		return nil
	}
	if fault != nil {
		return fault
	}
	for reg := range step.Arch.Preserved.All() {
		if reg != step.Arch.TLS && !step.Frame.Regs.Known().Has(reg) {
			return fmt.Errorf("the frame at %v has moved sp, and may keep it in %s, %w", step.Frame.PC, step.Arch.Names[reg], unwind.ErrNotRecovered)
		}
	}
	return fmt.Errorf("the frame at %v has moved sp, and its code does not show where from", step.Frame.PC)
}

// ThreadSP implements unwind.StackSwitcher.
func (r *runtime) ThreadSP(frame *unwind.Frame) (sp, depth addr) {
	if r.text == nil || !r.version.Known() {
		return 0, 0
	}
	in := r.mem.Reader()
	on := r.threadOf(in, frame.CFA-1)
	if in.Err() != nil {
		return 0, 0
	}
	if a, ok := frame.Activation.(*activation); ok && a.systemSP != 0 {
		on.systemSP = a.systemSP
	}
	return on.systemSP, on.stackHigh - (frame.CFA - 1)
}
