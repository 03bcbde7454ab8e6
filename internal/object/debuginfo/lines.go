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

// A sequence is the rows of one stretch of code.
type sequence struct {
	rows []row
	// opening is the first position, which a later row at the same address may have replaced.
	opening position
}

// rowAt returns the row that covers addr, or a zero one.
func (t *lineTable) rowAt(addr uint64) row {
	s, _ := t.sequences.Find(addr)
	return s.Value.rowAt(addr)
}

func (s sequence) rowAt(addr uint64) row {
	rows := s.rows
	after := sort.Search(len(rows), func(i int) bool { return rows[i].addr > addr })
	if after == 0 {
		return row{}
	}
	return rows[after-1]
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
			u.lines.run(&program, coding, u.file)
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

func (t *lineTable) run(c *decode.Cursor, coding lineCoding, f *file) {
	budget := f.budget
	initial := row{position: position{file: 1, line: 1}}
	state := initial
	rows := make([]row, 0, 1024) // of the current sequence
	var opening position
	for c.More() && budget.Err() == nil {
		if opening.line == 0 && len(rows) > 0 {
			opening = rows[0].position
		}
		switch op := uint64(c.U8()); {
		case op >= coding.opcodeBase:
			op -= coding.opcodeBase
			state.addr += op / coding.lineRange * coding.instructionSize
			state.line += uint32(coding.lineBase) + uint32(op%coding.lineRange)
			rows = appendRow(budget, rows, state)
		case op == opCopy:
			rows = appendRow(budget, rows, state)
		case op == opAdvancePC:
			state.addr += c.ULEB() * coding.instructionSize
		case op == opAdvanceLine:
			state.line += uint32(c.SLEB())
		case op == opSetFile:
			state.file = uint32(c.ULEB())
		case op == opConstAddPC:
			state.addr += (opLastSpecial - coding.opcodeBase) / coding.lineRange * coding.instructionSize
		case op == opFixedAdvancePC:
			state.addr += c.Uint(2)
		case op == opExtended:
			switch operands := c.Sub(c.ULEB()); operands.Uint(1) {
			case extendedSetAddress:
				state.addr = operands.Uint(operands.Left())
			case extendedEndSequence:
				if len(rows) > 0 && budget.Spend(len(rows)*rowCost) {
					addLive(f, &t.sequences, sequence{slices.Clone(rows), opening}, span{Start: rows[0].addr, End: state.addr})
				}
				rows, state, opening = rows[:0], initial, position{}
			}
		default:
			for range coding.operandCounts[op-1] {
				c.ULEB()
			}
		}
	}
}

// appendRow keeps only the last of the rows at one address.
func appendRow(budget *limits.Budget, rows []row, r row) []row {
	if last := len(rows) - 1; last >= 0 && rows[last].addr == r.addr {
		rows = rows[:last]
	}
	return limits.Append(budget, rows, r)
}
