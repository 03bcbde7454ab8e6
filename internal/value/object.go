package value

import (
	"errors"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
)

// An Object is a Value that may have more to show than its short text.
type Object interface {
	Value
	// Open reads only what says which parts there are, however many those may be.
	Open() Contents
}

// Contents says how to read the parts of a value. What it lacks is left empty, and
// the zero Contents is that of a number: its short text says all. Nothing may run code
// of the target's, so a getter is a field whose value is Accessor.
type Contents struct {
	// Text reads up to limit characters of a string, and reports whether more follow.
	Text func(limit int) (start string, more bool, err error)
	// Prefix goes before a string's quotes, as the b of Python's bytes.
	Prefix string
	// IsBytes means that the string's bytes must not be taken for characters.
	IsBytes bool

	// Class heads the parts, as "Point" or "dict". It stands alone if there are none, as "/a+b/g".
	Class string
	// Address is the same for each value that refers to the object. It reveals cycles.
	Address target.Addr
	// Length counts the elements or the entries.
	Length  int
	Element func(index int) Value
	// Entries lists a map's keys and values. The members of a set or a linked list have nil keys.
	Entries func(yield func(key, value Value) bool) error
	Fields  func(yield func(name string, value Value) bool) error
	// Lookup finds a field that Fields leaves out, such as an inherited one. It returns nil if there is none.
	Lookup func(name string) (Value, error)
}

// A Part is an element, an entry or a field.
type Part struct {
	// Name is "x" for a field, and "[3]" or `["key"]` for the others.
	Variable
	// ByPosition means that the name is a mere index.
	ByPosition bool
}

// HasParts reports whether the value is of a kind that has them, though it may be empty.
func (c *Contents) HasParts() bool { return c.Element != nil || c.Entries != nil || c.Fields != nil }

// heading is the class, with the length of a collection.
func (c *Contents) heading() string {
	if c.Element != nil || c.Entries != nil {
		return c.Class + "(" + strconv.Itoa(c.Length) + ")"
	}
	return c.Class
}

// ErrUnreadable is for a runtime that can say no more of why it has not read a value.
var ErrUnreadable = errors.New("the value is damaged, or its memory is missing")

// Short gives a value's short text. One that meets a read fault is unavailable, whatever its runtime made of it.
func Short(mem *target.Memory, v Value) (text string) {
	if read, ok := v.(Text); ok {
		return string(read)
	}
	if mem.TrackReadFaults(func() { text = v.String() }) != nil {
		return Unavailable
	}
	return text
}

// Open is Object.Open for any value.
func Open(mem *target.Memory, v Value) (contents Contents, err error) {
	if object, ok := v.(Object); ok {
		if err = mem.TrackReadFaults(func() { contents = object.Open() }); err != nil {
			return Contents{}, err
		}
	}
	return contents, nil
}

// Parts yields the elements, then the entries, then the fields, but for the first skip of them. An error means that more would follow.
func (c *Contents) Parts(mem *target.Memory, skip int, yield func(Part) bool) error {
	if c.Element != nil {
		for i := skip; i < c.Length; i++ {
			if !yield(Part{Variable{index(i), c.element(mem, i)}, true}) {
				return nil
			}
		}
		skip -= c.Length
	}
	seen, goOn := 0, true
	err := each(mem, c.Entries, func(key, v Value) bool {
		switch seen++; {
		case seen <= skip:
		case key == nil:
			goOn = yield(Part{Variable{index(seen - 1), v}, true})
		default:
			goOn = yield(Part{Variable{"[" + keyText(mem, key) + "]", v}, false})
		}
		return goOn
	})
	if err != nil || !goOn {
		return err
	}
	return each(mem, c.Fields, func(name string, v Value) bool {
		seen++
		return seen <= skip || yield(Part{Variable{name, v}, false})
	})
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }

func (c *Contents) element(mem *target.Memory, i int) (v Value) {
	if mem.TrackReadFaults(func() { v = c.Element(i) }) != nil || v == nil {
		return Text(Unavailable)
	}
	return v
}

// keyText shows a key with one level of its own parts, which tells tuples apart.
func keyText(mem *target.Memory, key Value) string {
	if _, ok := key.(Object); !ok {
		return Short(mem, key)
	}
	return Printer{Mem: mem, Elements: 4, Chars: 200, Depth: 1, inKey: true}.Print(key)
}

// each runs a runtime's listing, which may be nil. It ends at the first read fault of the
// listing's own, since the part that comes next may be made up. Faults in yield do not count.
func each[Key any](mem *target.Memory, list func(func(Key, Value) bool) error, yield func(Key, Value) bool) (err error) {
	if list == nil {
		return nil
	}
	count := 0
	fault := mem.TrackReadFaults(func() {
		err = list(func(key Key, v Value) (goOn bool) {
			if count++; count > MaxParts || mem.HasFaulted() {
				return false
			}
			_ = mem.Probe(func() { goOn = yield(key, v) })
			return goOn
		})
	})
	switch {
	case fault != nil:
		return fault
	case count > MaxParts:
		return errors.New("it has over " + strconv.Itoa(MaxParts) + " parts")
	}
	return err
}
