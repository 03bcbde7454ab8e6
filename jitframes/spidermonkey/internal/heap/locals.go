package heap

import (
	"errors"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// withName is the variable whose value is the object of a with statement.
const withName = "<with>"

var (
	errNoScopes = errors.New("neither a table nor DWARF describes this version's scopes")
	errNoPlace  = errors.New("the frame is not at a call, so it is not known which of its blocks are live")
)

// A listing gathers the variables of a frame, from its innermost scope outwards.
type listing struct {
	Frame
	*Heap
	r   *target.Reader
	all Environments
	// chain has the environments that exist, innermost first.
	chain []addr
	// isOwn says that the scope at hand is the frame's own, and not around its function.
	isOwn bool
	// hidden has the names that the scopes so far have declared.
	hidden    map[string]bool
	variables []value.Variable
}

func (f Frame) locals() ([]value.Variable, error) {
	h, r, script := f.Heap, f.Heap.Mem.Reader(), f.Callee.Script
	if !h.Layout.Scopes.Kind.Known() {
		return nil, errNoScopes
	}
	l := &listing{Frame: f, Heap: h, r: r, all: f.Slots.Environments(), isOwn: true, hidden: map[string]bool{}}
	l.findChain()
	body := h.thingOf(r, script, r.U32(h.Layout.Values.BodyScope.At(r, h.immutableData(r, script))))
	at, entered := body, addr(0)
	if f.At.Known {
		if block, start := h.innermostScope(r, script, f.At.Offset); block != 0 {
			at, entered = block, start
		}
	}
	for depth := 0; at != 0 && r.Err() == nil; depth++ {
		s, err := h.scopeAt(at)
		if r.Fail(err); depth == maxEnvironments {
			r.Failf("its scopes are nested over %d deep", maxEnvironments)
		}
		if r.Err() != nil || s.kind == layout.GlobalScope && !l.isOwn {
			break
		}
		l.addScope(s, depth == 0 && s.kind == layout.BlockScope && s.isBeingEntered(f.At.Offset-entered))
		l.isOwn, at = l.isOwn && at != body, s.enclosing
	}
	if !f.At.Known {
		r.Fail(errNoPlace)
	}
	return l.variables, r.Err()
}

// isBeingEntered reports whether a block's first bytecodes, which put its locals into
// the dead zone, are still running. Until then the slots have an earlier block's values.
func (s *scope) isBeingEntered(offset addr) bool {
	const pushSize, storeSize = 1, 4
	return offset < addr(pushSize+storeSize*s.locals)
}

// findChain follows the frame's own environments, or else its function's.
func (l *listing) findChain() {
	next := l.all.Innermost
	if next.Kind() != TypeObject && l.all.Closure != 0 {
		next = Box(TypeObject, l.r.Word(l.Layout.Scopes.Environment.At(l.r, l.all.Closure)))
	}
	for next.Kind() == TypeObject && next.Cell() != 0 && len(l.chain) < maxEnvironments {
		if l.chain = append(l.chain, next.Cell()); !slices.Contains(environmentClasses, l.classOf(next.Cell())) {
			break // the global object
		}
		next = l.slotOf(next.Cell(), enclosingSlot)
	}
}

const classModule, classWith = "ModuleEnvironmentObject", "With"

var environmentClasses = []string{classCall, classModule, classWith, "Var", "LexicalEnvironment", "NonSyntacticVariablesObject"}

// environmentOf finds a scope's environment by what that says of itself, since the chain
// is one ahead or behind while a block is entered or left. It returns zero if there is none.
func (l *listing) environmentOf(s *scope) addr {
	for _, at := range l.chain {
		switch class := l.classOf(at); {
		case s.kind == layout.FunctionScope:
			if class == classCall && l.isCallOf(s, l.slotOf(at, ownerSlot)) {
				return at
			}
		case s.kind == layout.ModuleScope:
			if class == classModule {
				return at
			}
		case l.scopeOf(at) == s.at:
			return at
		}
	}
	return 0
}

// scopeOf returns the scope that a block's environment points to, or zero. Versions differ in the slot.
func (l *listing) scopeOf(environment addr) addr {
	const typeCell = 8
	if slices.Contains(environmentClasses, l.classOf(environment)) {
		for slot := range int(uint8(l.flagsOfClass(l.r, environment) >> reservedShift)) {
			if x := l.slotOf(environment, slot); x.Kind() == typeCell {
				return x.Cell()
			}
		}
	}
	return 0
}

func (l *listing) isCallOf(s *scope, function Value) bool {
	r := l.Mem.Reader()
	return function.Kind() == TypeObject && r.Word(l.Layout.Function.Script.At(r, function.Cell())) == s.script && r.Err() == nil
}

// slotsOf returns what reads the slots of a scope's environment, and the object if there is one.
func (l *listing) slotsOf(s *scope) (read func(slot int) Value, at addr) {
	if s.shape == 0 && s.kind != layout.WithScope {
		return nil, 0
	}
	if len(l.all.Unallocated) > 0 && s.kind == layout.FunctionScope {
		// They are the innermost, but a call's own is not made before its first bytecode.
		read = l.all.Unallocated[0]
		if owner := read(ownerSlot); l.isCallOf(s, owner) || owner == OptimizedOut && l.At.Offset > 0 {
			l.all.Unallocated = l.all.Unallocated[1:]
			return read, 0
		}
	}
	if at = l.environmentOf(s); at != 0 {
		return func(slot int) Value { return l.slotOf(at, slot) }, at
	}
	return func(int) Value { return l.unknown() }, 0
}

// unknown is the value of a variable whose environment was not found.
func (l *listing) unknown() Value {
	if l.all.Innermost == OptimizedOut {
		return OptimizedOut
	}
	return Unavailable
}

func (l *listing) addScope(s *scope, isBeingEntered bool) {
	const withObjectSlot = 1
	read, environment := l.slotsOf(s)
	if s.kind == layout.WithScope {
		l.variables = append(l.variables, value.Variable{Name: withName, Value: l.lazy(func() Value { return read(withObjectSlot) })})
	}
	var globals map[addr]value.Value
	if s.kind == layout.GlobalScope {
		globals = l.globals()
	}
	for _, name := range s.names {
		var found value.Value
		switch {
		case l.isOwn && (name.isFormal || name.name == thisBinding): // it is among the arguments
		case s.kind == layout.GlobalScope:
			if found = globals[name.atom]; found == nil {
				found = l.valueOf(l.unknown())
			}
		case name.home == inEnvironment:
			found = l.lazy(func() Value { return read(name.slot) })
		case !l.isOwn, name.slot < 0: // no closure sees it, or it is an import
		case isBeingEntered:
			found = l.valueOf(uninitialized)
		default:
			found = l.lazy(func() Value { return l.local(name.slot) })
		}
		l.add(name.name, found)
	}
	if environment != 0 && (s.kind == layout.FunctionScope || s.kind == layout.VarScope) {
		l.addEvalVariables(s, environment)
	}
	if s.hasThis {
		l.hidden["this"], l.hidden["arguments"] = true, true
	}
}

// add lists a variable. Without a value it only hides the captured ones of its name.
func (l *listing) add(name string, found value.Value) {
	if name == thisBinding {
		name = "this"
	}
	// The engine's own names could not be a program's.
	isShown := found != nil && name != "" && !strings.ContainsAny(name[:1], ".*#")
	if isShown && (l.isOwn || !l.hidden[name]) {
		l.variables = append(l.variables, value.Variable{Name: name, Value: found})
	}
	l.hidden[name] = true
}

func (l *listing) local(slot int) Value {
	r := l.Mem.Reader()
	count := int(r.U32(l.Layout.Scopes.Locals.At(r, l.immutableData(r, l.Frame.Callee.Script))))
	// At the first bytecode, the frame may still be half built.
	if !l.At.Known || l.At.Offset == 0 || slot >= count {
		return Unavailable
	}
	return l.Slots.Local(slot)
}

// globals has the properties of the objects in which a top level's variables may be, by atom.
func (l *listing) globals() map[addr]value.Value {
	found := map[addr]value.Value{}
	for _, at := range slices.Backward(l.chain) {
		// The environments of its blocks have names of their own.
		if l.isNative(l.r, at) && l.scopeOf(at) == 0 {
			for _, p := range l.propertiesOf(l.r, at).named {
				found[addr(p.key)] = l.valueOfProperty(at, p)
			}
		}
	}
	return found
}

// addEvalVariables lists those that an eval has added to an environment.
func (l *listing) addEvalVariables(s *scope, environment addr) {
	declared := map[addr]bool{}
	for _, name := range s.names {
		declared[name.atom] = true
	}
	for _, p := range l.propertiesOf(l.r, environment).named {
		if !declared[addr(p.key)] {
			name, _ := l.nameOfKey(l.r, p.key)
			l.add(name, l.valueOfProperty(environment, p))
		}
	}
}
