package spidermonkey

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	addressBits = target.UserBits // a boxed value has its tag above these

	tokenTagMask   = 3
	tokenScriptTag = 2 // the token is a script's; otherwise it is a function's

	jitScriptTagMask = 3

	boundPrefix = "bound "
)

// A callee is what a token names.
type callee struct {
	function addr // zero for a top level, a module or an eval
	formals  int
	script   *script
	name     lazy[string]
}

// A script is the part of a JSScript that frames need.
type script struct {
	at       addr
	jit      addr // its JitScript, if it has one
	baseline addr // its BaselineScript, likewise
	ion      addr // likewise
	file     lazy[string]
	body     lazy[body]
}

// calleeOf returns what a script frame runs, once it is sure that the frame's
// code was compiled for it.
func (v *view) calleeOf(f frame) (*callee, error) {
	c, err := v.calleeAt(f.header)
	if err != nil || f.borrowed {
		return c, err
	}
	if !v.compiledFor(c.script, f.code) {
		return nil, damaged(f.header, "its callee token is not of the script that its code was compiled for")
	}
	return c, nil
}

// calleeAt reads the token of a header.
func (v *view) calleeAt(header addr) (*callee, error) {
	r := v.mem.Reader()
	token := r.Word(header + tokenOffset)
	if r.Err() != nil {
		return nil, r.Err()
	}
	c, err := v.callee(token)
	if err != nil {
		return nil, damaged(header, "its callee token %v: %v", token, err)
	}
	return c, nil
}

func (v *view) callee(token addr) (*callee, error) {
	if c, ok := v.callees[token]; ok {
		return c, nil
	}
	object := token &^ tokenTagMask
	if !isPointer(object) || token&tokenTagMask > tokenScriptTag {
		return nil, errors.New("not a pointer")
	}
	r := v.mem.Reader()
	c, scriptAt := &callee{}, object
	if token&tokenTagMask != tokenScriptTag {
		l := &v.layout.function
		c.function, c.formals, scriptAt = object, int(r.U16(object+l.formals)), r.Word(object+l.script)
		// Closures share a script, which points back at only one of them.
		if r.Word(r.Word(scriptAt+v.layout.script.function)+l.script) != scriptAt && r.Err() == nil {
			return nil, errors.New("not a function with a script")
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	var err error
	if c.script, err = v.script(scriptAt); err != nil {
		return nil, err
	}
	v.callees[token] = c
	return c, nil
}

func (v *view) script(at addr) (*script, error) {
	if s, ok := v.scripts[at]; ok {
		return s, nil
	}
	l := &v.layout.script
	r := v.mem.Reader()
	s := &script{at: at}
	if (!isPointer(r.Word(at+l.sourceObject)) || !isPointer(r.Word(at+l.sharedData))) && r.Err() == nil {
		return nil, errors.New("not a compiled script")
	}
	if jit := r.Word(at + l.jitScript); isPointer(jit) && jit&jitScriptTagMask == 0 {
		s.jit = jit
	}
	if err := cmp.Or(r.Err(), v.readCompiled(s)); err != nil {
		return nil, err
	}
	v.scripts[at] = s
	return s, nil
}

// readCompiled reads which compiled code a script has.
func (v *view) readCompiled(s *script) error {
	if s.jit == 0 {
		return nil
	}
	r := v.mem.Reader()
	read := func(field addr) addr {
		// Small numbers in place of compiled code say why there is none.
		if compiled := r.Word(s.jit + field); isPointer(compiled) {
			return compiled
		}
		return 0
	}
	s.baseline, s.ion = read(v.layout.script.baselineScript), read(v.layout.script.ionScript)
	return r.Err()
}

// compiledFor reports whether code may be that of a script.
func (v *view) compiledFor(s *script, code *block) bool {
	var owns bool
	switch r := v.mem.Reader(); code.class {
	case ionCode:
		owns = s.ion == code.ionScript
	case baselineCode:
		owns = s.baseline != 0 && r.Word(s.baseline+v.layout.baseline.method) == code.object
	default:
		return true
	}
	if owns || v.layout.doubted(jitScriptPart) && v.probeJitScript(s, code) {
		v.layout.prove(jitScriptPart)
		return true
	}
	return code.class == ionCode && code.invalidated
}

// nameOf returns the name that the engine's own traces give a callee.
func (v *view) nameOf(c *callee) (string, error) {
	return c.name.get(func() (string, error) {
		if c.function == 0 {
			return "<top>", nil
		}
		r := v.mem.Reader()
		l := &v.layout.function
		atom, flags := unbox(r.Word(c.function+l.name)), r.U16(c.function+l.flags)
		name, err := "", r.Err()
		if err != nil {
			return "", err
		} else if atom != 0 && v.layout.borrowed {
			name, err = v.probedName(atom)
		} else if atom != 0 {
			name, err = v.linearString(atom)
		}
		if err != nil {
			return "", err
		}
		// A bound function has its target's name until a script asks for its own.
		if flags&l.boundFlag != 0 && !strings.HasPrefix(name, boundPrefix) {
			name = boundPrefix + name
		}
		return cmp.Or(name, "<anonymous>"), nil
	})
}

// fileOf returns a script's file, or the name that it gave itself.
func (v *view) fileOf(s *script) (string, error) {
	return s.file.get(func() (string, error) {
		l := &v.layout.script
		r := v.mem.Reader()
		object := r.Word(s.at + l.sourceObject)
		if r.Err() == nil && v.layout.doubted(sourcePart) {
			if err := v.probeSource(object); err != nil {
				return "", err
			}
			v.layout.prove(sourcePart)
		}
		source := r.Word(object + l.source)
		if r.Err() != nil {
			return "", r.Err()
		}
		var display []byte
		if lost := v.mem.TrackReadFaults(func() { display, _ = v.sharedString(source, l.display) }); lost != nil {
			return "", lost
		} else if len(display) > 0 {
			return strings.TrimSuffix(target.UTF16(display), "\x00"), nil
		}
		name, err := v.sharedString(source, l.filename)
		return strings.TrimSuffix(string(name), "\x00"), err
	})
}
