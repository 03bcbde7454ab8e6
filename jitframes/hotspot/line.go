package hotspot

import (
	"slices"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// A line table is a list of steps, each from one bytecode index and line to the next.
const (
	lineTableEnd = 0
	// longLineStep is followed by the two differences as signed integers. Any
	// other byte holds both: the index's above shortLineBits, the line's below.
	longLineStep  = 0xff
	shortLineBits = 3
)

// A lineTable is not sorted, and may repeat a bytecode index.
type lineTable []lineEntry

type lineEntry struct{ bci, line int }

// readLines returns an empty table, not nil, for a damaged one.
func readLines(steps vm.Compressed) lineTable {
	table, bci, line := lineTable{}, 0, 0
	for step := steps.U8(); step != lineTableEnd; step = steps.U8() {
		if step == longLineStep {
			bci, line = bci+int(steps.Signed()), line+int(steps.Signed())
		} else {
			bci, line = bci+int(step>>shortLineBits), line+int(step&(1<<shortLineBits-1))
		}
		table = append(table, lineEntry{bci, max(line, 0)})
	}
	if steps.Failed() {
		return lineTable{}
	}
	return table
}

// at returns the line of the bytecode at bci, or zero. Of several entries it picks the one that the JVM's own traces do.
func (t lineTable) at(bci int) int {
	var best lineEntry
	for _, entry := range t {
		if entry.bci == bci {
			return entry.line
		}
		if entry.bci < bci && entry.bci >= best.bci {
			best = entry
		}
	}
	return best.line
}

// only returns the line that all of a method is on, or zero if there is no such line.
func (t lineTable) only() int {
	if first := t.at(0); !slices.ContainsFunc(t, func(entry lineEntry) bool { return entry.line != first }) {
		return first
	}
	return 0
}
