package heap

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// A Value is a JS::Value: a double, or a NaN that holds a type above a payload.
type Value uint64

// The numbering of JSValueType in js/Value.h.
const (
	typeDouble, typeInt32, typeBoolean, typeUndefined, typeNull = 0, 1, 2, 3, 4
	typeMagic, typeString, typeSymbol, typeBigInt, TypeObject   = 5, 6, 7, 9, 12

	doubleTag = 0x1fff0 // the highest that a double has; other types add to it
)

const (
	Undefined Value = (doubleTag + typeUndefined) << target.UserBits
	Null      Value = (doubleTag + typeNull) << target.UserBits
)

// Magic values of our own, with numbers that the engine does not use.
const (
	Unavailable Value = (doubleTag+typeMagic)<<target.UserBits + math.MaxUint32 - iota
	OptimizedOut
	uninitialized
)

const (
	forwardedBit   = 1   // in the first word of a cell that the collector has moved
	maxRopeSteps   = 128 // a rope that was built by appending is as deep as it is long
	maxClassName   = 128
	prototypeSlots = 4 // of a constructor, searched for its prototype

	// No version changes these.
	fixedCountMask = 0x1f
	boundNameSlot  = 7 // of a BoundFunctionObject
	symbolIdentity = 8 // its code and hash

	bigIntSignFlag, bigIntLength, bigIntDigits = 1 << 3, 4, 8
)

// Box makes a value of a type from its payload.
func Box(kind int, payload addr) Value {
	if kind == typeDouble {
		return min(Value(payload), doubleTag<<target.UserBits) // any NaN stays one
	}
	return Value(doubleTag+kind)<<target.UserBits | Value(Value(payload).Cell())
}

// Kind is the value's type, and Cell what it points to.
func (x Value) Kind() int  { return max(int(x>>target.UserBits)-doubleTag, typeDouble) }
func (x Value) Cell() addr { return addr(x) & (1<<target.UserBits - 1) }

// ValueAt reads a value.
func (h *Heap) ValueAt(at addr) Value {
	word, err := h.Mem.Word(at)
	if err != nil {
		return Unavailable
	}
	return Value(word)
}

// show writes a value for a backtrace.
func (h *Heap) show(x Value) string {
	switch x.Kind() {
	case typeDouble:
		return js.Number(math.Float64frombits(uint64(x)))
	case typeInt32:
		return strconv.Itoa(int(int32(x)))
	case typeBoolean:
		return strconv.FormatBool(uint8(x) != 0)
	case typeUndefined:
		return js.Undefined
	case typeNull:
		return js.Null
	case typeMagic:
		switch l, why := &h.Layout.Values, int(uint32(x)); {
		case x == OptimizedOut, l.OptimizedOut.Is(why):
			return value.OptimizedOut
		case x == uninitialized, l.Uninitialized.Is(why), l.Constructing.Is(why):
			return value.Uninitialized
		}
		return value.Unavailable
	}
	return h.texts.Get(h.Mem, x, func() string {
		r := h.Mem.Reader()
		if text := h.showCell(r, x); r.Err() == nil {
			return text
		}
		return value.Unavailable
	})
}

func (h *Heap) showCell(r *target.Reader, x Value) string {
	at := x.Cell()
	cellHeader(r, at)
	switch x.Kind() {
	case typeString:
		return h.showString(r, at)
	case typeSymbol:
		first := descriptionOf(r, at)
		if first == 0 {
			return js.Symbol("")
		}
		if !h.ReadsStrings {
			return js.UnreadSymbol(int(r.U32(h.Layout.Text.Length.At(r, first))))
		}
		description, _ := h.stringStart(r, first, process.MaxText)
		return js.Symbol(description)
	case typeBigInt:
		return showBigInt(r, at)
	case TypeObject:
		return h.showObject(at)
	}
	return value.Unavailable
}

// descriptionOf returns a symbol's atom, or zero.
func descriptionOf(r *target.Reader, symbol addr) addr {
	first := cellHeader(r, symbol)
	// A zone may have its own copy of a symbol, which points at the shared one.
	if first != 0 && r.Word(first+symbolIdentity) == r.Word(symbol+symbolIdentity) {
		return cellHeader(r, first)
	}
	return first
}

