package v8

import "math"

// A ScopeInfo is a row of words, of which its flags say which are there:
//
//	flags, count of parameters, count of context locals
//	start and end in the source      (later versions)
//	the locals' names, or one hash table of them
//	the locals' properties
//	the function's name and slot     (optional, as is the rest)
//	its inferred name
//	start and end in the source      (earlier versions)
const (
	scopeFlagsOffset = wordSize
	scopeStartWord   = 3
	maxInlineNames   = 75

	savedClassFlag       = 1 << 10
	functionNameFlags    = 3 << 12
	inferredNameFlag     = 1 << 14
	simpleParametersFlag = 1 << 16
	contextExtensionFlag = 1 << 26

	// Of a local's properties.
	maybeAssignedFlag = 1 << 5
	parameterShift    = 6
	notAParameter     = math.MaxUint16
)

// A scope locates the parts of a function's ScopeInfo, by their offsets in it.
// That of a part that it lacks is zero.
type scope struct {
	object                                addr
	flags, locals                         int
	properties, name, inferredName, start int
}

func (h heap) scope(object addr) scope {
	l := &h.layout.names.scope
	if h.typeOf(object) != l.instanceType {
		h.Failf("%v is not a scope", object)
	}
	// The flags are a Smi, or in later versions a plain number and zero padding.
	flags := h.field(object, scopeFlagsOffset)
	s := scope{object: object, flags: int(uint32(flags | flags>>smiShift))}
	s.locals = h.smi(object, scopeFlagsOffset+l.localCount*wordSize)

	next := scopeFlagsOffset + l.firstVariable*wordSize
	take := func(words int, present bool) (at int) {
		if present {
			at, next = next, next+words*wordSize
		}
		return at
	}
	take(s.locals, s.locals < maxInlineNames)
	take(1, s.locals >= maxInlineNames)
	s.properties = take(s.locals, true)
	take(1, s.flags&savedClassFlag != 0)
	s.name = take(2, s.flags&functionNameFlags != 0)
	s.inferredName = take(1, s.flags&inferredNameFlag != 0)
	if s.start = next; l.firstVariable > scopeStartWord {
		s.start = scopeFlagsOffset + scopeStartWord*wordSize
	}
	return s
}

// scopeName returns the function's own name, or else the one inferred from what it was assigned to.
func (h heap) scopeName(s scope) string {
	if s.name != 0 {
		// A slot number follows. In another layout, this might be a local's name.
		h.smi(s.object, s.name+wordSize)
		if name := h.field(s.object, s.name); name != 0 {
			if text := h.name(name); text != "" {
				return text
			}
		}
	}
	if s.inferredName != 0 {
		if name := h.field(s.object, s.inferredName); h.isString(name) {
			return h.name(name)
		}
	}
	return ""
}

// assignedCaptures finds the parameters that live in the call's context and may
// be assigned there. It returns their slots, by parameter.
func (h heap) assignedCaptures(s scope) map[int]int {
	const maxLocals = 1 << 16
	first := contextHeaderSlots
	if s.flags&contextExtensionFlag != 0 {
		first++
	}
	slots := map[int]int{}
	for i := 0; i < min(s.locals, maxLocals) && h.Err() == nil; i++ {
		properties := h.smi(s.object, s.properties+i*wordSize)
		parameter := properties >> parameterShift & notAParameter
		if parameter != notAParameter && properties&maybeAssignedFlag != 0 {
			slots[parameter] = first + i
		}
	}
	return slots
}
