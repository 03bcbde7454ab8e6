package spidermonkey

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sort"
)

// A source note is one byte, a type above a step in the bytecode, and then its
// operands. A note with its top bit set is only a longer step.
const (
	noteLongStep    = 0x80
	noteTypeShift   = 4
	noteWideOperand = 0x80 // in an operand's first byte: there are four, big-endian
)

var errNotes = errors.New("the script's source notes do not decode")

// noteLayout describes one version's source notes.
type noteLayout struct {
	terminator byte
	types      [8]noteType
	relative   bool // setLine counts from the script's first line
}

type noteType struct {
	effect   noteEffect
	operands int
}

type noteEffect uint8

const (
	sameLine noteEffect = iota
	nextLine
	setLine // from the first operand
)

// lineTable maps bytecode offsets to lines. It is sorted by offset and runs
// from offset zero to that of the last note.
type lineTable []lineStart

type lineStart struct {
	offset uint64
	line   int
}

func (t lineTable) lineAt(offset uint32) int {
	after := sort.Search(len(t), func(i int) bool { return t[i].offset > uint64(offset) })
	return t[after-1].line
}

// decode turns a script's source notes into its line table. They must fill their
// place exactly.
func (l *noteLayout) decode(notes []byte, firstLine int) (lineTable, error) {
	table := lineTable{{line: firstLine}}
	at := table[0]
	for len(notes) > 0 && notes[0] != l.terminator {
		note := notes[0]
		notes = notes[1:]
		if note&noteLongStep != 0 {
			at.offset += uint64(note &^ noteLongStep)
			continue
		}
		at.offset += uint64(note & (1<<noteTypeShift - 1))
		kind := l.types[note>>noteTypeShift]
		for i := range kind.operands {
			operand, size := noteOperand(notes)
			// The one note that leaves the line alone and has an operand moves the column.
			if size == 0 || operand == 0 && kind.effect == sameLine {
				return nil, errNotes
			}
			notes = notes[size:]
			if i == 0 && kind.effect == setLine {
				at.line = operand
				if l.relative {
					at.line += firstLine
				}
			}
		}
		if kind.effect == nextLine {
			at.line++
		}
		if kind.effect != sameLine {
			table = append(table, at)
		}
	}
	if !l.isPadding(notes) {
		return nil, errNotes
	}
	return append(table, at), nil
}

// isPadding reports whether rest is what may follow the last note. A zero
// terminator is always there; the other kind only where alignment leaves room.
func (l *noteLayout) isPadding(rest []byte) bool {
	return bytes.Count(rest, []byte{l.terminator}) == len(rest) && (len(rest) > 0 || l.terminator != 0)
}

// noteOperand returns the operand that notes begin with and its size, which is
// zero if it is cut short.
func noteOperand(notes []byte) (operand, size int) {
	switch {
	case len(notes) >= 1 && notes[0]&noteWideOperand == 0:
		return int(notes[0]), 1
	case len(notes) >= 4:
		return int(binary.BigEndian.Uint32(notes) &^ (noteWideOperand << 24)), 4
	}
	return 0, 0
}
