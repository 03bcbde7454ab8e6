package heap

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/value"
)

// Value writes what a reference leads to, short enough for a backtrace.
func (h *Heap) Value(reference addr) string {
	switch {
	case reference&tagMask == intTag:
		return strconv.FormatInt(int64(reference)>>tagBits, 10)
	case Untag(reference) == 0:
		return unbound
	}
	r := h.Reader()
	if text := r.show(r.alive(Untag(reference))); r.Err() == nil {
		return text
	}
	return value.Unavailable
}

// alive fails for an object that has been freed. Up to 3.11, a frame stays on its list while it
// lets go of its locals. The allocator puts a link in the place of such an object's count.
func (r Reader) alive(object addr) addr {
	const maxReferences = 1 << 32
	if l := r.layout.Object.References; l.Known() {
		if count := r.Field(object, l); count == 0 || count >= maxReferences || count%wordSize == 0 && r.isLink(object, count) {
			r.Failf("the object at %v has been freed", object)
		}
	}
	return object
}

// isLink reports whether a count may be an address. A static object is never freed, and its
// count starts at a billion, which can be an address in the heap of a program without PIE.
func (r Reader) isLink(object, count addr) bool {
	_, mapped := r.heap.Space.Mapping(count)
	return mapped && r.heap.Space.Module(object) == nil
}

func (r Reader) show(object addr) string {
	l, t := &r.layout.Value, r.typeOf(object)
	switch t.builtin() {
	case "NoneType":
		return "None"
	case "bool":
		if r.integer(object) == "0" {
			return "False"
		}
		return "True"
	case "int":
		return r.integer(object)
	case "float":
		return formatFloat(math.Float64frombits(uint64(r.Field(object, l.Float))))
	case "str":
		text, length := r.String(object, r.shownChars())
		if !r.heap.Space.Values {
			return value.UnreadString(length)
		}
		return value.Quote(text, length > value.MaxChars)
	case "bytes":
		data, length := r.bytes(object, r.shownChars())
		if !r.heap.Space.Values {
			return fmt.Sprintf("<bytes of length %d>", length)
		}
		return "b" + value.QuoteBytes(string(data), length > len(data))
	case "tuple", "list":
		return fmt.Sprintf("<%s of length %d>", t.name, r.length(object))
	case "dict":
		return fmt.Sprintf("<dict of length %d>", uint64(r.Field(object, l.DictLength)))
	case "function":
		return "<function " + value.Shorten(r.Name(r.Field(object, l.FunctionName))) + ">"
	}
	if t.flags&typeSubclass != 0 {
		return "<class " + value.Shorten(r.typeAt(object).name) + ">"
	}
	return "<" + value.Shorten(t.name) + " object>"
}

// shownChars is how much of a string may be read.
func (r Reader) shownChars() int {
	if r.heap.Space.Values {
		return value.MaxChars
	}
	return 0
}

func (r Reader) integer(object addr) string { return r.integerUpTo(object, value.MaxBigIntBits) }

func (r Reader) integerUpTo(object addr, maxBits int64) string {
	const digitBits, digitSize, maxDigits = 30, 4, 1 << 40
	l := &r.layout.Int
	var count int64
	var isNegative bool
	if l.Tag.Known() {
		const signMask, negative, countShift = 3, 2, 3
		tag := r.Field(object, l.Tag)
		count, isNegative = int64(tag>>countShift), tag&signMask == negative
	} else {
		signed := int64(r.Field(object, r.layout.Object.Length))
		count, isNegative = max(signed, -signed), signed < 0
	}
	if count < 0 || count > maxDigits {
		r.Failf("the int at %v has %d digits", object, count)
		return ""
	}
	digit := func(i int64) *big.Int {
		n := r.U32(l.Digits.At(r.Reader, object+addr(i)*digitSize))
		if n>>digitBits != 0 || n == 0 && i == count-1 {
			r.Failf("the int at %v is damaged", object)
		}
		return big.NewInt(int64(n))
	}
	if count > 0 {
		if size := (count-1)*digitBits + int64(digit(count-1).BitLen()); size > maxBits {
			return fmt.Sprintf("<int of %d bits>", size)
		}
	}
	n := new(big.Int)
	for i := count - 1; i >= 0 && r.Err() == nil; i-- {
		n.Lsh(n, digitBits).Or(n, digit(i))
	}
	if isNegative {
		n.Neg(n)
	}
	return n.String()
}

// formatFloat writes a number as repr does.
func formatFloat(n float64) string {
	switch size := math.Abs(n); {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(n), "+"))
	case size >= 1e16 || size > 0 && size < 1e-4:
		return strconv.FormatFloat(n, 'e', -1, 64)
	case n == math.Trunc(n):
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
