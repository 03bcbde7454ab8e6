package heap

import (
	"fmt"
	"math"
	"strconv"

	"github.com/jitbt/jitbt/internal/value"
)

// maxPrintedBits is about where Python itself refuses to print an int.
const maxPrintedBits = 14 << 10

// An Object is a value with its parts. It may be a tagged reference from a frame.
type Object struct {
	heap      *Heap
	reference addr
}

// object is for a part of another object, which has no tag. It is zero while its container is being filled.
func (h *Heap) object(at addr) value.Value {
	if at == 0 || at&tagMask != 0 {
		return unread{value.ErrUnreadable}
	}
	return Object{h, at}
}

func (o Object) String() string { return o.heap.Value(o.reference) }

// Open implements value.Object.
func (o Object) Open() value.Contents {
	if o.reference&tagMask == intTag || Untag(o.reference) == 0 {
		return value.Contents{}
	}
	r := o.heap.Reader()
	return r.checked(r.open(r.alive(Untag(o.reference))))
}

// unread is a value that is unavailable.
type unread struct{ why error }

func (unread) String() string { return value.Unavailable }

func (u unread) Open() value.Contents {
	return value.Contents{Class: value.Unavailable, Lookup: func(string) (value.Value, error) { return nil, u.why }}
}

func (r Reader) checked(contents value.Contents) value.Contents {
	if r.Err() != nil {
		return unread{r.Err()}.Open()
	}
	return contents
}

func (r Reader) open(object addr) (c value.Contents) {
	t, h := r.typeOf(object), r.heap
	switch t.builtin() {
	case "NoneType", "bool", "float":
		return c
	case "int":
		return value.Contents{Class: r.integerUpTo(object, maxPrintedBits)}
	case "str", "bytes", "bytearray":
		return r.openText(object)
	case "weakproxy", "weakcallableproxy", "weakref.ProxyType", "weakref.CallableProxyType":
		return value.Contents{Class: r.weakName("weakproxy", object)}
	case "weakref", "weakref.ReferenceType":
		return value.Contents{Class: r.weakName("weakref", object)}
	case "tuple", "list", "dict", "set", "frozenset":
		return r.openContainer(object, map[string]addr{t.name: object})
	}
	class := r.classOf(object)
	name, standsAlone := r.nameOf(object, class)
	switch {
	case standsAlone:
		c.Class = name
	case t.flags&(stringSubclass|bytesSubclass) != 0 || class.native["bytearray"] != 0:
		c = r.openText(object)
	default:
		c = r.openContainer(object, class.native)
		for range r.fields(object) {
			c.Class, c.Fields = name, h.fields(object)
			break
		}
		if t.flags&intSubclass != 0 || class.native["float"] != 0 {
			c.Class = name
		}
	}
	position := c.Lookup
	// A named tuple shows each item once, by its name.
	if t.flags&tupleSubclass != 0 && c.Fields != nil && r.declared(object) != nil {
		c.Element, c.Length = nil, 0
	}
	c.Address = object
	c.Lookup = func(name string) (value.Value, error) {
		if _, notNumber := strconv.Atoi(name); notNumber == nil && position != nil {
			return position(name)
		}
		r := h.Reader()
		if found := r.attribute(object, name); r.Err() == nil {
			return found, nil
		}
		return nil, r.Err()
	}
	return c
}

// nameOf gives what heads an object's fields, or what stands for it where those would be noise.
func (r Reader) nameOf(object addr, c *class) (name string, standsAlone bool) {
	t := r.typeOf(object)
	name = value.Shorten(t.name)
	switch {
	case t.flags&typeSubclass != 0 || t.builtin() == "function":
		return r.show(object), true
	case c.native["module"] != 0:
		if own := r.find(r.ownItems(object), "__name__"); own != 0 && r.typeOf(own).builtin() == "str" {
			return "<module " + value.Shorten(r.Name(own)) + ">", true
		}
		return r.show(object), true
	case c.native["builtin_function_or_method"] != 0:
		return "<built-in function " + value.Shorten(r.CString(r.Word(r.Field(object, r.layout.Containers.Variables.CFunction)), maxName)) + ">", true
	case t.builtin() == "method":
		if function, ok := r.attribute(object, "__func__").(Object); ok && r.typeOf(function.reference).builtin() == "function" {
			return "<bound method " + value.Shorten(r.Name(r.Field(function.reference, r.layout.Value.FunctionName))) + ">", true
		}
	case c.derivesFrom("Enum"):
		if held := r.find(r.ownItems(object), "_value_"); held != 0 {
			if own := r.find(r.ownItems(object), "_name_"); own != 0 && r.typeOf(own).builtin() == "str" {
				name += "." + value.Shorten(r.Name(own))
			}
			return "<" + name + ": " + r.show(held) + ">", true
		}
	}
	if t.flags&intSubclass != 0 {
		name += "(" + r.integerUpTo(object, maxPrintedBits) + ")"
	} else if c.native["float"] != 0 {
		name += "(" + formatFloat(math.Float64frombits(uint64(r.Field(object, r.layout.Value.Float)))) + ")"
	}
	return name, false
}

