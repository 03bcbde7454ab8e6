package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const maxEnvironments = 256 // blocks that lie between a place and its function

// slots are the values of one call, as its tier keeps them.
type slots interface {
	// passed returns what the caller pushed, where -1 is "this". Assigning to a
	// formal that lives there changes it.
	passed(i int) boxed
	local(i int) boxed
	// variable returns a slot of the call's own environment.
	variable(slot int) boxed
	// argumentsObject is undefined if the call has made none.
	argumentsObject() boxed
}

const thisIndex = -1

// A place is a call's offset in its bytecode, if known.
type place struct {
	offset addr
	known  bool
}

// hasArguments reports whether a callee is a function whose values can be read.
func (v *view) hasArguments(c *callee) bool {
	return c.function != 0 && v.layout.values != valueLayout{}
}

// args lists the values that a call's formals have now, and its further arguments.
func (v *view) args(c *callee, s slots, actuals int, at place) []value.Variable {
	sig := v.signatureOf(c)
	// The signature may have been read for another closure, which a damaged one contradicts.
	if sig == nil || len(sig.formals) != min(c.formals, value.MaxArgs) {
		// The slots may be stale copies of formals that live elsewhere.
		return js.Args(value.Unavailable, c.formals, func(int) (string, value.Value) { return "", value.Text(value.Unavailable) })
	}
	count, rest := max(c.formals, actuals), -1
	if sig.flags&v.layout.values.restFlag != 0 {
		count, rest = c.formals, c.formals-1
	}
	return js.Args(v.show(v.receiver(c, sig, s, at)), count, func(i int) (string, value.Value) {
		if i >= c.formals {
			return "", value.Lazy(func() string { return v.show(v.aliased(sig, s, i)) })
		}
		b := sig.formals[i]
		switch {
		case i == rest && !at.known:
			return b.name, value.Text(value.Unavailable)
		case i == rest && at.offset <= sig.main:
			return b.name, value.Text(value.Uninitialized)
		}
		return b.name, value.Lazy(func() string { return v.show(v.formal(sig, s, i, at)) })
	})
}

func (v *view) receiver(c *callee, sig *signature, s slots, at place) boxed {
	switch flags, err := v.mem.Uint(c.function+v.layout.function.flags, 2); {
	case err != nil:
		return unavailable
	case flags&functionKindMask == arrowKind:
		return undefinedValue // it ignores what it is passed
	case sig.this == nil, at.inPrologue(sig):
		return s.passed(thisIndex)
	}
	return sig.this.read(s)
}

func (at place) inPrologue(sig *signature) bool { return at.known && at.offset < max(sig.main, 1) }

func (v *view) formal(sig *signature, s slots, i int, at place) boxed {
	switch b := sig.formals[i]; {
	case b.home == inArgument:
	case sig.defaults && at.inPrologue(sig):
		return uninitialized
	case !at.known || at.offset >= sig.main: // the prologue copies it to its home
		return b.read(s)
	}
	x := v.aliased(sig, s, i)
	if x == undefinedValue && sig.flags&suspendableFlags != 0 {
		return unavailable // a resumed call is passed dummies
	}
	return x
}

func (b binding) read(s slots) boxed {
	if b.home == inLocal {
		return s.local(b.slot)
	}
	return s.variable(b.slot)
}

// aliased reads an argument, which a mapped arguments object takes over.
func (v *view) aliased(sig *signature, s slots, i int) boxed {
	if sig.flags&mappedFlag == 0 || sig.flags&v.layout.values.argumentsFlag == 0 {
		return s.passed(i)
	}
	switch object := s.argumentsObject(); {
	case object == unavailable:
		return unavailable
	case object.kind() == typeObject:
		return v.valueAt(addr(v.slotOf(object.cell(), argumentsDataSlot)) + argumentsOffset + addr(i)*wordSize)
	}
	return s.passed(i)
}

// variableIn finds a call's own environment from its innermost one, and reads a slot.
func (v *view) variableIn(environment boxed, c *callee, slot int) boxed {
	for range maxEnvironments {
		if environment.kind() != typeObject {
			break
		}
		at := environment.cell()
		if v.classOf(at) != classCall {
			environment = v.slotOf(at, enclosingSlot)
			continue
		}
		if owner, err := v.callee(v.slotOf(at, ownerSlot).cell()); err == nil && owner.script == c.script {
			return v.slotOf(at, slot)
		}
		break
	}
	return unavailable
}
