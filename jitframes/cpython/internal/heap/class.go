package heap

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/layout"
)

// A class is what a type and its bases say of their instances.
type class struct {
	// mro has the type and its bases, in the order in which an attribute is looked for.
	mro []*classBody
	// native has those of them that are written in C, by name. A class statement may use any name.
	native map[string]addr
	err    error
}

// A classBody is what one type defines.
type classBody struct {
	name       string
	attributes map[string]classAttribute
	// members names its __slots__, or the fields that a type in C exposes.
	members []string
	// lacksDunders means that attributes has only some of those.
	lacksDunders bool
	err          error
}

// A classAttribute is an object in a type's dict, a member, or else a method or getter in C.
type classAttribute struct {
	object addr
	member *member
	// A descriptor computes its value. One for data comes before an instance's own dict.
	isDescriptor, isData bool
}

// A member is a field at a fixed place in each instance.
type member struct {
	kind   int
	offset addr
}

// Kinds of member, as structmember.h numbers them.
const (
	intMember, longMember, doubleMember, objectMember, uintMember, ulongMember = 1, 2, 4, 6, 11, 12
	boolMember, slotMember, longLongMember, ulongLongMember, sizeMember        = 14, 16, 17, 18, 19
)

func (r Reader) classOf(object addr) *class { return r.classAt(r.Field(object, r.layout.Object.Type)) }

func (r Reader) classAt(at addr) *class {
	// Only damage makes one class depend on another's, and it could do so without end.
	if r.heap.isReadingClass {
		r.Failf("a class has the type at %v where a plain dict should be", at)
	}
	if r.Err() != nil {
		return new(class)
	}
	c := r.heap.classes.Get(r.heap.Space.Mem, at, func() *class {
		r.heap.isReadingClass = true
		defer func() { r.heap.isReadingClass = false }()
		r, c := r.heap.Reader(), &class{native: map[string]addr{}}
		r.typeAt(at)
		mro := r.Field(at, r.layout.Containers.Variables.Class.MRO)
		if count := r.length(mro); count == 0 || count > maxBases {
			r.Failf("the class at %v has %d bases", at, count)
		}
		for i := 0; i < r.length(mro) && r.Err() == nil; i++ {
			base := r.item(mro, i)
			if t := r.typeAt(base); t.isNative() {
				c.native[t.name] = base
			}
			body := r.heap.bodies.Get(r.heap.Space.Mem, base, func() *classBody { return r.heap.readClassBody(base) })
			c.mro = append(c.mro, body)
			r.Fail(body.err)
		}
		c.err = r.Err()
		return c
	})
	r.Fail(c.err)
	return c
}

func (t *pyType) isNative() bool { return t.flags&heapType == 0 || t.flags&immutableType != 0 }

func (h *Heap) readClassBody(at addr) *classBody {
	r, l := h.Reader(), &h.Layout.Containers.Variables
	t, dict := r.typeAt(at), r.Field(at, l.Class.Dict)
	// From 3.12 each interpreter has its own dict for a built-in type. The tables that it was made from say enough.
	body := &classBody{name: t.name, attributes: map[string]classAttribute{}, lacksDunders: dict == 0}
	if dict == 0 {
		r.eachDefinition(r.Field(at, l.Class.Methods), l.MethodSize, func(name string, _ addr) {
			body.attributes[name] = classAttribute{isDescriptor: true}
		})
		r.eachDefinition(r.Field(at, l.Class.Getters), l.GetterSize, func(name string, _ addr) {
			body.attributes[name] = classAttribute{isDescriptor: true, isData: true}
		})
	} else {
		for name, object := range r.named(r.dictItems(dict)) {
			body.attributes[name] = classAttribute{object: object}
		}
	}
	add := func(name string, m member) {
		body.members, body.attributes[name] = append(body.members, name), classAttribute{member: &m, isDescriptor: true, isData: true}
	}
	if t.builtin() == "BaseException" {
		add("args", member{objectMember, l.Exception.Args.At(r.Reader, 0)})
		add("__context__", member{objectMember, l.Exception.Context.At(r.Reader, 0)})
		add("__cause__", member{objectMember, l.Exception.Cause.At(r.Reader, 0)})
	}
	r.eachDefinition(r.Field(at, l.Class.Members), l.Member.Size, func(name string, definition addr) {
		// The program may have put something else in the member's place.
		if now := body.attributes[name].object; dict == 0 || now != 0 && r.typeOf(now).builtin() == "member_descriptor" {
			add(name, member{r.Int(definition, l.Member.Type), r.Field(definition, l.Member.Offset)})
		}
	})
	body.err = r.Err()
	return body
}

