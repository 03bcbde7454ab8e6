package debuginfo

import (
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

// The opcodes of a line program that move its position (DWARF 5, section 6.2.5).
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opConstAddPC     = 8
	opFixedAdvancePC = 9
	opLastSpecial    = 255

	extendedEndSequence = 1
	extendedSetAddress  = 2
)

// A position is a line in one of a line table's files. Line 0 is no line.
type position struct{ file, line uint32 }

// A row gives the position from its address up to the next row's.
type row struct {
	addr uint64
	position
}

type lineTable struct {
	paths     pathTable
	sequences decode.Index[uint64, sequence]
}

// A sequence is the rows of one stretch of code. All of them would take ten times the
// program's size, so it keeps a mark now and then, from which a look-up runs the program again.
type sequence struct {
	program *lineProgram
	marks   []mark
	// opening is the first position, which a later row at the same address may have replaced.
	opening position
}

// A mark is a row and the offset of the opcode after it. Each other row ends within markEvery bytes of the mark before it.
type mark struct {
	row
	offset uint64
}

const markEvery = 128

// rowAt returns the row that covers addr, or a zero one. Of the rows at one address the last counts.
func (t *lineTable) rowAt(addr uint64) row {
	s, _ := t.sequences.Find(addr)
	return s.Value.rowAt(addr)
}

func (s sequence) rowAt(addr uint64) row {
	after := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].addr > addr })
	if after == 0 {
		return row{}
	}
	from, c := s.marks[after-1], s.program.opcodes
	c.Seek(from.offset)
	c = c.Sub(min(markEvery, c.Left()))
	for state := from.row; ; {
		last := state
		if s.program.step(&c, &state) != newRow || state.addr > addr {
			return last
		}
	}
}

// location gives a file and a line, or neither: each misleads without the other.
func (t *lineTable) location(at position) Location {
	if path := t.paths.path(at.file); path != "" && at.line != 0 {
		return Location{File: path, Line: int(at.line)}
	}
	return Location{}
}

func (u *unit) lineTable() *lineTable {
	if u.lines == nil {
		u.lines = new(lineTable)
		if program, coding, ok := u.lines.readHeader(u); ok {
			u.lines.index(&lineProgram{program, coding}, u.file)
		}
	}
	return u.lines
}

// A lineCoding is how a line program packs its steps into opcodes.
type lineCoding struct {
	instructionSize       uint64
	lineBase              int8
	lineRange, opcodeBase uint64
	operandCounts         []byte // from opcode 1
}

// readHeader reads the paths, and returns the program that follows them.
func (t *lineTable) readHeader(u *unit) (program decode.Cursor, coding lineCoding, ok bool) {
	if !u.root.lines.present() {
		return program, coding, false
	}
	program, offsetSize := u.file.record(".debug_line", u.root.lines.n)
	enc := encoding{version: program.Uint(2), addrSize: u.addrSize, offsetSize: offsetSize}
	if enc.version >= 5 {
		program.Bytes(2) // the sizes of addresses and segment selectors
	}
	header := program.Sub(program.Uint(offsetSize))
	coding.instructionSize = header.Uint(1)
	if enc.version >= 4 {
		header.Uint(1) // operations per instruction, for VLIW machines
	}
	header.Uint(1) // whether rows start as statements
	coding.lineBase, coding.lineRange, coding.opcodeBase = int8(header.Uint(1)), header.Uint(1), header.Uint(1)
	coding.operandCounts = header.Bytes(coding.opcodeBase - 1)
	if header.Failed() || !enc.isSupported() || coding.lineRange == 0 {
		return program, coding, false
	}
	t.paths = readPaths(u, &header, enc)
	return program, coding, true
}

type lineProgram struct {
	opcodes decode.Cursor
	lineCoding
}

// An outcome is what a step of a line program has come to.
type outcome int

const (
	endOfProgram outcome = iota
	newRow
	endOfSequence
)

// index runs the whole program, and enters its sequences.
func (t *lineTable) index(p *lineProgram, f *file) {
	var marks []mark
	for c := p.opcodes; f.budget.Err() == nil; marks = marks[:0] {
		state := row{position: position{file: 1, line: 1}}
		var opening position
		reached := p.step(&c, &state)
		for ; reached == newRow && f.budget.Err() == nil; reached = p.step(&c, &state) {
			if len(marks) == 0 || opening.line == 0 && state.addr == marks[0].addr {
				opening = state.position
			}
			if len(marks) == 0 || c.Pos()-marks[len(marks)-1].offset > markEvery {
				marks = limits.Append(f.budget, marks, mark{state, c.Pos()})
			}
		}
		if reached != endOfSequence {
			return
		}
		if len(marks) > 0 && f.budget.Spend(len(marks)*markCost) {
			addLive(f, &t.sequences, sequence{p, slices.Clone(marks), opening}, span{Start: marks[0].addr, End: state.addr})
		}
	}
}

// step changes state by the opcodes up to the next row.
func (p *lineProgram) step(c *decode.Cursor, state *row) outcome {
	for c.More() {
		switch op := uint64(c.U8()); {
		case op >= p.opcodeBase:
			special, lineRange := uint32(op-p.opcodeBase), uint32(p.lineRange)
			state.addr += uint64(special/lineRange) * p.instructionSize
			state.line += uint32(p.lineBase) + special%lineRange
			return newRow
		case op == opCopy:
			return newRow
		case op == opAdvancePC:
			state.addr += c.ULEB() * p.instructionSize
		case op == opAdvanceLine:
			state.line += uint32(c.SLEB())
		case op == opSetFile:
			state.file = uint32(c.ULEB())
		case op == opConstAddPC:
			state.addr += (opLastSpecial - p.opcodeBase) / p.lineRange * p.instructionSize
		case op == opFixedAdvancePC:
			state.addr += c.Uint(2)
		case op == opExtended:
			switch operands := c.Sub(c.ULEB()); operands.Uint(1) {
			case extendedSetAddress:
				state.addr = operands.Uint(operands.Left())
			case extendedEndSequence:
				return endOfSequence
			}
		default:
			for range p.operandCounts[op-1] {
				c.ULEB()
			}
		}
	}
	return endOfProgram
}
