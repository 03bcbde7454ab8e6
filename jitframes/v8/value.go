package v8

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	// No constant describes a BigInt. Its type follows Symbol's.
	bigIntBits   = 8 // the sign, and above it the count of digits
	bigIntDigits = 16

	maxPrototypes = 8
)

// value writes a tagged value for a backtrace.
func (r *runtime) value(tagged addr) string {
	if uint32(tagged) == 0 {
		return strconv.Itoa(smiValue(tagged))
	}
	h, text := r.heap(), ""
	if h.check(func() { text = h.objectValue(tagged) }); text == "" || h.Err() != nil {
		return value.Unavailable
	}
	return text
}

// valueAt writes the value in a slot of the stack.
func (r *runtime) valueAt(slot addr) string {
	tagged, err := r.mem.Word(slot)
	if err != nil {
		return value.Unavailable
	}
	return r.value(tagged)
}

// objectValue is empty for what is no value of the language.
func (h heap) objectValue(object addr) string {
	l := &h.layout.names.value
	switch t := h.typeOf(object); {
	case h.isString(object):
		return h.stringValue(object)
	case t == l.numberType:
		return js.Number(math.Float64frombits(uint64(h.field(object, l.number))))
	case t == l.oddballType:
		return l.oddballs[h.smi(object, l.oddballKind)]
	case t == l.symbolType:
		return h.symbolValue(object)
	case t == l.symbolType+1 && h.layout.tabled:
		return h.bigIntValue(object)
	case h.isFunction(object):
		if f := h.function(object); f.err == nil {
			return js.Function(f.name)
		}
		return js.Object("Function")
	case t == l.proxyType:
		return js.Object("Proxy")
	case h.isReceiver(object):
		if class := h.className(h.mapOf(object)); class != "" {
			return js.Object(class)
		}
	}
	return ""
}

// isReceiver reports whether a word is an object of the language that holds properties itself.
func (r *runtime) isReceiver(tagged addr) bool {
	proxy := r.layout.names.value.proxyType
	return proxy != noType && r.typeOf(tagged) > proxy
}

func (h heap) stringValue(s addr) string {
	length, pieces := h.stringLength(s), h.heap()
	if !h.space.Values {
		return value.UnreadString(length)
	}
	var start string
	if pieces.check(func() { start = pieces.text(s, value.MaxChars) }); pieces.Err() != nil {
		return value.UnreadString(length)
	}
	return value.Quote(start, length > value.MaxChars)
}

func (h heap) symbolValue(symbol addr) string {
	offset := h.layout.names.value.symbolName
	if h.space.Values {
		return js.Symbol(h.optionalName(symbol, offset))
	}
	if description := h.field(symbol, offset); offset != 0 && !isSmi(description) && h.typeOf(description) != h.layout.names.value.oddballType {
		return js.UnreadSymbol(h.stringLength(description))
	}
	return js.Symbol("")
}

func (h heap) bigIntValue(object addr) string {
	bits := h.U32(fieldAt(object, bigIntBits))
	digits := int(bits >> 1)
	magnitude := func(from int) *big.Int {
		data := slices.Clone(h.Bytes(fieldAt(object, bigIntDigits+from*wordSize), (digits-from)*wordSize))
		slices.Reverse(data)
		return new(big.Int).SetBytes(data)
	}
	if digits*64 > value.MaxBigIntBits {
		return js.LargeBigInt((digits-1)*64 + magnitude(digits-1).BitLen())
	}
	n := magnitude(0)
	if bits&1 != 0 {
		n.Neg(n)
	}
	return js.BigInt(n)
}

// className names the objects of a map. It is empty if that cannot be read.
func (r *runtime) className(itsMap addr) string {
	return r.names.classes.Get(r.mem, itsMap, func() (name string) {
		if r.mem.TrackReadFaults(func() { name = r.heap().constructorName(itsMap) }) != nil {
			return ""
		}
		return name
	})
}

// constructorName returns the name of the constructor that the objects of a map inherit.
func (h heap) constructorName(itsMap addr) string {
	for range maxPrototypes {
		prototype := h.field(itsMap, h.layout.names.property.prototype)
		if !h.isReceiver(prototype) {
			break
		}
		if constructor := h.ownProperty(prototype, "constructor"); h.isFunction(constructor) {
			if f := h.function(constructor); f.isLost() || f.err == nil && f.name != f.placeholder() {
				return f.name
			}
		}
		itsMap = h.mapOf(prototype)
	}
	return "Object"
}
