package heap

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// Value writes a tagged value for a backtrace.
func (h *Heap) Value(tagged addr) string {
	if uint32(tagged) == 0 {
		return strconv.Itoa(SmiValue(tagged))
	}
	r, text := h.Reader(), ""
	if r.check(func() { text = r.objectValue(tagged) }) != nil || text == "" {
		return value.Unavailable
	}
	return text
}

// ValueAt returns the value in a slot of the stack.
func (h *Heap) ValueAt(slot addr) value.Value {
	tagged, err := h.Space.Mem.Word(slot)
	if err != nil {
		return unavailable
	}
	return h.Ref(tagged)
}

// Receiver returns "this". A sloppy function that was passed none gets the global object in its place.
func (h *Heap) Receiver(tagged addr) value.Value {
	if h.Is(tagged, h.Layout.Type.GlobalProxy) || h.Is(tagged, h.Layout.Type.Oddball) && h.Value(tagged) == js.Undefined {
		return value.Text(js.Undefined)
	}
	return h.Ref(tagged)
}

// objectValue is empty for what is no value of the language.
func (r Reader) objectValue(object addr) string {
	h, l := r.heap, r.layout
	switch t := h.TypeOf(object); {
	case r.isString(object):
		return r.stringValue(object)
	case l.Type.Number.Is(t):
		return js.Number(math.Float64frombits(r.U64(r.At(object, l.Value.Number))))
	case l.Type.Oddball.Is(t):
		return r.oddballValue(r.Smi(r.Field(object, l.Oddball.Kind)))
	case l.Type.Symbol.Is(t):
		description := r.Field(object, l.Value.SymbolName)
		if h.Space.Values || h.IsUnset(description) {
			return js.Symbol(r.optionalName(description))
		}
		return js.UnreadSymbol(r.stringLength(description))
	case l.Type.BigInt.Is(t):
		return r.bigIntValue(object)
	case h.IsFunction(object):
		if f := h.Function(object); f.Err == nil {
			return js.Function(f.Name)
		}
		return js.Object("Function")
	case l.Type.Proxy.Is(t):
		return js.Object("Proxy")
	case r.isReceiver(object):
		if class := h.class(mapOf(r.Reader, object)); class != "" {
			return js.Object(class)
		}
	}
	return ""
}

func (r Reader) oddballValue(kind int) string {
	l := &r.layout.Oddball
	for i, known := range [...]*layout.Field{&l.False, &l.True, &l.Null, &l.Undefined} {
		if known.Is(kind) {
			return [...]string{"false", "true", js.Null, js.Undefined}[i]
		}
	}
	return ""
}

func (r Reader) stringValue(s addr) string {
	length, pieces, start := r.stringLength(s), r.heap.Reader(), ""
	if !r.heap.Space.Values || pieces.check(func() { start = pieces.text(s, value.MaxChars) }) != nil {
		return value.UnreadString(length)
	}
	return value.Quote(start, length > value.MaxChars)
}

// bigIntValue reads the sign and count of digits that follow the map, and then the digits.
func (r Reader) bigIntValue(object addr) string {
	const digitSize, digitBits = 8, 64
	bits, first := r.U32(Offset(object, r.layout.SlotSize)), 2*r.layout.SlotSize
	digits := int(bits >> 1)
	magnitude := func(from int) *big.Int {
		data := slices.Clone(r.Bytes(Offset(object, first+from*digitSize), (digits-from)*digitSize))
		slices.Reverse(data)
		return new(big.Int).SetBytes(data)
	}
	if digits*digitBits > value.MaxBigIntBits {
		return js.LargeBigInt((digits-1)*digitBits + magnitude(digits-1).BitLen())
	}
	n := magnitude(0)
	if bits&1 != 0 {
		n.Neg(n)
	}
	return js.BigInt(n)
}

// regexpFlags has each flag's bit, in the order in which the language writes them.
var regexpFlags = []struct {
	letter string
	bit    int
}{{"d", 128}, {"g", 1}, {"i", 2}, {"l", 64}, {"m", 4}, {"s", 32}, {"u", 16}, {"v", 256}, {"y", 8}}

// Regexp writes a regular expression, or V8's data about one, as a literal. In both the flags follow the pattern.
func (r Reader) Regexp(object addr) string {
	l := r.layout
	source := l.Value.RegexpDataSource
	if !r.heap.Is(object, l.Type.RegexpData) {
		r.Expect(object, l.Type.Regexp, "a regular expression")
		source = l.Value.RegexpSource
	}
	literal, flags := "/"+r.name(r.Field(object, source))+"/", r.Smi(r.Slot(object, r.Get(source), 1))
	for _, flag := range regexpFlags {
		if flags&flag.bit != 0 {
			literal += flag.letter
		}
	}
	return literal
}
