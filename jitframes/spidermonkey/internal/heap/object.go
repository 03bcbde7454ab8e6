package heap

import (
	"errors"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

const (
	// A JSClass has its flags after its name. Only a native object has a shape that lists its properties.
	classFlags, nonNativeFlag, reservedShift = 8, 1 << 18, 8

	maxPrototypes = 256
	// maxOpenedRope is as deep as a string to which something was appended 16 million times.
	maxOpenedRope = 1 << 24
)

// A lazyValue is a value.Object that is read when it is shown.
type lazyValue struct {
	heap *Heap
	read func() Value
}

func (h *Heap) lazy(read func() Value) value.Value { return &lazyValue{h, read} }
func (h *Heap) valueOf(x Value) value.Value        { return h.lazy(func() Value { return x }) }

func (v *lazyValue) String() string { return v.heap.show(v.read()) }

// Open leaves an object that makes no sense with only its short text.
func (v *lazyValue) Open() value.Contents {
	h, x := v.heap, v.read()
	switch {
	case x.Kind() == typeString:
		return value.Contents{Text: func(limit int) (string, bool, error) {
			r := h.Mem.Reader()
			start, more := h.anyString(r, x.Cell(), limit, maxOpenedRope)
			if start == "" && more && limit > 0 {
				r.Fail(value.ErrUnreadable)
			}
			return start, more, r.Err()
		}}
	case x.Kind() == TypeObject && h.Layout.Objects.Elements.Known():
		o := &object{Heap: h, at: x.Cell(), class: h.classOf(x.Cell())}
		if r := h.Mem.Reader(); o.class != "" && h.isNative(r, o.at) {
			if o.open(r); r.Err() == nil {
				return o.contents
			}
		}
	}
	return value.Contents{}
}

func (h *Heap) flagsOfClass(r *target.Reader, object addr) uint32 {
	return r.U32(r.Word(h.typeOf(r, object)) + classFlags)
}

// isNative is false for a proxy, a wrapper and WebAssembly's objects.
func (h *Heap) isNative(r *target.Reader, object addr) bool {
	return h.flagsOfClass(r, object)&nonNativeFlag == 0 && r.Err() == nil
}

// An object is a native one that is being opened.
type object struct {
	*Heap
	at       addr
	class    string // the engine's
	contents value.Contents
	// internal is what it holds apart from its properties.
	internal []value.Variable
	// lengthName is the property that tells contents.Length.
	lengthName string
}

// slot reads one of the slots that the object's class reserves.
func (o *object) slot(r *target.Reader, i int) Value {
	x := o.slotOf(o.at, i)
	if reserved := uint8(o.flagsOfClass(r, o.at) >> reservedShift); i >= int(reserved) || x == Unavailable {
		r.Failf("the %s at %v has no slot %d", o.class, o.at, i)
	}
	return x
}

func (o *object) open(r *target.Reader) {
	c := &o.contents
	switch o.class {
	case classFunction, classBound:
		c.Lookup = o.lookup
		return
	case "RegExp":
		c.Class, c.Lookup = o.regexp(r), o.lookup
		return
	case "Date":
		c.Class, c.Lookup = js.Date(number(r, o.slot(r, 0))), o.lookup
		return
	case "WeakMap", "WeakSet", "WeakRef":
		return // with braces they would look empty
	case "Array":
		o.openArray(r)
	case "Arguments":
		o.openArguments(r)
	case "Map", "Set":
		o.openCollection(r)
	case "ArrayBuffer":
		o.openBuffer(r)
	case "Promise":
		o.openPromise(r)
	case "Boolean", "Number", "String", "Symbol", "BigInt":
		o.internal = []value.Variable{{Name: js.ValueField, Value: o.valueOf(o.slot(r, 0))}}
	case classPlain:
		// Version 78 gives a boxed BigInt's class this name. A plain object reserves no slot.
		if optional := o.Mem.Reader(); o.slot(optional, 0).Kind() == typeBigInt && optional.Err() == nil {
			o.internal = []value.Variable{{Name: js.ValueField, Value: o.valueOf(o.slot(r, 0))}}
		}
	default:
		if kind, isTyped := js.Scalars[o.class]; isTyped {
			o.openTypedArray(r, kind)
		}
	}
	c.Class, c.Address, c.Fields, c.Lookup = o.heading(), o.at, o.fields, o.lookup
}

func number(r *target.Reader, x Value) float64 {
	if x.Kind() == typeInt32 {
		return float64(int32(x))
	} else if x.Kind() != typeDouble {
		r.Failf("a slot does not hold a number")
	}
	return math.Float64frombits(uint64(x))
}

func (o *object) regexp(r *target.Reader) string {
	const sourceSlot, flagsSlot = 1, 2
	const letters, bitOrder = "dgimsuvy", "igmyusdv" // as the flags property has them, and from the lowest bit
	source, bits, flags := o.slot(r, sourceSlot), int(number(r, o.slot(r, flagsSlot))), ""
	if source.Kind() != typeString {
		r.Failf("the regular expression at %v has no pattern yet", o.at)
	}
	for _, letter := range letters {
		if bits>>strings.IndexRune(bitOrder, letter)&1 != 0 {
			flags += string(letter)
		}
	}
	pattern, more := o.anyString(r, source.Cell(), js.MaxPattern, maxRopeSteps)
	return js.Regexp(escapePattern(pattern), more, flags)
}

// escapePattern does what the source property does, so that the pattern can stand between slashes.
func escapePattern(pattern string) string {
	if pattern == "" {
		return "(?:)"
	}
	var out strings.Builder
	inClass, escaped := false, false
	for _, char := range pattern {
		text := string(char)
		endsLine := strings.ContainsRune(lineBreaks, char)
		if endsLine {
			text = strings.Trim(strconv.QuoteToASCII(text), `"\`)
		}
		if !escaped {
			if inClass = char == '[' || inClass && char != ']'; endsLine || char == '/' && !inClass {
				out.WriteByte('\\')
			}
		}
		out.WriteString(text)
		escaped = !escaped && char == '\\'
	}
	return out.String()
}

func (o *object) openPromise(r *target.Reader) {
	const flagsSlot, resultSlot, settledFlag, fulfilledFlag = 0, 1, 1, 2
	flags, state := int(number(r, o.slot(r, flagsSlot))), js.Rejected
	if flags&settledFlag == 0 {
		o.internal = []value.Variable{{Name: js.StateField, Value: js.Pending}}
		return
	} else if flags&fulfilledFlag != 0 {
		state = js.Fulfilled
	}
	o.internal = []value.Variable{{Name: js.StateField, Value: state}, {Name: js.ValueField, Value: o.valueOf(o.slot(r, resultSlot))}}
}

// prototypes yields what the object inherits from, nearest first. A proxy among them fails r.
func (o *object) prototypes(r *target.Reader) iter.Seq[addr] {
	return func(yield func(addr) bool) {
		at := o.at
		for range maxPrototypes {
			if at = r.Word(o.Layout.Values.Prototype.At(r, o.typeOf(r, at))); at == 0 {
				return
			} else if !process.IsPointer(at) || !o.isNative(r, at) {
				r.Fail(errors.New("it inherits from a proxy"))
				return
			} else if !yield(at) {
				return
			}
		}
		r.Failf("it has over %d prototypes", maxPrototypes)
	}
}

// heading is the name of the constructor that the object inherits, if that says more than its class.
func (o *object) heading() string {
	r := o.Mem.Reader()
	for prototype := range o.prototypes(r) {
		if constructor := o.dataOf(r, prototype, "constructor"); constructor.Kind() == TypeObject && o.classOf(constructor.Cell()) == classFunction {
			if name, err := o.NameOf(constructor.Cell()); err == nil && name != classPlain && name != anonymous {
				return value.Shorten(name)
			}
			break
		}
	}
	return o.class
}

func (o *object) fields(yield func(string, value.Value) bool) error {
	for _, field := range o.internal {
		if !yield(field.Name, field.Value) {
			return nil
		}
	}
	r := o.Mem.Reader()
	own := o.propertiesOf(r, o.at)
	if o.lengthName != "length" {
		for index, element := range o.indexed(r) {
			if !yield(strconv.Itoa(index), element) {
				return nil
			}
		}
	}
	for _, p := range own.named {
		name, isShown := o.nameOfKey(r, p.key)
		if r.Err() != nil || isShown && !p.isComputed && !yield(name, o.valueOfProperty(o.at, p)) {
			break
		}
	}
	return r.Err()
}

func (o *object) lookup(name string) (value.Value, error) {
	r := o.Mem.Reader()
	if p, ok := o.ownProperty(r, o.at, name); ok && !p.isComputed {
		return o.valueOfProperty(o.at, p), nil
	}
	switch c := &o.contents; {
	case r.Err() != nil:
		return nil, r.Err()
	case name == o.lengthName && name != "":
		return js.Index(c.Length), nil
	case o.class == "String" && name == "length":
		length := r.U32(o.Layout.Text.Length.At(r, o.slot(r, 0).Cell()))
		return js.Index(int(length)), r.Err()
	case o.class == classFunction && (name == "name" || name == "length" || name == "prototype"):
		// These are made when a script first asks, so the inherited ones are not the answer.
		return value.Text(value.Unavailable), nil
	}
	if index, err := strconv.Atoi(name); err == nil && index >= 0 && strconv.Itoa(index) == name && o.contents.Element != nil && index < o.contents.Length {
		return o.contents.Element(index), nil
	}
	for prototype := range o.prototypes(r) {
		if p, ok := o.ownProperty(r, prototype, name); ok {
			return o.valueOfProperty(prototype, p), nil
		}
	}
	return nil, r.Err()
}
