package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/object/ghcname"
	"github.com/jitbt/jitbt/internal/target"
)

// scansBeforeSorting is about how many scans of a table cost as much as sorting it.
const scansBeforeSorting = 48

// An addressIndex finds symbols by address: by scanning while few addresses
// have been asked for, and then in a sorted list.
type addressIndex struct {
	tables []*symbolTable
	scans  int
	sorted []span
}

type span struct {
	start uint64
	reach uint64 // the highest end of this symbol and all before it
	// Indexes rather than an entry, which the collector would have to trace.
	table, index uint32
}

// A match collects what the symbols at or below an address say about it.
type match struct {
	addr     uint64
	covering entry // the innermost symbol whose size covers addr
	nearest  entry // the last symbol to start; one with a size wins a tie
}

func (x *addressIndex) find(addr uint64) match {
	m := match{addr: addr}
	if x.scans++; x.scans <= scansBeforeSorting {
		for _, table := range x.tables {
			m.scan(table)
		}
		return m
	}
	if x.sorted == nil {
		x.sort()
	}
	for i := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].start > addr }) - 1; i >= 0; i-- {
		s := x.sorted[i]
		if m.isSettledAt(s) {
			break
		}
		m.consider(x.entry(s))
	}
	return m
}

func (x *addressIndex) entry(s span) entry { return x.tables[s.table].at(int(s.index)) }

func (x *addressIndex) sort() {
	x.sorted = []span{}
	for t, table := range x.tables {
		x.sorted = slices.Grow(x.sorted, table.len())
		for i := range table.len() {
			if e := table.at(i); e.marksAddress() {
				x.sorted = append(x.sorted, span{e.value(), e.value() + e.size(), uint32(t), uint32(i)})
			}
		}
	}
	slices.SortFunc(x.sorted, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(x.sorted); i++ {
		x.sorted[i].reach = max(x.sorted[i].reach, x.sorted[i-1].reach)
	}
}

// isSettledAt reports whether s and all before it can no longer change the answer.
func (m *match) isSettledAt(s span) bool {
	if m.covering.raw != nil {
		return s.start < m.covering.value()
	}
	return m.nearest.raw != nil && s.start < m.nearest.value() && s.reach <= m.addr
}

func (m *match) scan(table *symbolTable) {
	var floor uint64 // below it, only a covering symbol matters
	for i := range table.len() {
		e := table.at(i)
		if offset := m.addr - e.value(); (offset <= m.addr-floor || offset < e.size()) && e.marksAddress() {
			if m.consider(e); m.nearest.raw != nil {
				floor = m.nearest.value()
			}
		}
	}
}

func (m *match) consider(e entry) {
	if e.value() > m.addr || !e.isName() {
		return
	}
	if m.addr-e.value() < e.size() && (m.covering.raw == nil ||
		cmp.Or(cmp.Compare(m.covering.value(), e.value()), cmp.Compare(e.size(), m.covering.size()), compareAliases(e, m.covering)) < 0) {
		m.covering = e
	}
	if m.nearest.raw == nil || e.value() > m.nearest.value() ||
		e.value() == m.nearest.value() && cmp.Or(cmp.Compare(m.nearest.size(), e.size()), compareAliases(e, m.nearest)) < 0 {
		m.nearest = e
	}
}

// marksAddress admits data symbols too, as GHC labels its code with them.
func (e entry) marksAddress() bool {
	switch e.kind() {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC, elf.STT_NOTYPE, elf.STT_OBJECT:
		return e.defined() && e.sectionIndex() != elf.SHN_ABS && e.sectionIndex() != elf.SHN_COMMON
	}
	return false
}

// isName rules out what tools leave for each other: mapping symbols such as $x,
// the assembler's .L labels, and annobin's range marks.
func (e entry) isName() bool {
	mark := e.kind() == elf.STT_NOTYPE && (e.startsWith("$") || e.startsWith(".L") || e.startsWith(".annobin"))
	return !mark && len(e.name()) > 0
}

// compareAliases puts first the name that a programmer would have called:
// raise before gsignal, and read before __read and __GI___libc_read.
func compareAliases(a, b entry) int {
	rank := func(e entry) []int {
		name := unversioned(e.name())
		return []int{
			oneIf(e.kind() == elf.STT_NOTYPE || e.kind() == elf.STT_OBJECT),
			oneIf(e.bind() == elf.STB_LOCAL),
			len(name) - len(bytes.TrimLeft(name, "_")),
			oneIf(e.bind() == elf.STB_WEAK),
			len(name),
		}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), bytes.Compare(a.name(), b.name()),
		oneIf(b.table.full)-oneIf(a.table.full))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Symbol finds the symbol that covers addr, and never a neighbour. It downloads nothing.
func (f *File) Symbol(addr target.Addr) (Symbol, bool) {
	if f.index == nil {
		f.index = &addressIndex{tables: f.allTables()}
	}
	switch m := f.index.find(uint64(addr)); {
	case m.covering.raw != nil:
		return m.covering.symbol(), true
	case m.nearest.raw != nil && m.nearest.size() == 0 && f.labelReaches(m.nearest, m.addr):
		return m.nearest.symbol(), true
	}
	return Symbol{}, false
}

// labelReaches reports whether addr belongs to a label without a size, given
// that no symbol lies between them. Nameless functions may: call frame
// information shows where those start, and only .symtab would list them all.
func (f *File) labelReaches(label entry, addr uint64) bool {
	home := label.section()
	if home != nil && !home.holdsCode(addr) {
		return false
	}
	if f.index.find(label.value()).covering.raw != nil {
		return false // it lies within a function that has ended
	}
	if home != nil && addr == label.value() {
		return true
	}
	if f.framesNeedProcess() {
		return false
	}
	function, err := f.FrameEntry(addr)
	if err != nil {
		// GHC leaves unexported code with neither a symbol nor call frame information.
		return home != nil && label.table.full && (!f.hasHaskell() || ghcname.IsLabel(string(label.name())))
	}
	return function.Start == label.value() || label.table.full && function.Start < label.value()
}
