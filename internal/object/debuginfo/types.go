package debuginfo

import (
	"debug/dwarf"
	"strings"
)

// maxVisits bounds the entries read to find one member, since damaged classes
// can be their own bases.
const maxVisits = 1 << 18

// Types finds C and C++ types and constants by qualified name, such as "js::jit::JitCode".
type Types struct {
	defined   map[string]place
	declared  map[place]string // the names of types that their unit does not define
	constants map[string]uint64
}

// A Member is where a data member lies in an object.
type Member struct {
	Offset uint64 // in bytes; of a bit field, the byte that holds its lowest bit
	Bit    uint64 // the place of that bit in the byte
}

// Size returns the size of a class or enum.
func (t *Types) Size(name string) (uint64, bool) {
	e := t.named(name)
	return e.size.n, e.size.isNumber()
}

// Constant returns an enumerator, or a constant of a class or namespace.
func (t *Types) Constant(name string) (uint64, bool) {
	n, ok := t.constants[name]
	return n, ok
}

// Enumerators returns the members of an enum, or nil.
func (t *Types) Enumerators(name string) (all map[string]uint64) {
	for _, e := range t.defined[name].tree() {
		if e.tag == dwarf.TagEnumerator && e.constant.isNumber() {
			if all == nil {
				all = map[string]uint64{}
			}
			all[e.ownName()] = e.constant.n
		}
	}
	return all
}

// Member finds a member as C++ would, through base classes and anonymous unions.
// The path is a class and then members, as in "js::BaseScript.extent_.lineno".
func (t *Types) Member(path string) (Member, bool) {
	names := strings.Split(path, ".")
	search := memberSearch{Types: t}
	class := t.named(names[0])
	var bit uint64
	for _, name := range names[1:] {
		member, at, ok := search.find(class.place, name, 0)
		if !ok {
			return Member{}, false
		}
		class, bit = t.typeOf(&member), bit+at
	}
	return Member{Offset: bit / 8, Bit: bit % 8}, len(names) > 1
}

// named returns the definition of a type, or a zero entry.
func (t *Types) named(name string) typeEntry {
	e, _ := t.defined[name].entry()
	if e.tag == dwarf.TagTypedef {
		return t.typeOf(&e)
	}
	return e
}

// typeOf returns the definition of e's type, or a zero entry.
func (t *Types) typeOf(e *typeEntry) typeEntry {
	at := e.follow(e.kind)
	for range maxHops {
		if name, ok := t.declared[at]; ok {
			at = t.defined[name]
		}
		switch kind, _ := at.entry(); kind.tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType:
			at = kind.follow(kind.kind)
		default:
			return kind
		}
	}
	return typeEntry{}
}

type memberSearch struct {
	*Types
	visits int
}

// find returns a member, and its offset in bits.
func (s *memberSearch) find(class place, name string, hops int) (member typeEntry, bit uint64, ok bool) {
	var parts []typeEntry // bases and anonymous members, which the class's own names hide
	for depth, e := range class.tree() {
		if s.visits++; s.visits > maxVisits || hops > maxHops {
			return member, 0, false
		}
		isData := e.tag == dwarf.TagMember && !e.declaration.present()
		switch {
		case depth != 1:
		case e.tag == dwarf.TagInheritance, isData && !e.name.present():
			parts = append(parts, *e)
		case isData && e.ownName() == name:
			bit, ok = e.bitOffset()
			return *e, bit, ok
		}
	}
	for _, part := range parts {
		if member, bit, ok = s.find(s.typeOf(&part).place, name, hops+1); ok {
			start, ok := part.bitOffset()
			return member, start + bit, ok
		}
	}
	return member, 0, false
}

// bitOffset fails where only a program can say, as for a virtual base.
func (e *typeEntry) bitOffset() (uint64, bool) {
	if e.firstBit.present() {
		return e.firstBit.n, true
	}
	bit := 8 * e.location.n
	if e.bitsAbove.present() {
		bit += 8*e.size.n - e.bitsAbove.n - e.bits.n
	}
	return bit, e.location.isNumber() || !e.location.present()
}
