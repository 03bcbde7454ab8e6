package heap

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"pgregory.net/rapid"
)

const heapAt = 0x10000

var layout102 = layout.For(102)

// viewOfHeap has nothing to read but heap, at heapAt.
func viewOfHeap(heap []byte) *Heap {
	mem := target.NewMemory(func(into []byte, at addr) error {
		if at < heapAt || at-heapAt+addr(len(into)) > addr(len(heap)) {
			return errors.New("unmapped")
		}
		copy(into, heap[at-heapAt:])
		return nil
	})
	return &Heap{View: &process.View{Mem: mem, Layout: layout102}, ReadsStrings: true, Sources: new(Sources)}
}

func heapOf(words ...uint64) []byte {
	heap, _ := binary.Append(nil, binary.LittleEndian, words)
	return heap
}

func TestDamagedValuesSaySo(t *testing.T) {
	const flat = 1<<4 | 1<<6 | 1<<9 // linear, inline and Latin-1
	for name, test := range map[string]struct {
		kind int
		heap []byte
		want string
	}{
		"sound string":         {typeString, heapOf(1<<32|flat, 'a'), `"a"`},
		"moved string":         {typeString, heapOf(1<<32|flat|forwardedBit, 'a'), value.Unavailable},
		"rope of itself":       {typeString, heapOf(9<<32, heapAt, heapAt), value.Unavailable},
		"empty rope of itself": {typeString, heapOf(0, heapAt, heapAt), value.Unavailable},
		"rope without half":    {typeString, heapOf(9<<32, heapAt+24, 0, 1<<32|flat, 'a'), value.Unavailable},
		"unreadable object":    {TypeObject, nil, value.Unavailable},
		"endless bigint":       {typeBigInt, heapOf(1<<63, heapAt), value.Unavailable},
	} {
		if got := viewOfHeap(test.heap).show(Box(test.kind, heapAt)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func checkValuesAreShort(fatalf func(string, ...any), heap []byte) {
	const longest = 12 * value.MaxChars // if every character is escaped
	for kind := range 16 {
		if text := viewOfHeap(heap).show(Box(kind, heapAt)); text == "" || len(text) > longest {
			fatalf("a value of type %d is shown as %q", kind, text)
		}
		h := viewOfHeap(heap)
		if text := (value.Printer{Mem: h.Mem, Elements: 3, Chars: 10, Depth: 2}).Print(h.valueOf(Box(kind, heapAt))); text == "" {
			fatalf("a value of type %d is printed as nothing", kind)
		}
	}
}

func TestAnyHeapGivesShortValues(t *testing.T) {
	pointer := rapid.Map(rapid.Uint64Range(0, 15), func(i uint64) uint64 { return heapAt + i*wordSize })
	rapid.Check(t, func(t *rapid.T) {
		checkValuesAreShort(t.Fatalf, heapOf(rapid.SliceOfN(rapid.OneOf(pointer, rapid.Uint64()), 16, 64).Draw(t, "heap")...))
	})
}

func FuzzValues(f *testing.F) {
	f.Add(heapOf(9<<32, heapAt, heapAt))
	f.Fuzz(func(t *testing.T, heap []byte) { checkValuesAreShort(t.Fatalf, heap) })
}

func TestPatternIsEscapedAsItsSourceProperty(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "(?:)", `a/b\/`: `a\/b\/`, `[/\]/]/`: `[/\]/]\/`, "\n\\\r\u2028": `\n\r\u2028`, `\\/`: `\\\/`,
	} {
		if got := escapePattern(pattern); got != want {
			t.Errorf("%q gives %s, want %s", pattern, got, want)
		}
	}
}

func TestRingOfPropertiesEndsAtOnce(t *testing.T) {
	const hasPrevious, propMap = 1 << 4, heapAt + 3*wordSize
	words := append([]uint64{0, 1, propMap, hasPrevious}, make([]uint64, 14)...)
	words[3+9] = propMap
	h := viewOfHeap(heapOf(words...))
	r, listed := h.Mem.Reader(), 0
	if h.listMaps(r, heapAt, func(property) { listed++ }); r.Err() == nil || listed > 16 {
		t.Errorf("%d properties, and %v", listed, r.Err())
	}
}

func TestClosuresDisagreeOnFormals(t *testing.T) {
	h, damaged := viewOfHeap(nil), &Callee{Function: heapAt, Formals: 1}
	h.signatures.Get(h.Mem, damaged.Script, func() *signature { return new(signature) })
	got := Frame{Heap: h, Callee: damaged, Slots: &FrameSlots{Heap: h}, Actuals: 1}.args()
	want := []value.Variable{{Name: "this", Value: value.Text(value.Unavailable)}, {Name: "arguments[0]", Value: value.Text(value.Unavailable)}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The second use of a name comes from the cache.
func TestEachUseMeetsAReadFault(t *testing.T) {
	h := viewOfHeap(nil)
	h.Mem.Mapped = func(addr) bool { return true }
	for use := range 2 {
		var call unwind.Call
		fault := h.Mem.Probe(func() { h.Describe(&call, &Callee{Function: heapAt, Script: heapAt}) })
		if fault == nil || !call.IsUnsureOf(unwind.Name) || !call.IsUnsureOf(unwind.File) || call.IsUnsureOf(^(unwind.Name | unwind.File)) {
			t.Errorf("use %d: fault %v, doubts %v", use, fault, call.Doubts)
		}
	}
}
