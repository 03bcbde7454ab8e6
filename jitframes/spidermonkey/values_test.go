package spidermonkey

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"pgregory.net/rapid"
)

const heapAt = 0x10000

// viewOfHeap has nothing to read but heap, at heapAt.
func viewOfHeap(heap []byte) *view {
	v := newView(nil, target.NewMemory(func(into []byte, at addr) error {
		if at < heapAt || at-heapAt+addr(len(into)) > addr(len(heap)) {
			return errors.New("unmapped")
		}
		copy(into, heap[at-heapAt:])
		return nil
	}), &layout102)
	v.readsStrings = true
	return v
}

func heapOf(words ...uint64) []byte {
	heap, _ := binary.Append(nil, binary.LittleEndian, words)
	return heap
}

func TestDamagedValuesSaySo(t *testing.T) {
	flat := uint64(text78.linearFlag | text78.inlineFlag | text78.latin1Flag)
	for name, test := range map[string]struct {
		kind int
		heap []byte
		want string
	}{
		"sound string":      {typeString, heapOf(1<<32|flat, 'a'), `"a"`},
		"moved string":      {typeString, heapOf(1<<32|flat|forwardedBit, 'a'), value.Unavailable},
		"rope of itself":    {typeString, heapOf(9<<32, heapAt, heapAt), "<string of length 9>"},
		"rope without half": {typeString, heapOf(9<<32, heapAt+24, 0, 1<<32|flat, 'a'), value.Unavailable},
		"unreadable object": {typeObject, nil, value.Unavailable},
		"endless bigint":    {typeBigInt, heapOf(1<<63, heapAt), value.Unavailable},
	} {
		if got := viewOfHeap(test.heap).show(box(test.kind, heapAt)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func checkValuesAreShort(fatalf func(string, ...any), heap []byte) {
	const longest = 12 * value.MaxChars // if every character is escaped
	for kind := range 16 {
		if text := viewOfHeap(heap).show(box(kind, heapAt)); text == "" || len(text) > longest {
			fatalf("a value of type %d is shown as %q", kind, text)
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
