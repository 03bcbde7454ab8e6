package hotspot

import "iter"

// A line table is a list of steps, each from one bytecode index and line to the next.
const (
	lineTableEnd = 0
	// longLineStep is followed by the two differences as signed integers. Any
	// other byte holds both: the index's above shortLineBits, the line's below.
	longLineStep  = 0xff
	shortLineBits = 3
)

// lineEntries yields each entry's bytecode index and line. Afterwards table.bad says if it was damaged.
func lineEntries(table *compressed) iter.Seq2[int, int] {
	return func(yield func(bci, line int) bool) {
		var at, line int
		for step := table.byte(); step != lineTableEnd; step = table.byte() {
			if step == longLineStep {
				at += int(table.signed())
				line += int(table.signed())
			} else {
				at += int(step >> shortLineBits)
				line += int(step & (1<<shortLineBits - 1))
			}
			if table.bad || !yield(at, max(line, 0)) {
				return
			}
		}
	}
}

// lineAt returns the line of the bytecode at bci, or zero if the table has none
// or is damaged. Entries are not sorted and may repeat an index; of those it
// picks the one that the JVM's own traces do.
func lineAt(table compressed, bci int) int {
	var bestAt, best int
	for at, line := range lineEntries(&table) {
		if at == bci {
			return line
		}
		if at < bci && at >= bestAt {
			bestAt, best = at, line
		}
	}
	if table.bad {
		return 0
	}
	return best
}

// onlyLine returns the line that all of a method is on, or zero if there is no such line.
func onlyLine(table compressed) int {
	only := lineAt(table, 0)
	for _, line := range lineEntries(&table) {
		if line != only {
			return 0
		}
	}
	if table.bad {
		return 0
	}
	return only
}
