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
		if count := r.Field(object, l); count == 0 || count >= maxReferences || count%wordSize == 0 && r.isMapped(count) {
			r.Failf("the object at %v has been freed", object)
		}
	}
	return object
}

func (r Reader) isMapped(at addr) bool {
	_, mapped := r.heap.Space.Mapping(at)
	return mapped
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
		return quoteBytes(data, length > len(data))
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

func (r Reader) integer(object addr) string {
	const digitBits, digitSize = 30, 4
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
	digit := func(i int64) *big.Int {
		return big.NewInt(int64(r.U32(l.Digits.At(r.Reader, object+addr(i)*digitSize))))
	}
	if count > 0 {
		if size := (count-1)*digitBits + int64(digit(count-1).BitLen()); size > value.MaxBigIntBits || size < count {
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

// quoteBytes writes each byte by itself, as they need not be text.
func quoteBytes(data []byte, more bool) string {
	text := `b"`
	for _, b := range data {
		quoted := strconv.Quote(string([]byte{b}))
		text += quoted[1 : len(quoted)-1]
	}
	if more {
		return text + `"...`
	}
	return text + `"`
}
