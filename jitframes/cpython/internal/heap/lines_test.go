package heap

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// expand gives the line of each instruction.
func expand(ranges []lineRange) (lines []int) {
	for _, r := range ranges {
		for len(lines) < r.end {
			lines = append(lines, r.line)
		}
	}
	return lines
}

func appendVarint(table []byte, n int) []byte {
	for ; n >= 64; n >>= 6 {
		table = append(table, byte(64|n&63))
	}
	return append(table, byte(n))
}

func appendSigned(table []byte, n int) []byte {
	if n < 0 {
		return appendVarint(table, -n<<1|1)
	}
	return appendVarint(table, n<<1)
}

var anyLine = rapid.OneOf(rapid.IntRange(1, 600), rapid.IntRange(1, 1<<31-1))

// drawLocations writes a table with entries of every kind, and returns the line of each instruction.
func drawLocations(t *rapid.T, line int) (table []byte, lines []int) {
	column := rapid.ByteMax(127)
	for _, kind := range rapid.SliceOf(rapid.IntRange(0, 15)).Draw(t, "kinds") {
		count := rapid.IntRange(1, 8).Draw(t, "count")
		table = append(table, byte(0x80|kind<<3|(count-1)))
		switch {
		case kind <= 9:
			table = append(table, column.Draw(t, "columns"))
		case kind <= 12:
			line += kind - 10
			table = append(table, column.Draw(t, "start"), column.Draw(t, "end"))
		case kind <= 14:
			next := anyLine.Draw(t, "line")
			table, line = appendSigned(table, next-line), next
			for range 3 * (kind - 13) {
				table = appendVarint(table, rapid.IntRange(0, 9999).Draw(t, "extent"))
			}
		default:
			lines = append(lines, make([]int, count)...)
			continue
		}
		lines = append(lines, slices.Repeat([]int{line}, count)...)
	}
	return table, lines
}

// drawPairs does so for 3.10, which splits a change or a length that does not fit its byte.
func drawPairs(t *rapid.T, line int) (table []byte, lines []int) {
	for _, next := range rapid.SliceOf(rapid.OneOf(rapid.Just(0), rapid.IntRange(1, 900))).Draw(t, "lines") {
		count := rapid.IntRange(1, 300).Draw(t, "count")
		lines = append(lines, slices.Repeat([]int{next}, count)...)
		change, rest := -128, -128
		if next != 0 {
			for change, rest, line = next-line, 0, next; max(change, -change) > 127; {
				step := max(min(change, 127), -127)
				table, change = append(table, 0, byte(step)), change-step
			}
		}
		for ; count > 127; count -= 127 {
			table, change = append(table, 254, byte(change)), rest
		}
		table = append(table, byte(2*count), byte(change))
	}
	return table, lines
}

func TestLinesReadBack(t *testing.T) {
	for branch, draw := range map[string]func(*rapid.T, int) ([]byte, []int){"3.10": drawPairs, "3.11": drawLocations, "3.12": drawLocations} {
		t.Run(branch, rapid.MakeCheck(func(t *rapid.T) {
			first := rapid.IntRange(1, 900).Draw(t, "first")
			table, want := draw(t, first)
			p := newImage(t, branch)
			at := p.code("f", "app.py", first, table)
			h := p.heap()
			for i, line := range append([]int{first}, want...) {
				r := h.Reader()
				if got := r.Line(h.Code(at), i-1); got != line || r.Err() != nil {
					t.Fatalf("instruction %d of % x has line %d, %v; want %d", i-1, table, got, r.Err(), line)
				}
			}
			if r := h.Reader(); r.Line(h.Code(at), len(want)) != 0 || r.Err() == nil {
				t.Fatalf("an instruction past the end has a line")
			}
		}))
	}
}

// The table and the lines are co_linetable and co_positions of a function with a try block, from Python 3.11.
func TestLocationsOfPython(t *testing.T) {
	table := []byte("\xe8\x00\xe8\x00\x80\x00\xf0\x02\x49\x01\x02\x08\xd8\x08\x09\x80\x27\x80\x27\x80\x27\xf0\x50\x02\x00\x07\x08\x80\x61\x80\x61\xf8\x80\x61\x80\x25\x80\x25\x80\x25\x80\x25")
	want := []int{1, 1, 1, 2, 3, 3, 3, 3, 75, 75, 75, 0, 75, 75, 75, 75, 75}
	if got := expand(decodeLocations(table, 1)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzPythonLines(f *testing.F) {
	f.Add([]byte{0x80, 0, 0xe8, 0x7f, 0x7f, 1, 0xf8}, int32(1))
	f.Add([]byte{4, 1, 0, 127, 254, 0x80, 3}, int32(-1))
	f.Fuzz(func(t *testing.T, table []byte, first int32) {
		for _, ranges := range [][]lineRange{decodeLocations(table, int(first)), decodeLinePairs(table, int(first))} {
			end := 0
			for _, r := range ranges {
				if r.end < end || r.line < 0 {
					t.Fatalf("%v cannot be searched", ranges)
				}
				end = r.end
			}
			if len(ranges) > len(table) {
				t.Fatalf("%d bytes give %d ranges", len(table), len(ranges))
			}
		}
	})
}
