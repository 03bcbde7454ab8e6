package hotspot

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm/vmtest"
)

// appendCompressed encodes value as the JVM does.
func appendCompressed(data []byte, bias byte, value uint32) []byte {
	return vmtest.Compress(data, 17+4*int(bias), value)
}

func compressedWith(bias byte, data []byte) vm.Compressed {
	return (&vm.Tables{Major: 17 + 4*int(bias)}).Compressed(data)
}

func linesOf(data []byte, bias byte) lineTable {
	return readLines(compressedWith(bias, data))
}

func TestCompressedIntegersReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bias := rapid.ByteMax(1).Draw(t, "bias")
		want := rapid.Uint32Max(math.MaxUint32).Draw(t, "value")
		data := appendCompressed(nil, bias, want)
		whole := compressedWith(bias, data)
		if got := whole.Unsigned(); got != want || whole.Failed() || whole.More() {
			t.Fatalf("% x gives %d, leaving %+v", data, got, whole)
		}
		cut := compressedWith(bias, data[:len(data)-1])
		if got := cut.Unsigned(); got != 0 || !cut.Failed() {
			t.Fatalf("% x without its last byte gives %d", data, got)
		}
	})
}

func TestLineTablesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bias := rapid.ByteMax(1).Draw(t, "bias")
		starts := rapid.SliceOfDistinct(rapid.IntRange(0, 400), rapid.ID).Draw(t, "starts")
		bci := rapid.IntRange(0, 400).Draw(t, "bci")
		var data []byte
		at, line, want, wantAt := 0, 0, 0, -1
		for _, start := range starts {
			next := rapid.IntRange(1, math.MaxUint16).Draw(t, "line")
			if step := start - at; step > 0 && step < 31 && next-line >= 0 && next-line < 8 {
				data = append(data, byte(step<<shortLineBits|(next-line)))
			} else {
				data = append(data, longLineStep)
				for _, step := range []int32{int32(step), int32(next - line)} {
					data = appendCompressed(data, bias, uint32(step<<1^step>>31))
				}
			}
			if at, line = start, next; at <= bci && at > wantAt {
				want, wantAt = line, at
			}
		}
		if got := linesOf(append(data, lineTableEnd), bias).at(bci); got != want {
			t.Fatalf("line %d, want %d", got, want)
		}
		if got := linesOf(data, bias).at(bci); got != 0 {
			t.Fatalf("a table with no end gives line %d", got)
		}
	})
}

func TestOnlyLine(t *testing.T) {
	const line7, sameLine, nextLine = 0<<shortLineBits | 7, 4 << shortLineBits, 4<<shortLineBits | 1
	for what, c := range map[string]struct {
		table []byte
		want  int
	}{
		"one entry":           {[]byte{line7, lineTableEnd}, 7},
		"two on one line":     {[]byte{line7, sameLine, lineTableEnd}, 7},
		"two lines":           {[]byte{line7, nextLine, lineTableEnd}, 0},
		"a start with none":   {[]byte{nextLine, lineTableEnd}, 0},
		"a table with no end": {[]byte{line7}, 0},
		"no table":            {nil, 0},
	} {
		if got := linesOf(c.table, 0).only(); got != c.want {
			t.Errorf("%s: line %d, want %d", what, got, c.want)
		}
	}
}

func FuzzLineTable(f *testing.F) {
	f.Add([]byte{longLineStep, 1, 21, 0x21, lineTableEnd}, byte(1), 5)
	f.Fuzz(func(t *testing.T, data []byte, bias byte, bci int) {
		table := linesOf(data, bias&1)
		line, only := table.at(bci), table.only()
		if line < 0 || only != 0 && bci >= 0 && line != only {
			t.Fatalf("line %d, where the only one is %d", line, only)
		}
	})
}