// eachDefinition goes through a table whose entries start with a name, up to one that has none.
func (r Reader) eachDefinition(table addr, size layout.Field, visit func(name string, at addr)) {
	const maxDefinitions = 1 << 14
	for i := 0; table != 0 && r.Word(table) != 0; i, table = i+1, size.At(r.Reader, table) {
		if i == maxDefinitions {
			r.Failf("the table at %v has no end", table)
		}
		if name := r.CString(r.Word(table), maxName); r.Err() == nil {
			visit(name, table)
		}
	}
}

// inherited finds an attribute along the MRO.
func (r Reader) inherited(c *class, name string) (a classAttribute, found bool) {
	mayBeHidden := false
	for _, body := range c.mro {
		if a, found = body.attributes[name]; found {
			break
		}
		mayBeHidden = mayBeHidden || body.lacksDunders && isDunder(name)
	}
	if a.object != 0 {
		l, kind := &r.layout.Containers.Variables.Class, r.Field(a.object, r.layout.Object.Type)
		r.typeAt(kind)
		a.isDescriptor = r.Field(kind, l.Get) != 0
		a.isData = a.isDescriptor && r.Field(kind, l.Set) != 0
	}
	if mayBeHidden && a.object != 0 {
		return classAttribute{isDescriptor: true}, true
	}
	return a, found
}

func (c *class) derivesFrom(name string) bool {
	return slices.ContainsFunc(c.mro, func(body *classBody) bool { return body.name == name })
}

// bound gives what a class's attribute is for an instance. It returns nil for an empty slot.
func (r Reader) bound(a classAttribute, instance addr) value.Value {
	switch {
	case a.member != nil:
		return r.member(instance, *a.member)
	case !a.isDescriptor:
		return r.heap.object(a.object)
	case a.object != 0 && r.typeOf(instance).flags&tupleSubclass != 0:
		if t := r.typeOf(a.object); t.isNative() && strings.HasSuffix(t.name, "collections._tuplegetter") {
			return r.tupleItem(instance, r.count(a.object, r.layout.Containers.Variables.TupleGetter))
		}
	}
	return value.Text(value.Accessor)
}

// tupleItem returns nil past the end.
func (r Reader) tupleItem(tuple addr, i int) value.Value {
	if i >= r.length(tuple) {
		return nil
	}
	return r.heap.object(r.Field(tuple+addr(i)*wordSize, r.layout.Value.TupleItems))
}

func (r Reader) member(instance addr, m member) value.Value {
	switch at := instance + m.offset; m.kind {
	case objectMember, slotMember:
		if object := r.Word(at); object != 0 {
			return r.heap.object(object)
		} else if m.kind == slotMember {
			return nil
		}
		return value.Text("None")
	case intMember:
		return value.Text(strconv.Itoa(int(r.I32(at))))
	case uintMember:
		return value.Text(strconv.Itoa(int(r.U32(at))))
	case longMember, longLongMember, sizeMember:
		return value.Text(strconv.Itoa(int(r.U64(at))))
	case ulongMember, ulongLongMember:
		return value.Text(strconv.FormatUint(r.U64(at), 10))
	case doubleMember:
		return value.Text(formatFloat(math.Float64frombits(r.U64(at))))
	case boolMember:
		if r.U8(at) == 0 {
			return value.Text("False")
		}
		return value.Text("True")
	}
	return value.Text(value.Accessor)
}
