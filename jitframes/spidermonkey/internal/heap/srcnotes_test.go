package heap

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"pgregory.net/rapid"
)

// appendNote emits a note as the bytecode emitter does.
func appendNote(out []byte, kind byte, step uint32, operands ...int) []byte {
	for step > 15 {
		long := min(step, 127)
		out, step = append(out, 0x80|byte(long)), step-long
	}
	out = append(out, kind<<4|byte(step))
	for _, operand := range operands {
		if operand < 0x80 {
			out = append(out, byte(operand))
		} else {
			out = binary.BigEndian.AppendUint32(out, uint32(operand)|1<<31)
		}
	}
	return out
}

// The note types of each format, as the emitter uses them.
var noteFormats = []struct {
	layout *layout.Notes
	// Each list has the number of operands of its types.
	neutral, newLine, setLine map[byte]int
}{
	{&layout.For(78).Notes, map[byte]int{1: 0, 2: 1, 5: 0, 6: 0}, map[byte]int{3: 0}, map[byte]int{4: 1}},
	{&layout.For(102).Notes, map[byte]int{1: 0, 2: 1, 5: 0, 6: 0}, map[byte]int{3: 0}, map[byte]int{4: 1}},
	{&layout.For(140).Notes, map[byte]int{0: 1, 5: 0, 6: 0}, map[byte]int{1: 0, 2: 1}, map[byte]int{3: 1, 4: 2}},
}

func TestSourceNotesGiveEveryOffsetItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom(noteFormats).Draw(t, "format")
		l, first := format.layout, rapid.IntRange(1, 100_000).Draw(t, "first line")
		var notes []byte
		var want []int
		line := first
		for range rapid.IntRange(0, 30).Draw(t, "notes") {
			step := rapid.Uint32Range(0, 300).Draw(t, "step")
			for range step {
				want = append(want, line)
			}
			operands := rapid.SliceOfN(rapid.IntRange(0, 1<<20), 2, 2).Draw(t, "operands")
			kinds := format.neutral
			switch rapid.IntRange(0, 2).Draw(t, "effect") {
			case 0:
				operands[0]++
			case 1:
				kinds, line = format.newLine, line+1
			case 2:
				kinds, line = format.setLine, first+operands[0]
				if !l.Relative {
					operands[0] = line
				}
			}
			kind := rapid.SampledFrom(slices.Sorted(maps.Keys(kinds))).Draw(t, "type")
			notes = appendNote(notes, kind, step, operands[:kinds[kind]]...)
		}
		padded := append(slices.Clone(notes), l.Terminator, l.Terminator)
		table, err := decodeNotes(l, padded, first, 0)
		if err != nil {
			t.Fatal(err)
		}
		for offset, line := range append(want, line) {
			if got := table.at(uint32(offset)).line; got != line {
				t.Fatalf("offset %d is on line %d, want %d", offset, got, line)
			}
		}
		if _, err := decodeNotes(l, notes, first, 0); (err == nil) != (l.Terminator != 0) {
			t.Fatalf("without padding: %v", err)
		}
		if _, err := decodeNotes(l, append(padded, 0x50), first, 0); err == nil {
			t.Fatal("a note after the end was accepted")
		}
		if end := table[len(table)-1].offset; end != uint64(len(want)) {
			t.Fatalf("the notes end at %d, want %d", end, len(want))
		}
	})
}

func TestSourceNotesGiveColumns(t *testing.T) {
	const back5 = 1<<31 - 5
	// Each goes along the first line, then far along the second, and back.
	older := func(span, newLine byte) []byte {
		return append(appendNote(appendNote(appendNote(appendNote(nil, span, 1, 3), newLine, 1), span, 0, 203), span, 1, back5), 0)
	}
	for version, test := range map[int]struct {
		notes []byte
		want  []int32
	}{
		78:  {older(2, 3), []int32{1, 4, 204, 199}},
		102: {older(2, 3), []int32{11, 14, 204, 199}},
		140: {appendNote(appendNote(appendNote(nil, 0, 1, 3), 2, 1, 204), 0, 1, back5), []int32{10, 13, 204, 199}},
	} {
		table, err := decodeNotes(&layout.For(version).Notes, test.notes, 1, 10)
		if err != nil {
			t.Fatal(version, err)
		}
		for offset, want := range test.want {
			if got := table.at(uint32(offset)); got.column != want || got.isLong != (offset > 1) {
				t.Errorf("version %d has %+v at offset %d, want column %d", version, got, offset, want)
			}
		}
	}
}

func FuzzSourceNotes(f *testing.F) {
	f.Add([]byte{0x31, 0x42, 0x80, 0, 1, 0, 0}, uint32(0))
	f.Fuzz(func(t *testing.T, notes []byte, offset uint32) {
		for _, format := range noteFormats {
			if table, err := decodeNotes(format.layout, notes, 1, 0); err == nil && table.at(offset).line < 0 {
				t.Error("a negative line")
			}
		}
	})
}
