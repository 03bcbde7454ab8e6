package heap

import (
	"bytes"
	"errors"
	"sort"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

var errNotes = errors.New("the script's source notes do not decode")

// lineTable maps bytecode offsets to lines and columns. It is sorted by offset and runs
// from offset zero to that of the last note.
type lineTable []lineStart

type lineStart struct {
	offset uint64
	line   int
	column int32 // from one
	// isLong says that the script has code far along the line.
	isLong bool
}

func (t lineTable) at(offset uint32) lineStart {
	after := sort.Search(len(t), func(i int) bool { return t[i].offset > uint64(offset) })
	return t[after-1]
}

// markLongLines sets isLong. A loop's notes leave a line and come back to it.
func (t lineTable) markLongLines() {
	long := map[int]bool{}
	for _, at := range t {
		if at.column > unwind.LongLine {
			long[at.line] = true
		}
	}
	for i := range t {
		t[i].isLong = long[t[i].line]
	}
}

// decodeNotes turns a script's source notes into its line table. They must fill their place exactly.
func decodeNotes(l *layout.Notes, notes []byte, firstLine, firstColumn int) (lineTable, error) {
	table := lineTable{{line: firstLine, column: 1}}
	if l.Relative {
		table[0].column += int32(firstColumn - l.Origin)
	}
	at, c := table[0], decode.At(notes, 0)
	for c.More() && notes[c.Pos()] != l.Terminator {
		note := c.U8()
		if note&layout.NoteLongStep != 0 {
			at.offset += uint64(note &^ layout.NoteLongStep)
			continue
		}
		at.offset += uint64(note & (1<<layout.NoteTypeShift - 1))
		kind := l.Types[note>>layout.NoteTypeShift]
		leavesLine := kind.AddsLine || kind.SetsLine
		if leavesLine {
			at.column = 1
		}
		for i := range kind.Operands {
			switch operand := noteOperand(&c); {
			case !leavesLine && operand == 0:
				c.Fail(errNotes)
			case !leavesLine:
				at.column += int32(operand) << 1 >> 1 // a signed number of 31 bits
			case i == 0 && kind.SetsLine && l.Relative:
				at.line = firstLine + operand
			case i == 0 && kind.SetsLine:
				at.line = operand
			default:
				at.column += int32(operand - l.Origin)
			}
		}
		if kind.AddsLine {
			at.line++
		}
		if leavesLine || kind.Operands > 0 {
			table = append(table, at)
		}
	}
	// A zero terminator is always there; the other kind only where alignment leaves room.
	rest := c.Bytes(c.Left())
	if c.Failed() || bytes.Count(rest, []byte{l.Terminator}) != len(rest) || len(rest) == 0 && l.Terminator == 0 {
		return nil, errNotes
	}
	table = append(table, at)
	table.markLongLines()
	return table, nil
}

// noteOperand reads one byte or, if that has its top bit set, four that are big-endian.
func noteOperand(c *decode.Cursor) int {
	const wide = 0x80
	first := int(c.U8())
	if first&wide == 0 {
		return first
	}
	return first&^wide<<24 | int(c.U8())<<16 | int(c.U8())<<8 | int(c.U8())
}
