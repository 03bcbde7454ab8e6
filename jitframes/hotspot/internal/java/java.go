// Package java shows Java's values: primitives as the language writes them, objects by
// their fields, and the library's collections by what they hold. It only reads memory.
package java

import (
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

type addr = target.Addr

// Null is the reference to no object.
const Null value.Text = "null"

const unavailable value.Text = value.Unavailable

// Values makes the values of one JVM.
type Values struct {
	space *object.Space
	heap  *heap.Heap
	views target.Cache[addr, *view]
}

// New returns the maker of a heap's values.
func New(space *object.Space, h *heap.Heap) *Values { return &Values{space: space, heap: h} }

// Reference returns the object whose address find gives. It is unavailable if find fails its reader.
func (v *Values) Reference(find func(heap.Reader) addr) value.Value {
	return v.read(func(h heap.Reader) value.Value {
		switch at := find(h); {
		case at == 0:
			return Null
		case h.Collecting():
			return unavailable
		default:
			return reference{v, at}
		}
	})
}

// read keeps a failure from costing more than the one value.
func (v *Values) read(get func(heap.Reader) value.Value) (found value.Value) {
	var err error
	fault := v.space.Mem.Probe(func() {
		h := v.heap.Reader()
		found, err = get(h), h.Err()
	})
	if fault != nil || err != nil {
		return unavailable
	}
	return found
}

// at returns the field or element at an address, whose type has this letter.
func (v *Values) at(at addr, letter byte) value.Value {
	if heap.IsReference(letter) {
		return v.Reference(func(h heap.Reader) addr { return h.ReferenceAt(at) })
	}
	primitive, known := primitives[letter]
	if !known {
		return unavailable
	}
	return v.read(func(h heap.Reader) value.Value { return Primitive(letter, h.Uint(at, primitive.size)) })
}

// A reference is a value.Object that is not null.
type reference struct {
	*Values
	address addr
}

// An opened is an object whose header has been read.
type opened struct {
	*Values
	heap.Object
	view *view
	// h is the reader of the work at hand. What is read later takes its own.
	h heap.Reader
}

func (r reference) open() (o opened, ok bool) {
	o = opened{Values: r.Values, h: r.heap.Reader()}
	if o.Object = o.h.ObjectAt(r.address); o.h.Err() == nil {
		o.view = r.viewOf(o.Class)
		o.h.Fail(o.view.err)
	}
	return o, o.h.Err() == nil
}

// base returns the object as one of the library's class that its view is for. A subclass may have fields of the same names.
func (o opened) base() heap.Object { return heap.Object{At: o.At, Class: o.view.base} }

func (r reference) String() string {
	o, ok := r.open()
	if !ok {
		return value.Unavailable
	}
	text := o.view.label
	if o.view.short != nil {
		text = o.view.short(o)
	}
	if o.h.Err() != nil {
		return value.Unavailable
	}
	return text
}

func (r reference) Open() value.Contents {
	o, ok := r.open()
	if !ok {
		return value.Contents{}
	}
	if o.view.open != nil {
		contents := o.view.open(o)
		if o.h.Err() == nil {
			return contents
		}
	}
	// One that is being constructed, or is of an unknown version, still has its fields.
	return value.Contents{Class: typeName(o.Class.Name), Address: o.At, Fields: o.fieldsAbove(nil), Lookup: o.lookup}
}

// A view says how the objects of a class are shown.
type view struct {
	form
	// base is the class, or the superclass, that the form is for.
	base  *heap.Class
	label string
	err   error
}

// A form has a function for each way in which its objects differ from plain ones.
type form struct {
	short func(opened) string
	open  func(opened) value.Contents
}

func (v *Values) viewOf(c *heap.Class) *view {
	return v.views.Get(v.space.Mem, c.At, func() *view {
		found := &view{label: "[object " + value.Shorten(shortName(c.Name)) + "]"}
		if c.IsArray() {
			found.form = form{opened.shortArray, opened.openArray}
			return found
		}
		h := v.heap.Reader()
		for class := range h.Lineage(c) {
			if found.form = formOf(class.Name); found.open != nil {
				found.base = class
				break
			}
		}
		found.err = h.Err()
		return found
	})
}

// formOf goes by the name alone, as only the JDK may define classes in these packages.
func formOf(class string) form {
	switch class {
	case "java.lang.String":
		return form{opened.shortString, opened.openString}
	case "java.lang.AbstractStringBuilder":
		return form{open: opened.openBuilder}
	case "java.util.regex.Pattern":
		return form{open: opened.openPattern}
	case "java.lang.Boolean", "java.lang.Byte", "java.lang.Character", "java.lang.Short",
		"java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double":
		return form{opened.shortBox, opened.openAtom}
	case "java.lang.Enum":
		return form{opened.shortEnum, opened.openAtom}
	case "java.lang.Class":
		return form{opened.shortClass, opened.openClass}
	}
	if list := collectionOf(class); list != nil {
		return form{open: func(o opened) value.Contents { return o.openCollection(list) }}
	}
	return form{}
}

func (o opened) shortArray() string {
	length := strconv.Itoa(o.h.Array(o.Object).Length)
	return "[object " + value.Shorten(strings.Replace(shortName(o.Class.Name), "[]", "["+length+"]", 1)) + "]"
}

func (o opened) openArray() value.Contents {
	array := o.h.Array(o.Object)
	return value.Contents{
		Class: typeName(o.Class.Name), Address: o.At, Length: array.Length,
		Element: func(i int) value.Value { return o.at(array.Element(i), o.Class.Name[1]) },
		Lookup: func(name string) (value.Value, error) {
			if name == "length" {
				return integer(int64(array.Length)), nil
			}
			return nil, nil
		},
	}
}

// openAtom is for an object whose short text says all, though its fields can be asked for.
func (o opened) openAtom() value.Contents { return value.Contents{Lookup: o.lookup} }

func (o opened) shortBox() string {
	if field := o.h.Field(o.Class, "value"); field != nil && !heap.IsReference(field.Type) {
		return o.at(o.At+field.Offset, field.Type).String()
	}
	return value.Unavailable
}

// shortEnum gives the constant's name, which is the program's and no data.
func (o opened) shortEnum() string {
	name, enum := o.h.String(o.h.Follow(o.base(), "name")), o.Class
	// A constant with a body is of a subclass.
	for class := range o.h.Lineage(o.Class) {
		if class == o.view.base {
			break
		}
		enum = class
	}
	if name == "" {
		return o.view.label
	}
	return value.Shorten(shortName(enum.Name)) + "." + value.Shorten(name)
}

func (o opened) shortClass() string {
	if class := o.h.Mirrored(o.Object); class != nil {
		return value.Shorten(shortName(class.Name)) + ".class"
	}
	// A primitive type has its name only once that has been asked for.
	if name := o.h.String(o.h.Follow(o.Object, "name")); name != "" {
		return value.Shorten(name) + ".class"
	}
	return o.view.label
}

// openClass finds the static fields of the class that it stands for, before its own.
func (o opened) openClass() value.Contents {
	class := o.h.Mirrored(o.Object)
	if class == nil {
		return o.openAtom()
	}
	return value.Contents{Class: typeName(class.Name) + ".class", Lookup: func(name string) (value.Value, error) {
		if found, err := o.find(class, name, true); found != nil || err != nil {
			return found, err
		}
		return o.lookup(name)
	}}
}
