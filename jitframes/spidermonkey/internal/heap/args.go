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
	// Variable returns a slot of the call's own environment.
	Variable(slot int) Value
	// ArgumentsObject is undefined if the call has made none.
	ArgumentsObject() Value
}

// ThisIndex is the argument that is "this".
const ThisIndex = -1

// Args lists the values that a call's formals have now, and its further arguments.
func (h *Heap) Args(c *Callee, s Slots, actuals int, at Place) []value.Variable {
	if c.Function == 0 || !h.Layout.Values.RestFlag.Known() {
		return nil
	}
	sig := h.signatureOf(c)
	// The signature may have been read for another closure, which a damaged one contradicts.
	if sig == nil || len(sig.formals) != min(c.Formals, value.MaxArgs) {
		// The slots may be stale copies of formals that live elsewhere.
		return js.Args(value.Text(value.Unavailable), c.Formals, func(int) (string, value.Value) { return "", value.Text(value.Unavailable) })
	}
	count, rest := max(c.Formals, actuals), -1
	if sig.hasRest {
		count, rest = c.Formals, c.Formals-1
	}
	// Unlike the others it is read at once, as it is left out if undefined.
	var this string
	if h.Mem.Probe(func() { this = h.show(h.receiver(c, sig, s, at)) }) != nil {
		this = value.Unavailable
	}
	return js.Args(value.Text(this), count, func(i int) (string, value.Value) {
		if i >= c.Formals {
			return "", value.Lazy(func() string { return h.show(h.aliased(sig, s, i)) })
		}
		b := sig.formals[i]
		switch {
		case i == rest && !at.Known:
			return b.name, value.Text(value.Unavailable)
		case i == rest && at.Offset <= sig.main:
			return b.name, value.Text(value.Uninitialized)
		}
		return b.name, value.Lazy(func() string { return h.show(h.formal(sig, s, i, at)) })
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
	return sig.this.read(s)
}

func (at Place) inPrologue(sig *signature) bool { return at.Known && at.Offset < max(sig.main, 1) }

func (h *Heap) formal(sig *signature, s Slots, i int, at Place) Value {
	switch b := sig.formals[i]; {
	case b.home == inArgument:
	case sig.defaults && at.inPrologue(sig):
		return uninitialized
	case !at.Known || at.Offset >= sig.main: // the prologue copies it to its home
		return b.read(s)
	}
	x := h.aliased(sig, s, i)
	if x == Undefined && sig.flags&suspendableFlags != 0 {
		return Unavailable // a resumed call is passed dummies
	}
	return x
}

func (b binding) read(s Slots) Value {
	if b.home == inLocal {
		return s.Local(b.slot)
	}
	return s.Variable(b.slot)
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

// VariableIn finds a call's own environment from its innermost one, and reads a slot.
func (h *Heap) VariableIn(environment Value, c *Callee, slot int) Value {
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
func (s *FrameSlots) Variable(i int) Value   { return s.Heap.VariableIn(s.Environment, s.Callee, i) }
func (s *FrameSlots) ArgumentsObject() Value { return s.Arguments }
