package code

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func atScriptOffset(offset int) Position { return Position(offset+1) << 1 }

// encodePositions writes a table as a V8 with that rule does, with any flags.
func encodePositions(rule positionRule, table PositionTable, flags func() uint64) (data []byte) {
	last := positionEntry{codeOffset: FunctionEntry}
	for _, entry := range table {
		bits := flags() & (1<<rule - 1)
		if bits&absoluteFlag != 0 {
			last.position = 0
		}
		data = binary.AppendUvarint(data, uint64(entry.codeOffset-last.codeOffset)<<rule|bits)
		data = binary.AppendVarint(data, int64(entry.position-last.position))
		last = entry
	}
	return data
}

// Whatever rule wrote a table, trying them all gives the right position or none.
func TestUnknownEncodingNeverGivesAWrongPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule := rapid.SampledFrom(allRules).Draw(t, "rule")
		table := PositionTable{{FunctionEntry, atScriptOffset(0)}}
		var b bytecode
		var want []int // by bytecode offset
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 70), 1, 30).Draw(t, "sizes") {
			if rapid.Bool().Draw(t, "has a position") {
				table = append(table, positionEntry{b.length, atScriptOffset(rapid.IntRange(0, 1<<24).Draw(t, "position"))})
			}
			b.starts, b.length = append(b.starts, int32(b.length)), b.length+size
			want = append(want, slices.Repeat([]int{table[len(table)-1].position.ScriptOffset()}, size)...)
		}
		data := encodePositions(rule, table, func() uint64 { return rapid.Uint64Range(0, 7).Draw(t, "flags") })

		fitting := b.readPositions(data, allRules)
		if !slices.Contains(fitting, rule) {
			t.Fatalf("only the rules %v fit", fitting)
		}
		for offset := range want {
			place := b.place(offset)
			got, err := place.Offset, place.Err
			if len(fitting) > 1 && errors.Is(err, errTableAmbiguous) {
				continue
			}
			if err != nil || got != want[offset] {
				t.Fatalf("offset %d is at %d (%v), want %d", offset, got, err, want[offset])
			}
		}
	})
}

func TestTheOtherVersionsRuleDoesNotFit(t *testing.T) {
	table := PositionTable{{FunctionEntry, atScriptOffset(10)}, {0, atScriptOffset(20)}, {5, atScriptOffset(30)}, {9, atScriptOffset(40)}}
	for written, read := range map[positionRule]positionRule{twoFlags: oneFlag, oneFlag: twoFlags} {
		b := bytecode{starts: []int32{0, 4, 5, 9}, length: 10}
		data := encodePositions(written, table, func() uint64 { return 1 })
		if fitting := b.readPositions(data, []positionRule{read}); fitting != nil {
			t.Errorf("a table with %d flags was read with %d", written, read)
		}
	}
}

// testSizes is a table of 10 opcodes, among other constants.
var testSizes = slices.Concat([]byte("before"), plainSizesStart, []byte{2}, wideSizesStart, []byte{3},
	[]byte{1, 1, 1, 1, 1, 5, 9, 13, 17, 5}, []byte("after"))

func TestSplitScalesPrefixedInstructions(t *testing.T) {
	sizes := findBytecodeSizes(testSizes)
	code := []byte{9, 0, 0, 9, 0, 0, 1, 9, 0, 0, 0, 0, 2, 5, 0, 0, 4}
	if starts, err := sizes.split(code); err != nil || !slices.Equal(starts, []int32{0, 2, 6, 12, 16}) {
		t.Errorf("got %v, %v", starts, err)
	}
	for _, damaged := range [][]byte{{9}, {10}, {1, 9, 0}} {
		if starts, err := sizes.split(damaged); err == nil {
			t.Errorf("%v was split at %v", damaged, starts)
		}
	}
	if _, err := findBytecodeSizes(testSizes[:30]).split(code); err == nil {
		t.Error("a cut table was used")
	}
}

func TestSparkplugOffset(t *testing.T) {
	// The prologue has 16 bytes, then the bytecodes 4, none and 130.
	table, starts := []byte{16, 4, 0, 0x82, 1}, []int32{0, 2, 3}
	for pcOffset, want := range map[uint64]int{0: FunctionEntry, 15: FunctionEntry, 16: 0, 19: 0, 20: 3, 149: 3} {
		if got, ok := sparkplugOffset(table, starts, pcOffset); !ok || got != want {
			t.Errorf("code at %d: got %d, %v, want %d", pcOffset, got, ok, want)
		}
	}
	if got, ok := sparkplugOffset(append(table, 1), starts, 0); ok {
		t.Errorf("the table of other bytecode gives %d", got)
	}
	for _, outside := range []uint64{1<<64 - 1, 150} {
		if got, ok := sparkplugOffset(table, starts, outside); ok {
			t.Errorf("code at %d is given the bytecode at %d", outside, got)
		}
	}
}

func FuzzBytecodePositions(f *testing.F) {
	f.Add([]byte{9, 0, 4}, []byte{0, 44, 3, 8}, uint64(1))
	f.Fuzz(func(t *testing.T, code, table []byte, pcOffset uint64) {
		starts, err := findBytecodeSizes(testSizes).split(code)
		b := bytecode{starts: starts, length: len(code), err: err}
		if b.readPositions(table, allRules) == nil {
			return
		}
		offset, _ := sparkplugOffset(table, starts, pcOffset)
		if place := b.place(offset); place.Err == nil && place.Offset < 0 {
			t.Errorf("the position is %d", place.Offset)
		}
	})
}
