package heap

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/unwind"
	"pgregory.net/rapid"
)

// compress deflates a text in chunks, as the engine does.
func compress(units []byte) []byte {
	out, ends := bytes.NewBuffer(make([]byte, u32Size)), []uint32{}
	for chunk := range slices.Chunk(units, chunkSize) {
		w, _ := flate.NewWriter(out, flate.BestSpeed)
		w.Write(chunk)
		w.Flush()
		ends = append(ends, uint32(out.Len()))
	}
	stored := out.Bytes()
	binary.LittleEndian.PutUint32(stored, uint32(len(stored)))
	stored, _ = binary.Append(append(stored, make([]byte, -len(stored)&3)...), binary.LittleEndian, ends)
	return stored
}

func sourceOf(form, length int, stored []byte, first extent) *source {
	const box, chars = heapAt + 4*wordSize, heapAt + 6*wordSize
	h := viewOfHeap(append(heapOf(0, box, uint64(length), uint64(form), chars, uint64(len(stored))), stored...))
	return h.Sources.handle(h.View, h.Mem.Reader(), heapAt, first)
}

func TestSourceInEveryForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form, unit := rapid.IntRange(0, firstRetrievableForm-1).Draw(t, "form"), 1
		encode := func(text string) []byte { return []byte(text) }
		if form >= firstWideForm {
			unit, encode = 2, func(text string) []byte {
				units, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
				return units
			}
		}
		// The script starts near the end of a chunk, or on the first line.
		lines := rapid.SampledFrom([]int{0, 1, 5440, 8170}).Draw(t, "lines")
		left, right := rapid.IntRange(0, 150).Draw(t, "left"), rapid.IntRange(0, 150).Draw(t, "right")
		before := strings.Repeat("a😀\r\n\u2028", lines/2) + strings.Repeat("//é\n", lines-lines/2*2) + strings.Repeat("日", left)
		text := before + strings.Repeat("x", right) + "\n" + strings.Repeat("-", chunkSize)
		units, start := encode(text), len(encode(before))/unit
		stored := units
		if form%2 == 0 {
			stored = compress(units)
		}
		want := unwind.SourceText{Text: text, LineOffset: 7}
		if lines == 0 {
			want.ColumnOffset = 3
		}
		s := sourceOf(form, len(units)/unit, stored, extent{start, start + right, 8 + lines, want.ColumnOffset + left})
		if got, err := s.Text(); got != want {
			t.Fatalf("%d bytes at %d:%d, %v", len(got.Text), got.LineOffset, got.ColumnOffset, err)
		}
		if got := s.isLongAt(start); got != (left+right > unwind.LongLine) {
			t.Fatalf("isLongAt gives %v", got)
		}
	})
}

func TestSourceThatCannotBeReadSaysWhy(t *testing.T) {
	whole := compress([]byte("text"))
	contradicted := sourceOf(0, 4, whole, extent{line: 1})
	contradicted.last = extent{start: 2, end: 3, line: 2}
	for want, s := range map[string]*source{
		"source is damaged, or":  contradicted,
		"discarded":              sourceOf(missingForm, 0, nil, extent{}),
		"program that embeds it": sourceOf(firstRetrievableForm, 0, nil, extent{}),
		"not laid out":           sourceOf(0, 4, whole, extent{end: 5}),
		"compressed source":      sourceOf(0, 5, whole, extent{}),
		"has over":               sourceOf(0, unwind.MaxSource+1, whole, extent{}),
	} {
		if _, err := s.Text(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSourceText(f *testing.F) {
	f.Add(uint8(0), uint32(4), compress([]byte("text")), uint32(1))
	f.Fuzz(func(t *testing.T, form uint8, length uint32, stored []byte, start uint32) {
		s := sourceOf(int(form), int(length), stored, extent{start: int(start), end: int(start)})
		s.isLongAt(int(start))
		if text, err := s.Text(); err != nil && text.Text != "" {
			t.Errorf("a text comes with %v", err)
		}
	})
}
