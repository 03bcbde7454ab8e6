package hotspot

// A line table is a list of steps, each from one bytecode index and line to the next.
const (
	lineTableEnd = 0
	// longLineStep is followed by the two differences as signed integers. Any
	// other byte holds both: the index's above shortLineBits, the line's below.
	longLineStep  = 0xff
	shortLineBits = 3
)

// lineAt returns the line of the bytecode at bci, or zero if the table has none
// or is damaged. Entries are not sorted and may repeat an index; of those it
// picks the one that the JVM's own traces do.
func lineAt(table compressed, bci int) int {
	var at, line, bestAt, best int
	for {
		switch step := table.byte(); step {
		case lineTableEnd:
			if table.bad {
				return 0
			}
			return max(best, 0)
		case longLineStep:
			at += int(table.signed())
			line += int(table.signed())
		default:
			at += int(step >> shortLineBits)
			line += int(step & (1<<shortLineBits - 1))
		}
		if at == bci && !table.bad {
			return max(line, 0)
		}
		if at < bci && at >= bestAt {
			bestAt, best = at, line
		}
	}
}
