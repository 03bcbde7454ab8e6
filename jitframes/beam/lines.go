package beam

import (
	"sort"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// A module's line table has an array of code addresses, one of locations, and each function's start in the first.
const (
	linesFiles        = 0
	linesLocationSize = 8
	linesLocations    = 16
	linesFunctions    = 24

	locationLineBits = 24
	maxRecords       = 1 << 20
)

// A location is a file's number and a line. Code that a tool has made up has the zero one.
type location uint32

func (l location) line() int { return int(l & (1<<locationLineBits - 1)) }

// records are one function's part of that table.
type records struct {
	read                 *target.Reader
	table, starts, first target.Addr
	count                int
}

func (r *runtime) recordsOf(read *target.Reader, at *place) records {
	table := read.Word(r.fields.lineTable.At(read, at.module.base))
	if table == 0 {
		return records{read: read}
	}
	own := table + linesFunctions + target.Addr(at.index)*word
	starts := read.Word(own)
	count := (read.Word(own+word) - starts) / word
	if count > maxRecords {
		read.Failf("the line table at %v is damaged", table)
		count = 0
	}
	return records{read, table, starts, (starts - read.Word(table+linesFunctions)) / word, int(count)}
}

func (s records) start(i int) target.Addr { return s.read.Word(s.starts + target.Addr(i)*word) }

func (s records) location(i int) location {
	size := s.read.U32(s.table + linesLocationSize)
	if size != 2 && size != 4 {
		s.read.Failf("the line table at %v is damaged", s.table)
	}
	return location(s.read.Uint(s.read.Word(s.table+linesLocations)+(s.first+target.Addr(i))*target.Addr(size), int(size)))
}

// before returns the last record at or before pc, or -1.
func (s records) before(pc target.Addr) int {
	return sort.Search(s.count, func(i int) bool { return s.start(i) > pc }) - 1
}

type fileName struct {
	text string
	err  error
}

func (r *runtime) fileOf(s records, where location) fileName {
	slot := s.read.Word(s.table+linesFiles) + target.Addr(where>>locationLineBits)*word
	return r.files.Get(r.mem, slot, func() fileName {
		read := r.mem.Reader()
		return fileName{characters(read, read.Word(slot)), read.Err()}
	})
}

// provesLine reports whether record i has the line of code that was interrupted at pc. Only what can
// call or fail gets a record, so the one before pc may be of an earlier statement, or another clause.
func (r *runtime) provesLine(s records, i int, at *place, pc target.Addr) bool {
	if i+1 < s.count {
		if s.location(i+1) == s.location(i) {
			return true
		}
	} else if s.location(0) == s.location(i) {
		return true
	}
	reached := max(s.start(i), at.body)
	for in := range r.instructions(reached, pc) {
		if in.Control != isa.Continue && in.Control != isa.Branch {
			return false
		}
		reached = in.Next
	}
	return reached >= pc
}
