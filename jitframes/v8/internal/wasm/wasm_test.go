package wasm

import (
	"encoding/binary"
	"io"
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
)

// readerOfBytes has data at address 0, in whole pages.
func readerOfBytes(data []byte) *target.Reader {
	return target.NewMemory(func(p []byte, at addr) error {
		if at >= addr(len(data)) {
			return io.EOF
		}
		clear(p[copy(p, data[at:]):])
		return nil
	}).Reader()
}

func wasmSized(parts ...[]byte) []byte {
	data := slices.Concat(parts...)
	return append(binary.AppendUvarint(nil, uint64(len(data))), data...)
}

// wasmModuleNaming has a name section, after one of code and one that is another's.
func wasmModuleNaming(names map[int]string, code []byte) []byte {
	list := binary.AppendUvarint(nil, uint64(len(names)))
	for function, name := range names {
		list = append(binary.AppendUvarint(list, uint64(function)), wasmSized([]byte(name))...)
	}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00\x0a"), wasmSized(code),
		[]byte{0}, wasmSized(wasmSized([]byte("named")), code),
		[]byte{0}, wasmSized(wasmSized([]byte("name")), []byte{0}, wasmSized(wasmSized([]byte("app"))), []byte{1}, wasmSized(list)))
}

func TestWasmNamesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.IntRange(1, 300), rapid.StringN(0, -1, maxName)).Draw(t, "names")
		module := wasmModuleNaming(want, rapid.SliceOf(rapid.Byte()).Draw(t, "code"))
		got := readNames(readerOfBytes(module), 0, addr(len(module)))
		for function := range 301 {
			if got.of(function) != want[function] || got.err != nil {
				t.Fatalf("function %d is %q (%v), want %q", function, got.of(function), got.err, want[function])
			}
		}
	})
}

func FuzzWasmNames(f *testing.F) {
	f.Add(wasmModuleNaming(map[int]string{1: "run"}, []byte{0}))
	f.Fuzz(func(t *testing.T, module []byte) {
		if name := readNames(readerOfBytes(module), 0, addr(len(module))).of(1); !utf8.ValidString(name) {
			t.Errorf("%q is not text", name)
		}
	})
}

func TestWasmTailCallReplacesItsCaller(t *testing.T) {
	at := func(offset, inlining int) uint64 { return uint64(offset+1)<<1 | uint64(inlining+1)<<31 }
	record := func(function, tail byte, call uint64) []byte {
		return binary.LittleEndian.AppendUint64([]byte{function, 0, 0, 0, tail}, call)
	}
	// Function 5 calls 6, which tail-calls 7.
	records := slices.Concat(record(6, 0, at(10, -1)), record(7, 1, at(20, 0)))
	got, err := expand(5, code.Position(at(30, 1)), records, 13)
	if want := []point{{7, 30}, {5, 10}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if got, err := expand(5, code.Position(at(30, 0)), record(6, 0, at(10, 0)), 13); err == nil {
		t.Errorf("a cycle gives %v", got)
	}
}
