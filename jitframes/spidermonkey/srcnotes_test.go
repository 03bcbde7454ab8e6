package spidermonkey

import (
	"encoding/binary"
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

func TestSourceNotesGiveEveryOffsetItsLine(t *testing.T) {
	const colSpan, newLine, setLine, breakpoint = 2, 3, 4, 5
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]int{78, 102}).Draw(t, "version")
		first := rapid.IntRange(1, 100_000).Draw(t, "first line")
		var notes []byte
		var want []int
		line := first
		for range rapid.IntRange(0, 30).Draw(t, "notes") {
			step := rapid.Uint32Range(0, 300).Draw(t, "step")
			for range step {
				want = append(want, line)
			}
			operand := rapid.IntRange(0, 1<<20).Draw(t, "operand")
			switch kind := rapid.ByteRange(colSpan, breakpoint).Draw(t, "type"); kind {
			case colSpan:
				notes = appendNote(notes, kind, step, operand)
			case newLine:
				notes, line = appendNote(notes, kind, step), line+1
			case setLine:
				line = first + operand
				notes = appendNote(notes, kind, step, map[int]int{78: line, 102: operand}[version])
			default:
				notes = appendNote(notes, kind, step)
			}
		}
		table, err := layouts[version].notes.decode(append(notes, 0, newLine<<4), first)
		if err != nil {
			t.Fatal(err)
		}
		for offset, line := range append(want, line) {
			if got := table.lineAt(uint32(offset)); got != line {
				t.Fatalf("offset %d is on line %d, want %d", offset, got, line)
			}
		}
		cut := rapid.IntRange(0, len(notes)).Draw(t, "cut")
		if _, err := layouts[version].notes.decode(notes[:cut], first); err == nil {
			t.Fatal("notes without an end were accepted")
		}
	})
}
