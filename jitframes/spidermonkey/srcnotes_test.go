package spidermonkey

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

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
	layout *noteLayout
	// Each list has the number of operands of its types.
	neutral, newLine, setLine map[byte]int
}{
	{&notes78, map[byte]int{1: 0, 2: 1, 5: 0, 6: 0}, map[byte]int{3: 0}, map[byte]int{4: 1}},
	{&notes102, map[byte]int{1: 0, 2: 1, 5: 0, 6: 0}, map[byte]int{3: 0}, map[byte]int{4: 1}},
	{&notes140, map[byte]int{0: 1, 5: 0, 6: 0}, map[byte]int{1: 0, 2: 1}, map[byte]int{3: 1, 4: 2}},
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
				if !l.relative {
					operands[0] = line
				}
			}
			kind := rapid.SampledFrom(slices.Sorted(maps.Keys(kinds))).Draw(t, "type")
			notes = appendNote(notes, kind, step, operands[:kinds[kind]]...)
		}
		padded := append(slices.Clone(notes), l.terminator, l.terminator)
		table, err := l.decode(padded, first)
		if err != nil {
			t.Fatal(err)
		}
		for offset, line := range append(want, line) {
			if got := table.lineAt(uint32(offset)); got != line {
				t.Fatalf("offset %d is on line %d, want %d", offset, got, line)
			}
		}
		if _, err := l.decode(notes, first); (err == nil) != (l.terminator != 0) {
			t.Fatalf("without padding: %v", err)
		}
		if _, err := l.decode(append(padded, 0x50), first); err == nil {
			t.Fatal("a note after the end was accepted")
		}
		if end := table[len(table)-1].offset; end != uint64(len(want)) {
			t.Fatalf("the notes end at %d, want %d", end, len(want))
		}
	})
}
