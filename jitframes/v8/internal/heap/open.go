package heap

import (
	"errors"
	"math"
	"strconv"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	unavailable = value.Text(value.Unavailable)
	// maxChain bounds the prototypes that are searched for a property.
	maxChain = 1024
)

var (
	errIntercepted = errors.New("native code supplies its properties")
	errProxied     = errors.New("it inherits from a proxy")
)

// A ref is a tagged value, of which nothing is read until it is shown or opened.
type ref struct {
	heap   *Heap
	tagged addr
}

// Ref returns the value that a tagged word stands for.
func (h *Heap) Ref(tagged addr) value.Value { return ref{h, tagged} }

func (v ref) String() string { return v.heap.Value(v.tagged) }

// A fieldList is value.Contents.Fields.
type fieldList = func(yield func(string, value.Value) bool) error

// Open implements value.Object.
func (v ref) Open() (contents value.Contents) {
	r := v.heap.Reader()
	switch {
	case r.isString(v.tagged):
		return v.openString(r.stringLength(v.tagged))
	case !r.isReceiver(v.tagged):
		return contents
	}
	if err := r.check(func() { r.open(v.tagged, &contents) }); err != nil {
		return value.Contents{Class: v.heap.class(mapOf(v.heap.Space.Mem.Reader(), v.tagged)), Fields: func(func(string, value.Value) bool) error { return err }}
	}
	return contents
}

func (v ref) openString(length int) value.Contents {
	return value.Contents{
		Text: func(limit int) (string, bool, error) {
			start, err := v.heap.longText(v.tagged, limit)
			return start, length > limit, err
		},
		Lookup: func(name string) (value.Value, error) {
			if name == "length" {
				return js.Index(length), nil
			}
			return nil, nil
		},
	}
}

// open fills in the contents of an object that is no proxy.
func (r Reader) open(object addr, c *value.Contents) {
	h, l, class := r.heap, r.layout, &r.layout.Class
	if h.Is(object, l.Type.GlobalProxy) {
		object = r.Expect(r.Field(mapOf(r.Reader, object), l.Map.Prototype), class.Global, "the global object")
	}
	// counter is the built-in getter that would tell the length.
	t, counter := h.TypeOf(object), ""
	c.Lookup = func(name string) (value.Value, error) { return h.lookup(object, name, counter, c.Length) }
	if h.IsFunction(object) || class.BoundFunction.Is(t) {
		return
	}
	c.Address, c.Class = object, h.class(mapOf(r.Reader, object))
	var inner []value.Variable
	switch {
	case l.Type.Regexp.Is(t):
		c.Class = r.Regexp(object)
		return
	case class.Date.Is(t):
		c.Class = js.Date(r.date(r.Field(object, l.Object.Own)))
		return
	case class.Array.Is(t):
		counter = "length"
		r.openElements(object, r.index(r.Field(object, l.Object.Own)), c)
	case class.Arguments.Is(t):
		if c.Class = "Arguments"; !r.elements(object).isDictionary {
			r.openElements(object, r.elements(object).capacity, c)
		}
	case class.TypedArray.Is(t), class.DetachedArray.Is(t):
		counter = "length"
		r.openTypedArray(object, c)
	case class.Buffer.Is(t), class.DataView.Is(t), class.ResizableView.Is(t):
		counter = "byteLength"
		r.openBytes(object, c)
	case class.Map.Is(t), class.Set.Is(t), class.WeakMap.Is(t), class.WeakSet.Is(t):
		counter = "size"
		r.openCollection(object, class.Map.Is(t) || class.WeakMap.Is(t), class.WeakMap.Is(t) || class.WeakSet.Is(t), c)
	case class.Box.Is(t):
		inner = []value.Variable{{Name: js.ValueField, Value: h.Ref(r.Field(object, l.Object.Own))}}
	case class.Promise.Is(t):
		inner = r.promiseState(object)
	}
	c.Fields = h.fields(object, inner, !c.HasParts())
}

// fields lists the inner state, then the elements unless they are shown as such, and then the named properties.
func (h *Heap) fields(object addr, inner []value.Variable, withElements bool) fieldList {
	return func(yield func(string, value.Value) bool) error {
		for _, v := range inner {
			if !yield(v.Name, v.Value) {
				return nil
			}
		}
		r := h.Reader()
		if withElements {
			for index, element := range r.presentElements(r.elements(object)) {
				if !yield(strconv.Itoa(index), element) {
					return nil
				}
			}
		}
		isArray := h.Is(object, h.Layout.Class.Array)
		for p := range r.properties(object) {
			name, shown := r.keyName(p.key)
			if !shown || isArray && name == "length" {
				continue
			}
			if v := r.propertyValue(p); r.Err() != nil || !yield(name, v) {
				break
			}
		}
		return r.Err()
	}
}

