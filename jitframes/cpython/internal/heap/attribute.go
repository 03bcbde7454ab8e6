package heap

import (
	"errors"
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/value"
)

// ownItems lists an object's __dict__, which may not have been made yet.
func (r Reader) ownItems(object addr) items {
	switch dict, values := r.attributes(object); {
	case values != 0:
		return r.tableItems(r.Field(r.Field(object, r.layout.Object.Type), r.layout.Containers.Class.SharedKeys), values)
	case dict != 0:
		return r.dictItems(dict)
	}
	return func(func(key, value addr) bool) {}
}

// declared names the fields that a class gives each instance: those of a named tuple, or its members.
func (r Reader) declared(object addr) (names []string) {
	c := r.classOf(object)
	if r.typeOf(object).flags&tupleSubclass != 0 {
		fields, _ := r.inherited(c, "_fields")
		if fields.object != 0 && r.typeOf(fields.object).builtin() == "tuple" && r.length(fields.object) == r.length(object) {
			for i := 0; i < min(r.length(object), maxVariables) && r.Err() == nil; i++ {
				name := r.item(fields.object, i)
				if r.typeOf(name).builtin() != "str" {
					return nil
				}
				names = append(names, r.Name(name))
			}
			return names
		}
	}
	for _, body := range slices.Backward(c.mro) {
		for _, name := range body.members {
			if !isDunder(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// fields lists what an instance holds, each with the value that Python would give for its name.
func (r Reader) fields(object addr) iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		c, seen := r.classOf(object), map[string]bool{}
		for _, name := range r.declared(object) {
			if a, _ := r.inherited(c, name); a.isData && !seen[name] {
				seen[name] = true
				if v := r.bound(a, object); r.Err() != nil || v != nil && !yield(name, v) {
					return
				}
			}
		}
		for name, own := range r.named(r.ownItems(object)) {
			v := r.heap.object(own)
			if a, _ := r.inherited(c, name); a.isData {
				v = r.bound(a, object)
			}
			if r.Err() != nil || v != nil && !seen[name] && !yield(name, v) {
				return
			}
		}
	}
}

var errGetattr = errors.New("only its __getattr__ could tell")

// attribute looks a name up as Python does. It returns nil if there is none.
func (r Reader) attribute(object addr, name string) value.Value {
	c, flags := r.classOf(object), r.typeOf(object).flags
	switch name {
	case "__dict__":
		return ownDict{r.heap, object}
	case "__class__":
		return r.heap.object(r.Field(object, r.layout.Object.Type))
	}
	a, isInherited := r.inherited(c, name)
	if a.isData {
		return r.bound(a, object)
	}
	if flags&typeSubclass != 0 {
		if v := r.classAttribute(object, name); v != nil {
			return v
		}
	} else if own := r.find(r.ownItems(object), name); own != 0 {
		return r.heap.object(own)
	}
	// A path tries a dict's attributes after its keys, and d["items"] must not find a method.
	if flags&dictSubclass != 0 && a.isDescriptor {
		return nil
	} else if isInherited {
		return r.bound(a, object)
	}
	if _, isComputed := r.inherited(c, "__getattr__"); isComputed {
		r.Fail(errGetattr)
	}
	return nil
}

// classAttribute is for a name that is asked of the class itself.
func (r Reader) classAttribute(at addr, name string) value.Value {
	c := r.classAt(at)
	// Some versions keep the members of an enum behind getters.
	if members, _ := r.inherited(c, "_member_map_"); members.object != 0 && c.derivesFrom("Enum") {
		if member := r.find(r.dictItems(members.object), name); member != 0 {
			return r.heap.object(member)
		}
	}
	switch a, found := r.inherited(c, name); {
	case !found:
		return nil
	case a.object != 0 && (!a.isDescriptor || r.typeOf(a.object).builtin() == "function"):
		return r.heap.object(a.object)
	}
	return value.Text(value.Accessor)
}

// ownDict is an object's __dict__.
type ownDict struct {
	heap   *Heap
	object addr
}

func (d ownDict) String() string { return "<dict object>" }

func (d ownDict) Open() value.Contents {
	r := d.heap.Reader()
	dict, values := r.attributes(d.object)
	if values == 0 && dict != 0 && r.Err() == nil {
		return Object{d.heap, dict}.Open()
	} else if values == 0 && r.typeOf(d.object).flags&typeSubclass != 0 {
		return unread{errors.New("the dict of a built-in type is not read")}.Open()
	}
	contents := value.Contents{Class: "dict", Entries: d.heap.entries(d.object, Reader.ownItems)}
	for range r.ownItems(d.object) {
		contents.Length++
	}
	return r.checked(contents)
}
