package v8

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

const maxArgumentCount = 1 << 24

// Args implements unwind.Scope for a script frame whose code assigns to a formal in its stack slot.
func (f *frame) Args() []value.Variable { return f.scriptArgs(heap.Passed{}) }

// optimisedArgs is for code that leaves the stack slots as they were passed. What it
// has assigned is known only from the values of a translation, which may be nil.
func (f *frame) optimisedArgs(values []code.Value) []value.Variable {
	const firstFormal = 2 // after the closure and the receiver
	p := heap.Passed{Optimised: true}
	for i := firstFormal; i < min(len(values), firstFormal+value.MaxArgs); i++ {
		p.Current = append(p.Current, f.code.Show(values[i], f.fp+returnSlot))
	}
	return f.scriptArgs(p)
}

func (f *frame) scriptArgs(p heap.Passed) []value.Variable {
	p.Callee, p.Count = f.word(f.fp, functionSlot), int(int32(f.word(f.fp, argumentCountSlot)))-1
	if !p.Optimised {
		p.Context = f.fp.Add(markerSlot)
	}
	return f.stackedArgs(p, f.fp+receiverSlot)
}

// exitArgs lists what a script has passed to a builtin that is written in C++.
func (f *frame) exitArgs() []value.Variable {
	extra, known := f.layout.Frame.ExitArguments.Lookup()
	if !known {
		return nil
	}
	p := heap.Passed{Callee: f.word(f.fp, exitCalleeSlot), Count: heap.SmiValue(f.word(f.fp, exitCountSlot)) - extra - 1}
	return f.stackedArgs(p, f.fp+receiverSlot+addr(extra)*wordSize)
}

// stackedArgs reads the arguments that follow a receiver. A caller pads them with undefined, up to the count of formals.
func (f *frame) stackedArgs(p heap.Passed, receiver addr) []value.Variable {
	if p.Count < 0 || p.Count > maxArgumentCount {
		return nil
	}
	p.This = value.Unavailable
	if tagged, err := f.mem.Word(receiver); err == nil {
		p.This = f.heap.Receiver(tagged)
	}
	p.Value = func(i int) string { return f.heap.ValueAt(receiver + addr(1+i)*wordSize) }
	return f.heap.Args(p)
}

// inlinedArgs lists those of a call that has no frame, from its closure, receiver and arguments.
func (f *frame) inlinedArgs(values []code.Value) []value.Variable {
	base, args := f.fp+returnSlot, values[2:]
	p := heap.Passed{This: f.code.Show(values[1], base), Count: len(args)}
	p.Callee, _ = f.code.Tagged(values[0], base)
	if tagged, ok := f.code.Tagged(values[1], base); ok {
		p.This = f.heap.Receiver(tagged)
	}
	p.Value = func(i int) string {
		if i >= len(args) {
			return js.Undefined // it was not passed
		}
		return f.code.Show(args[i], base)
	}
	return f.heap.Args(p)
}
