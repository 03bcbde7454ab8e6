package spidermonkey

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

// A boxed is a JS::Value: a double, or a NaN that holds a type above a payload.
type boxed uint64

// The numbering of JSValueType in js/Value.h.
const (
	typeDouble, typeInt32, typeBoolean, typeUndefined, typeNull = 0, 1, 2, 3, 4
	typeMagic, typeString, typeSymbol, typeBigInt, typeObject   = 5, 6, 7, 9, 12

	doubleTag = 0x1fff0 // the highest that a double has; other types add to it
)

const (
	undefinedValue boxed = (doubleTag + typeUndefined) << addressBits
	nullValue      boxed = (doubleTag + typeNull) << addressBits
)

// Magic values of our own, with numbers that the engine does not use.
const (
	unavailable boxed = (doubleTag+typeMagic)<<addressBits + math.MaxUint32 - iota
	optimizedOut
	uninitialized
)

const (
	forwardedBit   = 1   // in the first word of a cell that the collector has moved
	maxRopeSteps   = 128 // a rope that was built by appending is as deep as it is long
	maxClassName   = 128
	prototypeSlots = 4 // of a constructor, searched for its prototype
)

func box(kind int, payload addr) boxed {
	return boxed(doubleTag+kind)<<addressBits | boxed(unbox(payload))
}

func (x boxed) kind() int  { return max(int(x>>addressBits)-doubleTag, typeDouble) }
func (x boxed) cell() addr { return unbox(addr(x)) }

func (v *view) valueAt(at addr) boxed {
	word, err := v.mem.Word(at)
	if err != nil {
		return unavailable
	}
	return boxed(word)
}

// show writes a value for a backtrace.
func (v *view) show(x boxed) string {
	switch x.kind() {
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
		switch l, why := &v.layout.values, uint32(x); {
		case x == optimizedOut, why == l.optimizedOut:
			return value.OptimizedOut
		case x == uninitialized, why == l.uninitialized, why == l.constructing:
			return value.Uninitialized
		}
		return value.Unavailable
	}
	return v.arguments.texts.Get(v.mem, x, func() string {
		r := v.mem.Reader()
		if text := v.showCell(r, x); r.Err() == nil {
			return text
		}
		return value.Unavailable
	})
}

func (v *view) showCell(r *target.Reader, x boxed) string {
	at := x.cell()
	first := cellHeader(r, at)
	switch x.kind() {
	case typeString:
		return v.showString(r, at)
	case typeSymbol:
		// A zone may have its own copy of a symbol, which points at the shared one.
		if first != 0 && r.Word(first+symbolIdentity) == r.Word(at+symbolIdentity) {
			first = cellHeader(r, first)
		}
		if first == 0 {
			return js.Symbol("")
		}
		if !v.readsStrings {
			return js.UnreadSymbol(int(r.U32(first + v.layout.text.length)))
		}
		description, _ := v.stringStart(r, first, maxText)
		return js.Symbol(description)
	case typeBigInt:
		return showBigInt(r, at)
	case typeObject:
		return v.showObject(at)
	}
	return value.Unavailable
}

// cellHeader reads a cell's first word, and fails if the cell is being moved.
func cellHeader(r *target.Reader, at addr) addr {
	first := r.Word(at)
	if first&forwardedBit != 0 {
		r.Failf("the collector has moved %v", at)
	}
	return first
}

// showString walks a rope from the left, until it has enough characters.
func (v *view) showString(r *target.Reader, at addr) string {
	l := &v.layout.text
	length := int(r.U32(at + l.length))
	if !v.readsStrings {
		return value.UnreadString(length)
	}
	text, missing := "", min(length, value.MaxChars)
	pending := []addr{at}
	for steps := 0; missing > 0 && len(pending) > 0 && steps < maxRopeSteps; steps++ {
		last := len(pending) - 1
		if part := pending[last]; uint32(cellHeader(r, part))&l.linearFlag == 0 {
			pending = append(pending[:last], r.Word(part+ropeRight), r.Word(part+ropeLeft))
		} else {
			start, whole := v.stringStart(r, part, missing)
			text, missing, pending = text+start, missing-min(whole, missing), pending[:last]
		}
	}
	if text == "" && length > 0 {
		return value.UnreadString(length)
	}
	return value.Quote(text, missing > 0 || length > value.MaxChars)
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

func (v *view) showObject(at addr) string {
	switch class := v.classOf(at); class {
	case "":
		return value.Unavailable
	case classFunction:
		name, err := v.nameOf(&callee{function: at})
		if err != nil {
			return js.Object(class)
		}
		return js.Function(name)
	case classBound:
		if name, err := v.linearString(v.slotOf(at, boundNameSlot).cell()); err == nil {
			return js.Function(name)
		}
		return js.Object(class)
	case classPlain:
		var name string
		if v.mem.TrackReadFaults(func() { name = v.constructorOf(at) }) != nil {
			return value.Unavailable
		}
		return js.Object(cmp.Or(name, class))
	default:
		return js.Object(class)
	}
}

// typeOf returns the record that holds an object's class and prototype.
func (v *view) typeOf(r *target.Reader, object addr) addr {
	for range v.layout.values.object.typeHops {
		object = cellHeader(r, object)
	}
	return object
}

// classOf returns the name of an object's JSClass, or nothing if it is unreadable.
func (v *view) classOf(object addr) string {
	r := v.mem.Reader()
	class := r.Word(v.typeOf(r, object))
	read := func() string { return r.CString(r.Word(class), maxClassName) }
	if name := v.arguments.classes.Get(v.mem, class, read); name != "" {
		return name
	}
	return read() // so that each caller meets the failure
}

// constructorOf names the class or function that made a plain object. That is the
// first property of its prototype, and must point back at the prototype.
func (v *view) constructorOf(object addr) string {
	l := &v.layout.values.object
	r := v.mem.Reader()
	prototype := r.Word(v.typeOf(r, object) + l.prototype)
	if !isPointer(prototype) || v.classOf(prototype) != classPlain {
		return ""
	}
	constructor := v.slotOf(prototype, 0)
	if constructor.kind() != typeObject || v.classOf(constructor.cell()) != classFunction {
		return ""
	}
	properties := r.Word(constructor.cell() + l.slots)
	for i := range addr(prototypeSlots) {
		if v.valueAt(properties+i*wordSize) == box(typeObject, prototype) {
			name, _ := v.nameOf(&callee{function: constructor.cell()})
			return name
		}
	}
	return ""
}

// slotOf reads a slot of a native object. The first few lie within the object.
func (v *view) slotOf(object addr, slot int) boxed {
	l := &v.layout.values.object
	r := v.mem.Reader()
	fixed := int(r.U32(cellHeader(r, object+l.shape)+l.shapeFlags) >> l.fixedCountShift & fixedCountMask)
	at := object + l.fixedSlots + addr(slot)*wordSize
	if slot >= fixed {
		at = r.Word(object+l.slots) + addr(slot-fixed)*wordSize
	}
	if r.Err() != nil {
		return unavailable
	}
	return v.valueAt(at)
}

func unbox(value addr) addr { return value & (1<<addressBits - 1) }
