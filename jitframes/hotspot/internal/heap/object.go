package heap

import (
	"iter"
	"math"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// utf16Coder marks a String of two bytes for each character.
const utf16Coder = 1

// HasField reports whether an object has a field of that name.
func (h Reader) HasField(o Object, name string) bool {
	return o.At != 0 && h.Field(o.Class, name) != nil
}

// Static returns the address of a static field, which lies in the Class object.
func (h Reader) Static(c *Class, name string) addr { return h.Mirror(c) + h.offsetOf(c, name) }

// FieldAt returns the address of a field of an object that is not null.
func (h Reader) FieldAt(o Object, name string) addr { return o.At + h.offsetOf(o.Class, name) }

// Reference reads a field that holds one, and leaves the object unread.
func (h Reader) Reference(o Object, name string) addr {
	if o.At == 0 {
		return 0
	}
	return h.ReferenceAt(h.FieldAt(o, name))
}

// Follow goes from an object through the named fields.
func (h Reader) Follow(o Object, names ...string) Object {
	for _, name := range names {
		o = h.ObjectAt(h.Reference(o, name))
	}
	return o
}

// Optional follows a field that the object may not have.
func (h Reader) Optional(o Object, name string) Object {
	if !h.HasField(o, name) {
		return Object{}
	}
	return h.Follow(o, name)
}

// Number reads an integer field of size bytes.
func (h Reader) Number(o Object, name string, size int) uint64 {
	if o.At == 0 {
		return 0
	}
	return h.Uint(h.FieldAt(o, name), size)
}

// An Array says where the elements of one lie. Null has none.
type Array struct {
	Start, ElementSize addr
	Length             int
}

// Element returns the address of one.
func (a Array) Element(index int) addr { return a.Start + addr(index)*a.ElementSize }

// Array reads an array's length.
func (h Reader) Array(o Object) Array {
	if o.At == 0 {
		return Array{}
	}
	length := h.U32(o.At + h.headerSize)
	if !o.Class.IsArray() || o.Class.elementSize > wordSize || length > math.MaxInt32 {
		h.Failf("there is no array at %v", o.At)
		return Array{}
	}
	return Array{o.At + o.Class.Size, o.Class.elementSize, int(length)}
}

// References is Array for one that must hold references.
func (h Reader) References(o Object) Array {
	if o.At != 0 && !(o.Class.IsArray() && IsReference(o.Class.Name[1])) {
		h.Failf("there is no array of objects at %v", o.At)
		return Array{}
	}
	return h.Array(o)
}

// Chars returns the characters of a String, or all that a StringBuilder has room for.
func (h Reader) Chars(o Object) Array {
	chars := h.Array(h.Follow(o, "value"))
	if h.Number(o, "coder", 1) == utf16Coder {
		chars.ElementSize, chars.Length = 2, chars.Length/2
	}
	return chars
}

// Decode reads the first characters, up to a limit.
func (h Reader) Decode(chars Array, limit int) string {
	size := min(chars.Length, limit) * int(chars.ElementSize)
	switch {
	case size <= 0:
		return ""
	case chars.ElementSize == 1:
		return target.Latin1(h.Bytes(chars.Start, size))
	}
	return target.UTF16(h.Bytes(chars.Start, size))
}

// String reads a java.lang.String, or as much of it as a name may have.
func (h Reader) String(o Object) string { return h.Decode(h.Chars(o), vm.MaxNameSize) }

// Chain yields first, and the objects that follow it through a field. A ring fails the reader.
func (h Reader) Chain(first Object, next string) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		var ring target.RingCheck
		for node := first; node.At != 0; node = h.Follow(node, next) {
			if ring.Overruns(node.At, MaxListLength) {
				h.Failf("the list at %v does not end", node.At)
			}
			if h.Err() != nil || !yield(node) {
				return
			}
		}
	}
}