// lookup finds a property as the language would. V8's own getter with the name counter would give length.
func (h *Heap) lookup(object addr, name, counter string, length int) (value.Value, error) {
	r := h.Reader()
	if index, err := strconv.Atoi(name); err == nil && counter == "length" && 0 <= index && index < length && name == strconv.Itoa(index) {
		return r.element(r.elements(object), index), r.Err()
	}
	for range maxChain {
		if h.Is(object, h.Layout.Type.Proxy) {
			return nil, errProxied
		} else if h.Is(object, h.Layout.Type.Oddball) && r.Err() == nil {
			return nil, nil
		} else if !r.isReceiver(object) {
			break
		}
		for p := range r.properties(object) {
			if own, shown := r.keyName(p.key); shown && own == name {
				v := r.propertyValue(p)
				if name == counter && v == value.Text(value.Accessor) && r.isBuiltinGetter(p.content) {
					v = js.Index(length)
				}
				if r.Err() != nil {
					return nil, r.Err()
				}
				return v, nil
			}
		}
		object = r.Field(mapOf(r.Reader, object), h.Layout.Map.Prototype)
	}
	r.Fail(value.ErrUnreadable)
	return nil, r.Err()
}

func (r Reader) isBuiltinGetter(accessor addr) bool {
	return !r.heap.Is(accessor, r.layout.Class.AccessorPair) || r.heap.Function(r.Field(accessor, r.layout.Object.Getter)).IsBuiltin()
}

// number reads a word that must be one.
func (r Reader) number(tagged addr) float64 {
	if IsSmi(tagged) {
		return float64(r.Smi(tagged))
	}
	return math.Float64frombits(r.U64(r.At(r.Expect(tagged, r.layout.Type.Number, "a number"), r.layout.Value.Number)))
}

// index reads the length of an array, or the key of an element.
func (r Reader) index(tagged addr) int {
	n := r.number(tagged)
	if !(0 <= n && n <= math.MaxUint32) {
		r.Failf("%v is no index", n)
		return 0
	}
	return int(n)
}

// date needs the layout only where a word could be either a Smi or a double.
func (r Reader) date(word addr) float64 {
	const pointerBits = 48
	if word == 0 || IsObject(word) && word>>pointerBits == 0 || uint32(word) == 0 && r.Get(r.layout.Object.DateIsRaw) == 0 {
		return r.number(word)
	}
	return math.Float64frombits(uint64(word))
}

// promiseState reads the result, and the flags that follow it.
func (r Reader) promiseState(promise addr) []value.Variable {
	const statusMask = 3
	own := r.Get(r.layout.Object.Own)
	state := [...]value.Text{js.Pending, js.Fulfilled, js.Rejected, unavailable}[r.Smi(r.Slot(promise, own, 1))&statusMask]
	fields := []value.Variable{{Name: js.StateField, Value: state}}
	if state == js.Fulfilled || state == js.Rejected {
		fields = append(fields, value.Variable{Name: js.ValueField, Value: r.heap.Ref(r.Slot(promise, own, 0))})
	}
	return fields
}

// openCollection reads a hash table, which starts with its counts of entries, deleted ones and buckets.
// An ordered one has the buckets next, and each of its entries ends with a link.
func (r Reader) openCollection(object addr, isMap, isWeak bool, c *value.Contents) {
	const header = 3
	h, table := r.heap, r.Field(object, r.layout.Object.Own)
	count, deleted, buckets := r.Smi(r.Element(table, 0)), r.Smi(r.Element(table, 1)), r.Smi(r.Element(table, 2))
	first, size, used := header+buckets, 2, count+deleted
	if isWeak {
		first, used = header, buckets
	} else if isMap {
		size++
	}
	if count < 0 || deleted < 0 || buckets < 0 || used > value.MaxParts*4 || first+used*size > r.Length(table) {
		r.Failf("the table %v makes no sense", table)
	}
	c.Length = count
	c.Entries = func(yield func(key, v value.Value) bool) error {
		r, found := h.Reader(), 0
		for entry := range r.rows(table, first, used, size) {
			if r.isHole(entry[0]) || isWeak && h.Is(entry[0], h.Layout.Type.Oddball) {
				continue
			}
			key, v := value.Value(nil), h.Ref(entry[0])
			if isMap {
				key, v = v, h.Ref(entry[1])
			}
			if found++; r.Err() != nil || !yield(key, v) {
				return r.Err()
			}
		}
		if found != count {
			r.Failf("the table %v has %d entries, and counts %d", table, found, count)
		}
		return r.Err()
	}
}
