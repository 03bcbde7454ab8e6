package spidermonkey

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
)

const (
	cellTagMask    = 7 // of a pointer among a script's things
	bindingTagMask = 3
	closedOverTag  = 1
	maxBindings    = 1024 // searched for "this"
	thisBinding    = ".this"

	// The slots of an environment. A call's variables follow them.
	enclosingSlot, ownerSlot, firstVariableSlot = 0, 1, 2
)

// argumentCache holds what the frames of one stop have in common.
type argumentCache struct {
	signatures target.Cache[*script, *signature]
	texts      target.Cache[boxed, string]
	classes    target.Cache[addr, string] // by JSClass
}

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
	formals []binding // the first that are shown
	// this is set where the slot that the caller pushed does not hold the receiver.
	this     *binding
	flags    uint32 // the script's
	main     addr   // the bytecode offset at which the prologue ends
	defaults bool
}

// signatureOf returns nil if a function's scope cannot be read.
func (v *view) signatureOf(c *callee) *signature {
	return v.arguments.signatures.Get(v.mem, c.script, func() *signature {
		s, _ := v.readSignature(c)
		return s
	})
}

func (v *view) readSignature(c *callee) (*signature, error) {
	l, sl, script := &v.layout.values.scope, &v.layout.script, c.script.at
	r := v.mem.Reader()
	code := r.Word(r.Word(script+sl.sharedData) + sl.immutableData)
	things := r.Word(script+l.privateData) + l.things
	scope := r.Word(things+addr(r.U32(code+l.bodyScope))*wordSize) &^ cellTagMask
	data := r.Word(scope + l.data)
	s := &signature{flags: r.U32(script + l.scriptFlags), main: addr(r.U32(code + l.main)), defaults: r.U8(data+l.defaults)&1 != 0}
	if r.Word(data+l.function) != r.Word(script+sl.function) || int(r.U16(data+l.positional)) != c.formals {
		return nil, errors.New("not the function's scope")
	}
	count := min(c.formals, value.MaxArgs)
	wantsThis := s.flags&(suspendableFlags|derivedFlag) != 0
	if wantsThis {
		count = min(int(r.U32(data+l.count)), maxBindings)
	}
	// Slots are handed out in the order of the names.
	local, variable := 0, firstVariableSlot
	for i := 0; i < count && s.this == nil; i++ {
		word := r.Word(data + l.names + addr(i)*wordSize)
		b := binding{slot: i}
		if atom := word &^ bindingTagMask; atom != 0 {
			var err error
			if b.name, err = v.linearString(atom); err != nil {
				return nil, err
			}
		}
		switch {
		case word&closedOverTag != 0:
			b.home, b.slot = inEnvironment, variable
			variable++
		case i >= c.formals || s.defaults && b.name != "":
			b.home, b.slot = inLocal, local
			local++
		}
		if i < min(c.formals, value.MaxArgs) {
			s.formals = append(s.formals, b)
		} else if b.name == thisBinding {
			s.this = &b
		}
	}
	if len(s.formals) < min(c.formals, value.MaxArgs) {
		r.Failf("the scope lacks formals")
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return s, nil
}