func (r Reader) weakName(kind string, object addr) string {
	if referent := r.OrZero(r.Field(object, r.layout.Containers.WeakRef.Object)); referent != 0 {
		return "<" + kind + " to " + value.Shorten(r.TypeName(referent)) + ">"
	}
	return "<dead " + kind + ">"
}

// openText is for a str, bytes or a bytearray.
func (r Reader) openText(object addr) value.Contents {
	h, flags := r.heap, r.typeOf(object).flags
	if flags&stringSubclass != 0 {
		if _, length := r.String(object, 0); !h.Space.Values {
			return value.Contents{Class: value.UnreadString(length)}
		}
		return value.Contents{Text: func(limit int) (string, bool, error) {
			r := h.Reader()
			text, length := r.String(object, limit)
			return text, length > limit, r.Err()
		}}
	}
	kind, prefix, data, length := "bytes", "b", r.layout.Value.Bytes.At(r.Reader, object), r.length(object)
	if flags&bytesSubclass == 0 {
		kind, prefix, data = "bytearray", "bytearray b", r.Field(object, r.layout.Containers.Variables.ByteArray)
	}
	if !h.Space.Values {
		return value.Contents{Class: fmt.Sprintf("<%s of length %d>", kind, length)}
	}
	return value.Contents{Prefix: prefix, IsBytes: true, Text: func(limit int) (string, bool, error) {
		r := h.Reader()
		return string(r.Bytes(data, min(length, limit))), length > limit, r.Err()
	}}
}

// openContainer returns nothing unless one of the native types that the object is built on is a container.
func (r Reader) openContainer(object addr, native map[string]addr) value.Contents {
	h, l := r.heap, &r.layout.Containers
	var c value.Contents
	switch {
	case native["tuple"] != 0:
		c = h.array(r.layout.Value.TupleItems.At(r.Reader, object), r.length(object))
	case native["list"] != 0:
		c = h.array(r.Field(object, l.Variables.ListItems), r.length(object))
	case native["collections.OrderedDict"] != 0:
		c.Length, c.Entries = r.dictLength(object), h.entries(object, Reader.orderedItems)
	case native["dict"] != 0 || native["frozendict"] != 0:
		c.Length, c.Entries = r.dictLength(object), h.entries(object, Reader.dictItems)
	case native["set"] != 0 || native["frozenset"] != 0:
		c.Length, c.Entries = r.count(object, l.Table.Used), h.entries(object, Reader.setItems)
	case native["collections.deque"] != 0:
		c.Length, c.Entries = r.length(object), h.entries(object, Reader.dequeItems)
	default:
		return c
	}
	c.Class, c.Address = value.Shorten(r.TypeName(object)), object
	return c
}

func (h *Heap) array(items addr, length int) value.Contents {
	element := func(i int) value.Value { return h.object(h.Reader().Word(items + addr(i)*wordSize)) }
	return value.Contents{Length: length, Element: element, Lookup: func(name string) (value.Value, error) {
		i, notNumber := strconv.Atoi(name)
		if i < 0 {
			i += length
		}
		if notNumber != nil || i < 0 || i >= length {
			return nil, nil
		}
		return element(i), nil
	}}
}

func (h *Heap) entries(object addr, list func(Reader, addr) items) func(func(key, v value.Value) bool) error {
	return func(yield func(key, v value.Value) bool) error {
		r := h.Reader()
		for keyAt, valueAt := range list(r, object) {
			var key value.Value
			if keyAt != 0 {
				key = h.object(keyAt)
			}
			if !yield(key, h.object(valueAt)) {
				break
			}
		}
		return r.Err()
	}
}

func (h *Heap) fields(object addr) func(func(string, value.Value) bool) error {
	return func(yield func(string, value.Value) bool) error {
		r := h.Reader()
		r.fields(object)(yield)
		return r.Err()
	}
}
