package heap

import (
	"math"

	"github.com/jitbt/jitbt/jitframes/v8/internal/syntax"
)

// A ScopeInfo is a row of slots after its map, of which its flags say which are there:
//
//	flags, count of parameters, count of context locals
//	start and end in the source      (later versions)
//	count of a module's variables    (later versions)
//	the locals' names, or one hash table of them
//	the locals' properties
//	the function's name and slot     (optional, as is the rest)
//	its inferred name
//	start and end in the source      (earlier versions)
//	the outer scope, and a module's variables
const (
	scopeStartSlot = 3
	maxInlineNames = 75

	savedClassFlag       = 1 << 10
	functionNameFlags    = 3 << 12
	inferredNameFlag     = 1 << 14
	simpleParametersFlag = 1 << 16
	contextExtensionFlag = 1 << 26

	// Of a local's properties.
	maybeAssignedFlag = 1 << 5
	parameterShift    = 6
	notAParameter     = math.MaxUint16

	// The slots of a context.
	contextScope, contextPrevious, contextHeaderSlots = 0, 1, 2
)

// A scope locates the parts of a ScopeInfo, by their slots. That of a part that it lacks is zero.
type scope struct {
	object                                                    addr
	flags, locals                                             int
	moduleCount, names, properties, name, inferredName, start int
	// rest is where the parts end that have been located.
	rest int
}

// scopeSlot counts from the flags.
func (r Reader) scopeSlot(s scope, n int) addr { return r.Slot(s.object, 0, 1+n) }

// scope is scopeOf for what is no module.
func (r Reader) scope(object addr) scope { return r.scopeOf(object, false) }

func (r Reader) scopeOf(object addr, isModule bool) scope {
	s := scope{object: r.Expect(object, r.layout.Type.Scope, "a scope")}
	// The flags are a Smi, or in later versions a plain number and zero padding.
	flags := r.scopeSlot(s, 0)
	s.flags, s.locals = int(uint32(flags|flags>>smiShift)), r.Smi(r.scopeSlot(s, r.Get(r.layout.Scope.LocalCount)))

	first := r.Get(r.layout.Scope.FirstVariable)
	next := first
	take := func(slots int, present bool) (at int) {
		if present {
			at, next = next, next+slots
		}
		return at
	}
	// A Smi here is that count, unless it can be the first of just two, the start and the end.
	isSmi := func(n int) bool { return IsSmi(r.scopeSlot(s, first+n)) }
	s.moduleCount = take(1, isModule && isSmi(0) && (first > scopeStartSlot || s.locals > 0 || isSmi(2)))
	s.names = take(s.locals, s.locals < maxInlineNames) + take(1, s.locals >= maxInlineNames)
	s.properties = take(s.locals, true)
	take(1, s.flags&savedClassFlag != 0)
	s.name = take(2, s.flags&functionNameFlags != 0)
	s.inferredName = take(1, s.flags&inferredNameFlag != 0)
	if s.start, s.rest = next, next; first > scopeStartSlot {
		s.start = scopeStartSlot
	}
	return s
}

// span is the scope's place in its script.
func (r Reader) span(s scope) syntax.Span {
	return syntax.Span{Start: r.Smi(r.scopeSlot(s, s.start)), End: r.Smi(r.scopeSlot(s, s.start+1))}
}

// firstSlot is that of the first variable in the scope's contexts.
func (s scope) firstSlot() int {
	if s.flags&contextExtensionFlag != 0 {
		return contextHeaderSlots + 1
	}
	return contextHeaderSlots
}

// scopeName returns the function's own name, or else the one inferred from what it was assigned to.
func (r Reader) scopeName(s scope) string {
	if s.name != 0 {
		// A slot number follows. In another layout, this might be a local's name.
		r.Smi(r.scopeSlot(s, s.name+1))
		if name := r.scopeSlot(s, s.name); name != 0 {
			if text := r.name(name); text != "" {
				return text
			}
		}
	}
	if s.inferredName != 0 {
		if name := r.scopeSlot(s, s.inferredName); r.isString(name) {
			return r.name(name)
		}
	}
	return ""
}

// assignedCaptures finds the parameters that live in the call's context and may
// be assigned there. It returns their slots, by parameter.
func (r Reader) assignedCaptures(s scope) map[int]int {
	slots := map[int]int{}
	for i := 0; i < min(s.locals, maxVariables) && r.Err() == nil; i++ {
		properties := r.Smi(r.scopeSlot(s, s.properties+i))
		parameter := properties >> parameterShift & notAParameter
		if parameter != notAParameter && properties&maybeAssignedFlag != 0 {
			slots[parameter] = s.firstSlot() + i
		}
	}
	return slots
}
