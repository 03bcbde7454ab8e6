package code

import (
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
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

func TestSafepointsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The header has the count and the widths. From 13.6 the number of stack slots comes first.
		version, kind := rapid.SampledFrom(layout.Versions[:]).Draw(t, "version"), rapid.SampledFrom([]string{Maglev, Turbofan}).Draw(t, "kind")
		format := struct{ count, widths, entries, extraBytes int }{0, 4, 8, 0}
		if version.Major >= 13 {
			format.count, format.widths, format.entries = 4, 8, 12
		}
		if kind == Maglev {
			format.entries, format.extraBytes = 16, 1
		}
		size := rapid.IntRange(1, 4)
		pcSize, indexSize, registers, count := size.Draw(t, "pc"), size.Draw(t, "index"), size.Draw(t, "registers")-1, size.Draw(t, "count")
		table := make([]byte, format.entries)
		binary.LittleEndian.PutUint32(table[format.count:], uint32(count))
		binary.LittleEndian.PutUint32(table[format.widths:], uint32(1|registers<<1|pcSize<<4|indexSize<<7))
		field := func(size int) int {
			value := rapid.Uint32Range(0, uint32(1<<(8*size)-1)).Draw(t, "field")
			table = append(table, binary.LittleEndian.AppendUint32(nil, value)[:size]...)
			return int(value)
		}
		var want []safepoint
		for range count {
			if point := (safepoint{returnTo: field(pcSize), deoptIndex: field(indexSize) - 1, trampoline: field(pcSize) - 1}); point.deoptIndex >= 0 {
				want = append(want, point)
			}
			field(format.extraBytes)
			field(registers)
		}
		if got := readSafepoints(readerOfBytes(table), layout.New(version, nil), 0, kind); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzSafepoints(f *testing.F) {
	f.Add([]byte{1, 0, 0, 0, 0x91, 0, 0, 0, 9, 1, 20})
	l := layout.New(layout.Versions[0], nil)
	f.Fuzz(func(t *testing.T, table []byte) {
		r := readerOfBytes(table)
		if points := readSafepoints(r, l, 0, Turbofan); r.Err() != nil && points != nil {
			t.Errorf("%d entries despite %v", len(points), r.Err())
		}
	})
}
