package heap

import (
	"iter"
	"strings"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// A Class keeps what has been looked up in a Klass, since there may be millions of its objects.
type Class struct {
	At addr
	// Name is as Class.getName gives it: "java.util.Map$Entry", "[I".
	Name string
	// Size is that of the bytes before an array's elements, or of all of another object.
	Size addr

	elementSize, super addr
	err                error
	// declared is nil until it is needed.
	declared *fieldList
	// asked holds the few fields that were asked for. A search is quicker than a hash of the name.
	asked []askedField
}

// An askedField is nil if the class has none of that name.
type askedField struct {
	name  string
	field *Field
	outcome
}

// An outcome keeps how some work failed, so that each user of its result meets that too.
type outcome struct{ err, fault error }

// attempt gives work a reader of its own.
func (h *Heap) attempt(work func(Reader)) (o outcome) {
	o.fault = h.mem.Probe(func() {
		own := h.Reader()
		work(own)
		o.err = own.Err()
	})
	return o
}

func (h Reader) meet(o *outcome) {
	if o.err != nil {
		h.Fail(o.err)
		h.heap.mem.NoteFault(o.fault)
	}
}

// IsArray reports whether its objects are arrays. The second letter of Name is then the type of their elements.
func (c *Class) IsArray() bool { return c.elementSize != 0 }

// IsReference reports whether a type that starts with this letter is a class or an array.
func IsReference(letter byte) bool { return letter == 'L' || letter == '[' }

// ClassAt reads a Klass.
func (h Reader) ClassAt(at addr) *Class {
	c := h.heap.classes.Get(h.heap.mem, at, func() *Class { return readClass(h.heap.vmReader(), at) })
	h.Fail(c.err)
	return c
}

func readClass(in vm.Reader, at addr) *Class {
	helper := in.Int(at, "Klass::_layout_helper")
	part := func(name string) addr {
		return addr(helper >> uint8(in.Constant("Klass::_lh_"+name+"_shift")) & in.Constant("Klass::_lh_"+name+"_mask"))
	}
	c := &Class{At: at, Name: in.ClassName(at), super: in.Pointer(at, "Klass::_super")}
	if c.Size = addr(helper) &^ (wordSize - 1); int32(helper) < 0 { // the low bits are flags
		c.Size, c.elementSize = part("header_size"), 1<<part("log2_element_size")
	}
	if c.IsArray() != (len(c.Name) > 1 && strings.HasPrefix(c.Name, "[")) {
		in.Failf("there is no class at %v", at)
		c.elementSize = 0
	}
	c.err = in.Err()
	return c
}

// Lineage yields a class and then its superclasses.
func (h Reader) Lineage(c *Class) iter.Seq[*Class] {
	return func(yield func(*Class) bool) {
		for c, depth := c, 0; h.Err() == nil && yield(c) && c.super != 0; c, depth = h.ClassAt(c.super), depth+1 {
			if depth == vm.MaxInheritance {
				h.Failf("the class at %v has too many superclasses", c.At)
			}
		}
	}
}

// Field finds a field of a class or of its superclasses. It returns nil if there is none.
func (h Reader) Field(c *Class, name string) *Field {
	for i := range c.asked {
		if asked := &c.asked[i]; asked.name == name {
			h.meet(&asked.outcome)
			return asked.field
		}
	}
	asked := askedField{name: name}
	asked.outcome = h.heap.attempt(func(own Reader) { asked.field = own.findField(c, name) })
	c.asked = append(c.asked, asked)
	h.meet(&asked.outcome)
	return asked.field
}

func (h Reader) findField(c *Class, name string) *Field {
	for class := range h.Lineage(c) {
		fields := h.Declared(class)
		for i := range fields {
			if fields[i].Name == name {
				return &fields[i]
			}
		}
	}
	return nil
}

func (h Reader) offsetOf(c *Class, name string) addr {
	field := h.Field(c, name)
	if field == nil {
		h.Failf("the class at %v has no field %q", c.At, name)
		return 0
	}
	return field.Offset
}

// Mirror returns the java.lang.Class of a class.
func (h Reader) Mirror(c *Class) addr { return h.Handle(h.At(c.At, "Klass::_java_mirror")) }

// Mirrored returns the class that a java.lang.Class stands for, or nil for a primitive type.
func (h Reader) Mirrored(mirror Object) *Class {
	if at := h.Word(mirror.At.Add(h.Int(0, "java_lang_Class::_klass_offset"))); at != 0 {
		return h.ClassAt(at)
	}
	return nil
}
