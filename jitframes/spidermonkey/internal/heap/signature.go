package heap

import "github.com/jitbt/jitbt/internal/target"

const (
	cellTagMask    = 7 // of a pointer among a script's things
	bindingTagMask = 3
	closedOverTag  = 1
	maxBindings    = 1024 // searched for "this"
	thisBinding    = ".this"

	// The slots of an environment. A call's variables follow them.
	enclosingSlot, ownerSlot, firstVariableSlot = 0, 1, 2

	// Flags of a script.
	suspendableFlags = 1<<14 | 1<<15 // async, generator
	derivedFlag      = 1 << 19
	mappedFlag       = 1 << 27 // its arguments object and its formals are one
)

// A home is where a variable lives once its function has started.
type home uint8

const (
	inArgument    home = iota // the slot that the caller pushed
	inLocal                   // with default values, formals are copied to locals
	inEnvironment             // the variable is closed over, or its function can be suspended
)

type binding struct {
	name string // empty for a destructuring pattern
	home home
	slot int
}

// A signature says where a function keeps its formals.
type signature struct {
	formals []binding
	// this is set where the slot that the caller pushed does not hold the receiver.
	this  *binding
	flags int  // the script's
	main  addr // the bytecode offset at which the prologue ends

	defaults, hasRest, hasArgumentsObject bool
}

// HasArgumentsObject reports whether a function can have one, so that its snapshots have an operand for it.
func (h *Heap) HasArgumentsObject(c *Callee) bool {
	s := h.signatureOf(c)
	return s != nil && s.hasArgumentsObject
}

// signatureOf returns nil if a function's scope cannot be read.
func (h *Heap) signatureOf(c *Callee) *signature {
	return h.signatures.Get(h.Mem, c.Script, func() *signature { return h.readSignature(c) })
}

func (h *Heap) readSignature(c *Callee) *signature {
	l, sl, script := &h.Layout.Values, &h.Layout.Script, c.Script
	r := h.Mem.Reader()
	code := h.immutableData(r, script)
	scope := h.thingOf(r, script, r.U32(l.BodyScope.At(r, code)))
	data := r.Word(l.ScopeData.At(r, scope))
	s := &signature{flags: int(r.U32(l.ScriptFlags.At(r, script))), main: addr(r.U32(l.Main.At(r, code))), defaults: r.U8(l.Defaults.At(r, data))&1 != 0}
	s.hasRest, s.hasArgumentsObject = s.flags&l.RestFlag.Get(r) != 0, s.flags&l.ArgumentsFlag.Get(r) != 0
	if r.Word(l.Function.At(r, data)) != r.Word(sl.Function.At(r, script)) || int(r.U16(l.Positional.At(r, data))) != c.Formals {
		return nil // not the function's scope
	}
	count := c.Formals
	wantsThis := s.flags&(suspendableFlags|derivedFlag) != 0
	if wantsThis {
		count = min(int(r.U32(l.Count.At(r, data))), c.Formals+maxBindings)
	}
	// Slots are handed out in the order of the names.
	local, variable := 0, firstVariableSlot
	for i := 0; i < count && s.this == nil && r.Err() == nil; i++ {
		word := r.Word(l.Names.At(r, data) + addr(i)*wordSize)
		b := binding{slot: i}
		if atom := word &^ bindingTagMask; atom != 0 {
			b.name = h.LinearString(r, atom)
		}
		switch {
		case word&closedOverTag != 0:
			b.home, b.slot = inEnvironment, variable
			variable++
		case i >= c.Formals || s.defaults && b.name != "":
			b.home, b.slot = inLocal, local
			local++
		}
		if i < c.Formals {
			s.formals = append(s.formals, b)
		} else if b.name == thisBinding {
			s.this = &b
		}
	}
	if r.Err() != nil || len(s.formals) < c.Formals {
		return nil
	}
	return s
}

// thingOf returns one of the cells that a script's bytecode refers to by number.
func (h *Heap) thingOf(r *target.Reader, script addr, index uint32) addr {
	l := &h.Layout.Values
	things := l.Things.At(r, r.Word(l.PrivateData.At(r, script)))
	return r.Word(things+addr(index)*wordSize) &^ cellTagMask
}