// cellHeader reads a cell's first word, and fails if the cell is being moved.
func cellHeader(r *target.Reader, at addr) addr {
	first := r.Word(at)
	if first&forwardedBit != 0 {
		r.Failf("the collector has moved %v", at)
	}
	return first
}

func (h *Heap) showString(r *target.Reader, at addr) string {
	length := int(r.U32(h.Layout.Text.Length.At(r, at)))
	if !h.ReadsStrings {
		return value.UnreadString(length)
	}
	text, more := h.anyString(r, at, value.MaxChars, maxRopeSteps)
	if text == "" && length > 0 {
		return value.UnreadString(length)
	}
	return value.Quote(text, more)
}

func showBigInt(r *target.Reader, at addr) string {
	const digitBits = 64
	count, digits := int(r.U32(at+bigIntLength)), at+bigIntDigits
	if count > 1 {
		digits = r.Word(digits)
	}
	digit := func(i int) uint64 { return r.U64(digits + addr(i)*wordSize) }
	if count*digitBits > value.MaxBigIntBits {
		return js.LargeBigInt((count-1)*digitBits + bits.Len64(digit(count-1)))
	}
	n := new(big.Int)
	for i := count - 1; i >= 0; i-- {
		n.Lsh(n, digitBits).Or(n, new(big.Int).SetUint64(digit(i)))
	}
	if r.U32(at)&bigIntSignFlag != 0 {
		n.Neg(n)
	}
	return js.BigInt(n)
}

// The names of the engine's classes that matter here.
const classFunction, classBound, classPlain, classCall = "Function", "BoundFunctionObject", "Object", "Call"

func (h *Heap) showObject(at addr) string {
	r, class := h.Mem.Reader(), h.classOf(at)
	switch class {
	case "":
		return value.Unavailable
	case classFunction:
		if name, err := h.NameOf(at); err == nil {
			return js.Function(name)
		}
	case classBound:
		if name := h.LinearString(r, h.slotOf(at, boundNameSlot).Cell()); r.Err() == nil {
			return js.Function(name)
		}
	case classPlain:
		class = cmp.Or(h.constructorOf(at), class)
	}
	return js.Object(class)
}

// typeOf returns the record that holds an object's class and prototype.
func (h *Heap) typeOf(r *target.Reader, object addr) addr {
	for range h.Layout.Values.TypeHops.Get(r) {
		object = cellHeader(r, object)
	}
	return object
}

// classOf returns the name of an object's JSClass, or nothing if it is unreadable.
func (h *Heap) classOf(object addr) string {
	r := h.Mem.Reader()
	class := r.Word(h.typeOf(r, object))
	return h.classes.Get(h.Mem, class, func() string { return r.CString(r.Word(class), maxClassName) })
}

// constructorOf names the class or function that made a plain object. That is the
// first property of its prototype, and must point back at the prototype.
func (h *Heap) constructorOf(object addr) string {
	l, r := &h.Layout.Values, h.Mem.Reader()
	prototype := r.Word(l.Prototype.At(r, h.typeOf(r, object)))
	if !process.IsPointer(prototype) || h.classOf(prototype) != classPlain {
		return ""
	}
	constructor := h.slotOf(prototype, 0)
	if constructor.Kind() != TypeObject || h.classOf(constructor.Cell()) != classFunction {
		return ""
	}
	properties := r.Word(l.Slots.At(r, constructor.Cell()))
	for i := range addr(prototypeSlots) {
		if h.ValueAt(properties+i*wordSize) == Box(TypeObject, prototype) {
			name, _ := h.NameOf(constructor.Cell())
			return name
		}
	}
	return ""
}

// slotOf reads a slot of a native object. The first few lie within the object.
func (h *Heap) slotOf(object addr, slot int) Value {
	l, r := &h.Layout.Values, h.Mem.Reader()
	fixed := h.fixedCount(r, object)
	at := l.FixedSlots.At(r, object) + addr(slot)*wordSize
	if slot >= fixed {
		at = r.Word(l.Slots.At(r, object)) + addr(slot-fixed)*wordSize
	}
	if r.Err() != nil {
		return Unavailable
	}
	return h.ValueAt(at)
}

func (h *Heap) fixedCount(r *target.Reader, object addr) int {
	l := &h.Layout.Values
	return int(r.U32(l.ShapeFlags.At(r, cellHeader(r, l.Shape.At(r, object)))) >> l.FixedCountShift.Get(r) & fixedCountMask)
}
