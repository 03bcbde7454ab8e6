package debuginfo

import "github.com/jitbt/jitbt/internal/decode"

// Preceding is the last function to start at or below an address, wherever its range
// ends. It is for compilers whose ranges do not cover their code.
type Preceding struct {
	Start             uint64
	Name, LinkageName string
	// UnitRange is the last range of .debug_aranges to start at or below the address.
	UnitRange decode.Range[uint64]

	unit *unit
}

// Preceding fails unless the unit before addr has a given DW_AT_language.
func (info *Info) Preceding(addr, language uint64) (p Preceding, ok bool) {
	listed, ok := info.listedUnits().Last(addr)
	if !ok {
		return p, false
	}
	if p.unit = info.file.unitAt(listed.Value); p.unit == nil || p.unit.root.language.n != language {
		return p, false
	}
	function, ok := p.unit.outlined().functions.Last(addr)
	if ok {
		p.Start, p.UnitRange = function.Start, listed.Range
		p.Name, p.LinkageName = p.unit.namesOf(function.Value)
	}
	return p, ok
}

// Row returns the row of the unit's line table that covers addr. Its start is zero if none does.
func (p Preceding) Row(addr uint64) (start uint64, file string, line int) {
	lines := p.unit.lineTable()
	row := lines.rowAt(addr)
	return row.addr, lines.paths.path(row.file), int(row.line)
}

// UnitFile returns the path of the file that was compiled.
func (p Preceding) UnitFile() string {
	return under(p.unit.text(".debug_info", p.unit.root.directory), p.unit.text(".debug_info", p.unit.root.name))
}

// LinkageNames yields those of all the unit's functions.
func (p Preceding) LinkageNames(yield func(string) bool) {
	for _, function := range p.unit.outlined().functions.Entries() {
		if _, linkageName := p.unit.namesOf(function.Value); !yield(linkageName) {
			return
		}
	}
}
