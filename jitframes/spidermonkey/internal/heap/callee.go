package heap

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

const (
	tagMask = 3 // of a token, and of a pointer to a JitScript
	// ScriptTag marks a token that is a script's; the others are functions'.
	ScriptTag = 2

	anonymous = "<anonymous>"
)

// A Callee is what a token names.
type Callee struct {
	Function addr // zero for a top level, a module or an eval
	Formals  int
	Script   addr
	Jit      addr // the JitScript, if it has one
}

// Callee reads a token.
func (h *Heap) Callee(token addr) (*Callee, error) {
	return h.callees.Get(h.Mem, token, func() (*Callee, error) {
		object := token &^ tagMask
		if !process.IsPointer(object) || token&tagMask > ScriptTag {
			return nil, errors.New("not a pointer")
		}
		l, sl, r, c := &h.Layout.Function, &h.Layout.Script, h.Mem.Reader(), &Callee{Script: object}
		if token&tagMask != ScriptTag {
			c.Function, c.Formals, c.Script = object, int(r.U16(l.Formals.At(r, object))), r.Word(l.Script.At(r, object))
			// Closures share a script, which points back at only one of them.
			if r.Word(l.Script.At(r, r.Word(sl.Function.At(r, c.Script)))) != c.Script {
				r.Failf("not a function with a script")
			}
		}
		if !process.IsPointer(r.Word(sl.SourceObject.At(r, c.Script))) || !process.IsPointer(r.Word(sl.SharedData.At(r, c.Script))) {
			r.Failf("not a compiled script")
		}
		if jit := r.Word(sl.JitScript.At(r, c.Script)); process.IsPointer(jit) {
			c.Jit = jit
		}
		// One that cannot be read must not pass for a script without code.
		c.Compiled(r, &sl.BaselineScript)
		c.Compiled(r, &sl.IonScript)
		return c, r.Err()
	})
}

// Compiled returns the callee's BaselineScript or IonScript, as field says, or zero.
func (c *Callee) Compiled(r *target.Reader, field *layout.Field) addr {
	if c.Jit == 0 {
		return 0
	}
	// Small numbers in place of compiled code say why there is none.
	if compiled := r.Word(field.At(r, c.Jit)); process.IsPointer(compiled) {
		return compiled
	}
	return 0
}

// CompiledFor reports whether code may be that of a callee.
func (h *Heap) CompiledFor(c *Callee, code *jitcode.Block) bool {
	l, field := h.Layout, &h.Layout.Script.IonScript
	owns := func(compiled addr) bool { return compiled == code.IonScript }
	if code.Class == jitcode.Baseline {
		field, owns = &l.Script.BaselineScript, func(compiled addr) bool {
			r := h.Mem.Reader()
			return compiled != 0 && r.Word(l.Baseline.Method.At(r, compiled)) == code.Object
		}
	} else if code.Class != jitcode.Ion {
		return true
	}
	found := owns(c.Compiled(h.Mem.Reader(), field))
	if !found && !l.Proven.JitScript {
		// The fields for the two tiers are next to each other, so either gives both.
		var offset addr
		if offset, found = h.FindField(c.Jit, owns); found {
			if code.Class == jitcode.Ion {
				offset -= wordSize
			}
			l.Script.BaselineScript.Fill(layout.Probed(offset))
			l.Script.IonScript.Fill(layout.Probed(offset + wordSize))
		}
	}
	l.Proven.JitScript = l.Proven.JitScript || found
	return found || code.Class == jitcode.Ion && code.Invalidated
}

// NameOf returns the name that the engine's own traces give a Callee's Function.
func (h *Heap) NameOf(function addr) (string, error) {
	const boundPrefix = "bound "
	if function == 0 {
		return "<top>", nil
	}
	return h.names.Get(h.Mem, function, func() (string, error) {
		l, r, name := &h.Layout.Function, h.Mem.Reader(), ""
		atom, flags := Value(r.Word(l.Name.At(r, function))).Cell(), int(r.U16(l.Flags.At(r, function)))
		if atom != 0 && h.Layout.Borrowed {
			name = h.probedName(r, atom)
		} else if atom != 0 {
			name = h.LinearString(r, atom)
		}
		// A bound function has its target's name until a script asks for its own.
		if flags&l.BoundFlag.Get(r) != 0 && !strings.HasPrefix(name, boundPrefix) {
			name = boundPrefix + name
		}
		if r.Err() != nil {
			return "", r.Err()
		}
		return cmp.Or(name, anonymous), nil
	})
}
