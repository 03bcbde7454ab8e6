package heap

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/value"
)

const (
	// optimizedFlag, in a code object, says that its variables are slots of the frame, as a function's are.
	optimizedFlag = 0x1
	// hiddenKind marks the variable of a comprehension in the body of a module or a class, and freeKind a captured one.
	hiddenKind, freeKind = 0x10, 0x80
	// maxVariables bounds those of one frame.
	maxVariables = 1 << 16
)

// A Scope reads the variables of one frame. The JIT keeps them there too, at every instruction.
type Scope struct {
	Heap  *Heap
	Frame addr
	Code  *Code
}

// Args implements unwind.Scope.
func (s *Scope) Args() []value.Variable { return s.Heap.Args(s.Frame, s.Code) }

// A slot is a variable as its code declares it.
type slot struct {
	name string
	// index is that of the local which holds the value, or the cell that does.
	index                    int
	inCell, isFree, isHidden bool
}

// slots are all of a code's variables, its arguments first.
type slots struct {
	all []slot
	err error
}

func (h *Heap) slots(code *Code) slots {
	return code.slots.Get(h.Space.Mem, func() slots {
		r := h.Reader()
		return slots{r.slots(code.at, maxVariables), r.Err()}
	})
}

// slots lists the first of a code's variables. A captured argument is listed once, with its cell.
func (r Reader) slots(code addr, limit int) (all []slot) {
	l := &r.layout.Code
	add := func(names addr, like slot) {
		for i := 0; i < r.length(r.Expect(names, "tuple")) && len(all) < limit && r.Err() == nil; i++ {
			like.name, like.index = r.Name(r.item(names, i)), len(all)
			all = append(all, like)
		}
	}
	if add(r.Field(code, l.LocalNames), slot{}); l.LocalKinds.Known() {
		kinds, _ := r.bytes(r.Field(code, l.LocalKinds), len(all))
		for i, kind := range kinds {
			all[i].inCell, all[i].isFree, all[i].isHidden = kind&(cellKind|freeKind) != 0, kind&freeKind != 0, kind&hiddenKind != 0
		}
		return all
	}
	// The cells follow the locals, and each says which argument has moved into it.
	locals := len(all)
	if locals < limit {
		add(r.Field(code, l.CellNames), slot{inCell: true})
		add(r.Field(code, r.layout.Containers.Variables.FreeNames), slot{inCell: true, isFree: true})
	}
	if args := r.Field(code, l.CellArgs); args != 0 {
		for cell := range min(r.length(r.Field(code, l.CellNames)), maxVariables) {
			if i := r.Word(args + addr(cell)*wordSize); i < addr(locals) {
				all[i].index, all[i].inCell = r.Int(code, l.LocalCount)+cell, true
			}
		}
	}
	return all
}

// reference returns what a variable holds. It untags to zero if that is nothing.
func (r Reader) reference(frame addr, s slot) addr {
	reference := r.Field(frame+addr(s.index)*wordSize, r.layout.Frame.Locals)
	switch object := Untag(reference); {
	case object == 0 && s.isFree:
		r.Failf("the frame at %v has no cell for %s", frame, s.name)
	case object == 0 || !s.inCell:
	// From 3.12 a comprehension borrows the slot of a variable that has the name of its own.
	case s.isFree || !r.layout.Owner.Entry.Known() || r.typeOf(object).builtin() == "cell":
		return r.Field(r.Expect(r.alive(object), "cell"), r.layout.Value.Cell)
	}
	return reference
}

// A local is read from its frame only when it is shown.
type local struct {
	heap  *Heap
	frame addr
	slot  *slot
}

func (l *local) read() value.Object {
	r := l.heap.Reader()
	if reference := r.reference(l.frame, *l.slot); r.Err() == nil {
		return Object{l.heap, reference}
	}
	return unread{r.Err()}
}

func (l *local) String() string {
	r := l.heap.Reader()
	if reference := r.reference(l.frame, *l.slot); r.Err() == nil {
		return l.heap.Value(reference)
	}
	return value.Unavailable
}

func (l *local) Open() value.Contents { return l.read().Open() }

// boundValue returns nil for a variable that has no value.
func (s *Scope) boundValue(of slot) value.Value {
	var found value.Value
	// A variable that cannot be read does not cost the others.
	_ = s.Heap.Space.Mem.Probe(func() {
		r := s.Heap.Reader()
		if reference := r.reference(s.Frame, of); r.Err() != nil {
			found = unread{r.Err()}
		} else if Untag(reference) != 0 || reference&tagMask == intTag {
			found = Object{s.Heap, reference}
		}
	})
	return found
}

func (r Reader) isFunction(code *Code) bool {
	return r.Int(code.at, r.layout.Code.Flags)&optimizedFlag != 0
}

// Locals implements unwind.LocalScope. It leaves out those that have no value.
func (s *Scope) Locals() (locals []value.Variable, err error) {
	r, declared := s.Heap.Reader(), s.Heap.slots(s.Code)
	isFunction, args := r.isFunction(s.Code), r.formalCount(s.Code.at)
	if r.Fail(declared.err); r.Err() != nil {
		return nil, r.Err()
	}
	seen := map[string]bool{}
	for i, slot := range declared.all {
		if i < args {
			seen[slot.name] = true
		} else if !seen[slot.name] && (isFunction || slot.isHidden) {
			if v := s.boundValue(slot); v != nil {
				locals, seen[slot.name] = append(locals, value.Variable{Name: slot.name, Value: v}), true
			}
		}
	}
	if isFunction {
		return locals, nil
	}
	for name, object := range r.named(r.dictItems(r.namespace(s.Frame))) {
		if len(locals) >= maxVariables {
			return locals, fmt.Errorf("there are over %d", maxVariables)
		} else if !seen[name] && !isDunder(name) {
			locals = append(locals, value.Variable{Name: name, Value: s.Heap.object(object)})
		}
	}
	return locals, r.Err()
}

func (r Reader) namespace(frame addr) addr {
	namespace := r.Field(frame, r.layout.Containers.Variables.Frame.Namespace)
	if t := r.typeOf(namespace); t.flags&dictSubclass == 0 {
		r.Failf("they are in a %s, which is not a dict", value.Shorten(t.name))
	}
	return namespace
}

// Lookup implements unwind.OuterScope. The name globals() stands for the dict of them all.
func (s *Scope) Lookup(name string) (value.Value, error) {
	r, declared := s.Heap.Reader(), s.Heap.slots(s.Code)
	globals, isFunction := r.Field(s.Frame, r.layout.Containers.Variables.Frame.Globals), r.isFunction(s.Code)
	var found addr
	if name == "globals()" {
		found = globals
	} else if !isFunction {
		found = r.find(r.dictItems(r.namespace(s.Frame)), name)
	}
	// A variable hides a global even while it has no value.
	own := slices.IndexFunc(declared.all, func(slot slot) bool { return slot.name == name && (isFunction || slot.isFree) })
	if r.Fail(declared.err); found == 0 && own >= 0 && r.Err() == nil {
		if v := s.boundValue(declared.all[own]); v != nil {
			return v, nil
		}
		return value.Text(unbound), nil
	}
	if found == 0 {
		found = r.find(r.dictItems(globals), name)
	}
	if found == 0 || r.Err() != nil {
		return nil, r.Err()
	}
	return s.Heap.object(found), nil
}
