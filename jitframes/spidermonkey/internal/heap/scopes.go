package heap

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// maxNames bounds the names of one scope, and the blocks of one script.
const maxNames = 1 << 20

// A scope is the names that a block, a function or a top level declares.
type scope struct {
	at, enclosing addr
	kind          layout.ScopeKind
	// shape is that of its environments. It is zero if it needs none.
	shape addr
	// script is a function's. Unless that is an arrow, it has a "this" and "arguments" of its own.
	script  addr
	hasThis bool
	names   []declared
	locals  int // how many of the names are in the frame
}

// A declared name has a binding. Of a global one, and one that is not inEnvironment in a NameScope, that tells only the name.
type declared struct {
	binding
	atom     addr
	isFormal bool
}

func (h *Heap) scopeAt(at addr) (*scope, error) {
	return h.scopes.Get(h.Mem, at, func() (*scope, error) {
		l, r := &h.Layout.Scopes, h.Mem.Reader()
		kind, isKnown := l.Kinds[r.U8(l.Kind.At(r, at))]
		if !isKnown {
			r.Failf("the scope at %v is of no known kind", at)
		}
		s := &scope{at: at, kind: kind, enclosing: r.Word(l.Enclosing.At(r, at)), shape: r.Word(l.Shape.At(r, at))}
		if data := r.Word(h.Layout.Values.ScopeData.At(r, at)); kind < layout.WithScope && data != 0 {
			h.readNames(r, s, data)
		}
		return s, r.Err()
	})
}

func (h *Heap) readNames(r *target.Reader, s *scope, data addr) {
	l, formals, nextLocal := &h.Layout.Scopes.Data[s.kind], 0, 0
	count := int(r.U32(l.Count.At(r, data)))
	if count > maxNames {
		r.Failf("the scope at %v has over %d names", s.at, maxNames)
	}
	if s.kind == layout.FunctionScope {
		formals = int(r.U16(h.Layout.Values.Positional.At(r, data)))
		function := r.Word(h.Layout.Values.Function.At(r, data))
		s.script = r.Word(h.Layout.Function.Script.At(r, function))
		s.hasThis = r.U16(h.Layout.Function.Flags.At(r, function))&functionKindMask != arrowKind
	}
	if s.kind != layout.GlobalScope && s.kind != layout.NameScope {
		nextLocal = int(r.U32(l.NextLocal.At(r, data)))
	}
	slots := map[addr]int{}
	if s.shape != 0 {
		for _, p := range h.propertiesIn(r, s.shape).named {
			slots[addr(p.key)] = p.slot
		}
	}
	for i := 0; i < count && r.Err() == nil; i++ {
		word := r.Word(l.Names.At(r, data) + addr(i)*wordSize)
		name := declared{atom: word &^ bindingTagMask}
		if name.atom != 0 {
			name.name = h.LinearString(r, name.atom)
		}
		switch slot, hasSlot := slots[name.atom]; {
		case word&closedOverTag != 0 && hasSlot:
			name.home, name.slot = inEnvironment, slot
		case word&closedOverTag != 0 && s.kind != layout.GlobalScope:
			r.Failf("the scope at %v has no slot for a name", s.at)
		case i >= formals:
			name.home = inLocal
		}
		name.isFormal = i < formals
		s.names = append(s.names, name)
	}
	// Locals are handed out in the order of the names, and only the last is recorded.
	for i := len(s.names) - 1; i >= 0; i-- {
		if name := &s.names[i]; name.home == inLocal {
			nextLocal--
			name.slot = nextLocal
			s.locals++
		}
	}
}

// innermostScope returns the scope at a bytecode offset, and the offset at which it was entered.
// It is zero outside every block.
func (h *Heap) innermostScope(r *target.Reader, script, offset addr) (at, start addr) {
	const noteSize, noScope = 4 * u32Size, 1<<32 - 1
	b, err := h.BodyOf(script)
	r.Fail(err)
	// The byte before the bytecode says which u32 before NotesEnd ends each of the arrays after it. None means that it is empty.
	arrays, flags := addr(r.U32(h.Layout.Script.NotesEnd.At(r, b.Data))), r.U8(b.Start-1)
	endOf := func(array int) addr {
		if index := addr(flags >> (2 * array) & 3); index > 0 {
			return addr(r.U32(b.Data + arrays - index*u32Size))
		}
		return arrays
	}
	from, to, index := b.Data+endOf(0), b.Data+endOf(1), uint32(noScope)
	if to-from > maxNames*noteSize {
		r.Failf("the script's list of blocks is damaged")
	}
	// Notes are in the order of their starts, so the last that covers the offset is the innermost.
	// A jump out of a block has a further note for each scope that it comes back to.
	starts := map[uint32]addr{}
	for note := from; note < to && r.Err() == nil; note += noteSize {
		noted, begin := r.U32(note), addr(r.U32(note+u32Size))
		if begin > offset {
			break
		}
		if _, isEntered := starts[noted]; !isEntered {
			starts[noted] = begin
		}
		if offset < begin+addr(r.U32(note+2*u32Size)) {
			index = noted
		}
	}
	if index == noScope {
		return 0, 0
	}
	return h.thingOf(r, script, index), starts[index]
}
