package engine

import (
	"slices"
	"testing"
)

func TestMarksAreFoundAcrossBlocks(t *testing.T) {
	for at := searchBlock - 5; at <= searchBlock+1; at++ {
		data, found := make([]byte, 2*searchBlock+3), make([]bool, 4)
		copy(data[at:], "mark")
		copy(data[len(data)-4:], "last")
		if findMarks(data, []string{"mark", "", "other", "last"}, found); !slices.Equal(found, []bool{true, false, false, true}) {
			t.Errorf("with a mark at %d: found %v", at, found)
		}
	}
}
