package heap

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	maxEnvironments = 256 // blocks that lie between a place and its function

	functionKindMask, arrowKind = 7, 1

	argumentsDataSlot, argumentsOffset = 1, 16 // of an arguments object, and in that data
)

// Slots are the values of one call, as its tier keeps them.
type Slots interface {
	// Passed returns what the caller pushed, where -1 is "this". Assigning to a
	// formal that lives there changes it.
	Passed(i int) Value
	Local(i int) Value
	Environments() Environments
	// ArgumentsObject is undefined if the call has made none.
	ArgumentsObject() Value
}

// Environments are the objects that hold the variables which closures can see.
type Environments struct {
	// Unallocated reads the slots of the innermost ones, which Ion has replaced by their fields. All are calls'.
	Unallocated []func(slot int) Value
	// Innermost is the first that exists, or else says why it is unknown.
	Innermost Value
	// Closure is the function that was called, which leads to the outer ones. It is zero if unknown.
	Closure addr
}

// A Frame is a call with its values.
type Frame struct {
	Heap    *Heap
	Callee  *Callee
	Slots   Slots
	Actuals int
	At      Place
}

// A Scope is the unwind.LocalScope of a frame that is read when it is wanted.
type Scope func() Frame

func (s Scope) Args() []value.Variable { return s().args() }

func (s Scope) Locals() ([]value.Variable, error) { return s().locals() }

// ThisIndex is the argument that is "this".
const ThisIndex = -1

// args lists the values that a call's formals have now, and its further arguments.
func (f Frame) args() []value.Variable {
	h, c, s, actuals, at := f.Heap, f.Callee, f.Slots, f.Actuals, f.At
	if c.Function == 0 || !h.Layout.Values.RestFlag.Known() {
		return nil
	}
	sig := h.signatureOf(c)
	// The signature may have been read for another closure, which a damaged one contradicts.
	if sig == nil || len(sig.formals) != c.Formals {
		// The slots may be stale copies of formals that live elsewhere.
		return js.Args(value.Text(value.Unavailable), max(c.Formals, actuals), func(int) (string, value.Value) { return "", value.Text(value.Unavailable) })
	}
	count, rest := max(c.Formals, actuals), -1
	if sig.hasRest {
		count, rest = c.Formals, c.Formals-1
	}
	// Unlike the others it is read at once, as it is left out if undefined.
	var this value.Value = value.Text(js.Undefined)
	if h.Mem.Probe(func() {
		if x := h.receiver(c, sig, s, at); x != Undefined {
			this = h.valueOf(x)
		}
	}) != nil {
		this = value.Text(value.Unavailable)
	}
	return js.Args(this, count, func(i int) (string, value.Value) {
		if i >= c.Formals {
			return "", h.lazy(func() Value { return h.aliased(sig, s, i) })
		}
		b := sig.formals[i]
		switch {
		case i == rest && !at.Known:
			return b.name, value.Text(value.Unavailable)
		case i == rest && at.Offset <= sig.main:
			return b.name, value.Text(value.Uninitialized)
		}
		return b.name, h.lazy(func() Value { return h.formal(c, sig, s, i, at) })
	})
}

func (h *Heap) receiver(c *Callee, sig *signature, s Slots, at Place) Value {
	r := h.Mem.Reader()
	switch flags := r.U16(h.Layout.Function.Flags.At(r, c.Function)); {
	case r.Err() != nil:
		return Unavailable
	case flags&functionKindMask == arrowKind:
		return Undefined // it ignores what it is passed
	case sig.this == nil, at.inPrologue(sig):
		return s.Passed(ThisIndex)
	}
	return h.bound(c, *sig.this, s)
}

func (at Place) inPrologue(sig *signature) bool { return at.Known && at.Offset < max(sig.main, 1) }

func (h *Heap) formal(c *Callee, sig *signature, s Slots, i int, at Place) Value {
	switch b := sig.formals[i]; {
	case b.home == inArgument:
	case sig.defaults && at.inPrologue(sig):
		return uninitialized
	case !at.Known || at.Offset >= sig.main: // the prologue copies it to its home
		return h.bound(c, b, s)
	}
	x := h.aliased(sig, s, i)
	if x == Undefined && sig.flags&suspendableFlags != 0 {
		return Unavailable // a resumed call is passed dummies
	}
	return x
}

func (h *Heap) bound(c *Callee, b binding, s Slots) Value {
	if b.home == inLocal {
		return s.Local(b.slot)
	}
	return h.variableIn(s.Environments(), c, b.slot)
}

// aliased reads an argument, which a mapped arguments object takes over.
func (h *Heap) aliased(sig *signature, s Slots, i int) Value {
	if sig.flags&mappedFlag == 0 || !sig.hasArgumentsObject {
		return s.Passed(i)
	}
	switch object := s.ArgumentsObject(); {
	case object == Unavailable:
		return Unavailable
	case object.Kind() == TypeObject:
		return h.ValueAt(addr(h.slotOf(object.Cell(), argumentsDataSlot)) + argumentsOffset + addr(i)*wordSize)
	}
	return s.Passed(i)
}

// variableIn finds a call's own environment from its innermost one, and reads a slot.
func (h *Heap) variableIn(all Environments, c *Callee, slot int) Value {
	environment := all.Innermost
	if len(all.Unallocated) > 0 {
		return all.Unallocated[0](slot)
	} else if environment == OptimizedOut {
		return OptimizedOut
	}
	for range maxEnvironments {
		if environment.Kind() != TypeObject {
			break
		}
		at := environment.Cell()
		if h.classOf(at) != classCall {
			environment = h.slotOf(at, enclosingSlot)
			continue
		}
		if owner, err := h.Callee(h.slotOf(at, ownerSlot).Cell()); err == nil && owner.Script == c.Script {
			return h.slotOf(at, slot)
		}
		break
	}
	return Unavailable
}

// FrameSlots are the Slots of either interpreter and of Baseline code.
type FrameSlots struct {
	Heap   *Heap
	Callee *Callee
	Argv   addr
	// The rest is unavailable where the frame may be half built, or half gone.
	Environment, Arguments Value
	Locals                 addr
	LocalStep              int // in bytes
}

func (s *FrameSlots) Passed(i int) Value     { return s.Heap.ValueAt(s.Argv + addr(i*wordSize)) }
func (s *FrameSlots) Local(i int) Value      { return s.Heap.ValueAt(s.Locals + addr(i*s.LocalStep)) }
func (s *FrameSlots) ArgumentsObject() Value { return s.Arguments }

func (s *FrameSlots) Environments() Environments {
	return Environments{Innermost: s.Environment, Closure: s.Callee.Function}
}
