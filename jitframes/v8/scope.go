package v8

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

const maxArgumentCount = 1 << 24

// A scope is the unwind.LocalScope of a script call.
type scope struct {
	*frame
	place heap.Place
	// state is nil unless the code is optimised. Away from a call it is empty.
	state   *code.State
	inlined bool
}

func (s *scope) closure() addr {
	if s.inlined {
		closure, _ := s.code.Tagged(s.state.Values[0], s.fp+returnSlot)
		return closure
	}
	return s.word(s.fp, functionSlot)
}

// context finds the call's current one, or else says what stands for its variables.
func (s *scope) context() (context addr, missing string) {
	if s.state == nil {
		return s.word(s.fp, markerSlot), value.Unavailable
	} else if s.state.Values == nil {
		return 0, value.Unavailable
	}
	context, _ = s.code.Tagged(s.state.Context, s.fp+returnSlot)
	if s.code.Show(s.state.Context, s.fp+returnSlot) == value.Text(value.OptimizedOut) {
		return 0, value.OptimizedOut
	}
	return context, value.Unavailable
}

func (s *scope) Locals() ([]value.Variable, error) {
	context, missing := s.context()
	return s.heap.Locals(heap.Standing{Callee: s.closure(), Context: context, Missing: missing, Place: s.place})
}

// Args knows what optimised code has assigned to a formal only from its state, as it leaves the stack slots as they were passed.
func (s *scope) Args() []value.Variable {
	const firstFormal = 2 // after the closure and the receiver
	p := heap.Passed{Callee: s.closure(), Context: s.context}
	if s.inlined {
		return s.inlinedArgs(p, s.state.Values)
	}
	if p.Optimised = s.state != nil; p.Optimised {
		for i := firstFormal; i < len(s.state.Values); i++ {
			p.Current = append(p.Current, s.code.Show(s.state.Values[i], s.fp+returnSlot))
		}
	}
	p.Count = int(int32(s.word(s.fp, argumentCountSlot))) - 1
	return s.stackedArgs(p, s.fp+receiverSlot)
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
	p.This = value.Text(value.Unavailable)
	if tagged, err := f.mem.Word(receiver); err == nil {
		p.This = f.heap.Receiver(tagged)
	}
	p.Value = func(i int) value.Value { return f.heap.ValueAt(receiver + addr(1+i)*wordSize) }
	return f.heap.Args(p)
}

// inlinedArgs lists those of a call that has no frame, from its closure, receiver and arguments.
func (f *frame) inlinedArgs(p heap.Passed, values []code.Value) []value.Variable {
	base, args := f.fp+returnSlot, values[2:]
	p.This, p.Count = f.code.Show(values[1], base), len(args)
	if tagged, ok := f.code.Tagged(values[1], base); ok {
		p.This = f.heap.Receiver(tagged)
	}
	p.Value = func(i int) value.Value {
		if i >= len(args) {
			return value.Text(js.Undefined) // it was not passed
		}
		return f.code.Show(args[i], base)
	}
	return f.heap.Args(p)
}
