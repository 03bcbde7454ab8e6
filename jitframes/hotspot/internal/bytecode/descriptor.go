package bytecode

import "strings"

// A Kind is a type as the instructions know it. Each has the letter of a Type.
type Kind byte

const (
	None      Kind = 0
	Int       Kind = 'I'
	Long      Kind = 'J'
	Float     Kind = 'F'
	Double    Kind = 'D'
	Reference Kind = 'L'
	// secondHalf is in the slot after a long or a double.
	secondHalf Kind = '2'
)

// Slots is how many a value takes.
func (k Kind) Slots() int {
	if k == Long || k == Double {
		return 2
	}
	return 1
}

// A Type is the first letter of a descriptor, such as Z for boolean.
type Type byte

// Kind returns None for a letter that is no type's.
func (t Type) Kind() Kind {
	switch t {
	case 'Z', 'B', 'C', 'S', 'I':
		return Int
	case 'L', '[':
		return Reference
	case 'J', 'F', 'D':
		return Kind(t)
	}
	return None
}

// Parameters reads a method's descriptor, such as (I[JLjava/lang/String;)V.
func Parameters(descriptor string) (types []Type, ok bool) {
	rest, ok := strings.CutPrefix(descriptor, "(")
	for ok && !strings.HasPrefix(rest, ")") {
		element := strings.TrimLeft(rest, "[")
		if element == "" || Type(element[0]).Kind() == None {
			return nil, false
		}
		if types, rest = append(types, Type(rest[0])), element[1:]; element[0] == 'L' {
			_, rest, ok = strings.Cut(rest, ";")
		}
	}
	return types, ok
}
