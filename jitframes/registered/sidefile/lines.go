package sidefile

import (
	"iter"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// sameFile stands for the previous entry's file name.
const sameFile = "\xff"

// A lineTable is the entries of a line record, as the file has them.
type lineTable struct {
	count   uint64
	entries []byte
}

// A place is the source of the code from addr up to the next place.
type place struct {
	addr target.Addr
	file []byte
	line int
}

func (t lineTable) places() iter.Seq[place] {
	return func(yield func(place) bool) {
		var p place
		c := decode.At(t.entries, 0)
		for range t.count {
			p.addr, p.line = target.Addr(c.Uint(8)), int(c.Int(4))
			c.Uint(4) // discriminator
			if file := c.CString(c.Left()); string(file) != sameFile {
				p.file = file
			}
			if c.Failed() || !yield(p) {
				return
			}
		}
	}
}

func (t lineTable) find(addr target.Addr) (file string, line int) {
	var best place
	for p := range t.places() {
		if best.addr <= p.addr && p.addr <= addr {
			best = p
		}
	}
	if best.line <= 0 {
		return "", 0
	}
	return string(best.file), best.line
}

// perfShift is what some writers, such as LLVM, add to the address of every
// line: perf puts each function in an ELF file, after a header of this size.
const perfShift = 0x40

// shiftEvidence works out whether a file's writer adds perfShift, which the file does not say.
type shiftEvidence struct {
	shifted, unshifted bool
	// LLVM gives each function's first byte a line. So all its tables start at
	// exactly perfShift, which is the only mark of those that ORC writes.
	startsAtShift, startsLater bool
}

func (e *shiftEvidence) add(f *function, likeLLVM bool) {
	for first := range f.lines.places() {
		atShift := first.addr-f.loadedAt == perfShift
		e.startsAtShift, e.startsLater = e.startsAtShift || atShift, e.startsLater || !atShift
		break
	}
	for p := range f.lines.places() {
		switch offset := p.addr - f.loadedAt; {
		case offset < perfShift:
			e.unshifted = true
		case offset > f.size && offset <= f.size+perfShift, offset == perfShift && likeLLVM:
			e.shifted = true
		}
	}
}

// find gives the place of addr in a table, and reports whether that is certain.
// Until the file shows which kind its writer is, both readings must agree.
func (e *shiftEvidence) find(t lineTable, addr target.Addr) (file string, line int, certain bool) {
	file, line = t.find(addr)
	if e.unshifted {
		return file, line, true
	}
	shiftedFile, shiftedLine := t.find(addr + perfShift)
	if e.shifted || e.startsAtShift && !e.startsLater || shiftedFile == file && shiftedLine == line {
		return shiftedFile, shiftedLine, true
	}
	return "", 0, false
}
