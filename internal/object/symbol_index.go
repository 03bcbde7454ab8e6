package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	symbolsPerBucket = 8
	// rangeSamples symbols of each table show where its functions lie.
	rangeSamples = 1024
)

// An addressIndex finds symbols by address. One pass deals them into buckets by
// where they start; a sort would cost more than the rest of a backtrace.
type addressIndex struct {
	tables []*symbolTable
	// Buckets are 1<<shift bytes wide, from low on. The first and the last also
	// take what lies outside.
	low     uint64
	shift   int
	buckets []bucket
	// links leads from each symbol to the next in its bucket, or to 0. Symbols are
	// numbered from 1, through all the tables.
	links []uint32
}

type bucket struct {
	head  uint32
	reach uint64 // the highest end of a symbol here or before
}

// A match collects what the symbols at or below an address say about it.
type match struct {
	addr     uint64
	covering entry // the innermost symbol whose size covers addr
	nearest  entry // the last symbol to start; one with a size wins a tie
}

func newAddressIndex(tables []*symbolTable) *addressIndex {
	x := &addressIndex{tables: tables, low: math.MaxUint64}
	count, high := 0, uint64(0)
	for _, table := range tables {
		count += table.len()
		for i := 0; i < table.len(); i += 1 + table.len()/rangeSamples {
			if e := table.at(i); e.marksAddress() && e.kind() == elf.STT_FUNC {
				x.low, high = min(x.low, e.value()), max(high, e.value())
			}
		}
	}
	x.buckets, x.links = make([]bucket, count/symbolsPerBucket+2), make([]uint32, count+1)
	x.shift = bits.Len64((high - min(x.low, high)) / uint64(len(x.buckets)))
	number := uint32(0)
	for _, table := range tables {
		for i := range table.len() {
			number++
			if e := table.at(i); e.marksAddress() {
				start := e.value()
				b := &x.buckets[x.bucketOf(start)]
				x.links[number], b.head, b.reach = b.head, number, max(b.reach, start+e.size())
			}
		}
	}
	for i := 1; i < len(x.buckets); i++ {
		x.buckets[i].reach = max(x.buckets[i].reach, x.buckets[i-1].reach)
	}
	return x
}

func (x *addressIndex) bucketOf(addr uint64) int {
	return int(min((addr-min(addr, x.low))>>x.shift, uint64(len(x.buckets)-1)))
}

func (x *addressIndex) entry(number uint32) entry {
	tables, i := x.tables, int(number-1)
	for ; i >= tables[0].len(); tables = tables[1:] {
		i -= tables[0].len()
	}
	return tables[0].at(i)
}

func (x *addressIndex) find(addr uint64) match {
	m := match{addr: addr}
	for _, b := range slices.Backward(x.buckets[:x.bucketOf(addr)+1]) {
		if m.covering.raw != nil || m.nearest.raw != nil && b.reach <= addr {
			break
		}
		for number := b.head; number != 0; number = x.links[number] {
			m.consider(x.entry(number))
		}
	}
	return m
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

// marksAddress admits data symbols too, as some compilers label code with them.
func (e entry) marksAddress() bool {
	switch e.kind() {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC, elf.STT_NOTYPE, elf.STT_OBJECT:
		return e.defined() && e.sectionIndex() != elf.SHN_ABS && e.sectionIndex() != elf.SHN_COMMON
	}
	return false
}

// isName rules out what tools leave for each other: mapping symbols such as $x,
// the assembler's .L labels, annobin's range marks, and data that is never
// loaded, such as glibc's warnings for the linker.
func (e entry) isName() bool {
	if home := e.section(); e.kind() == elf.STT_OBJECT && home != nil && !home.has(elf.SHF_ALLOC) {
		return false
	}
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

// symbolAt finds the symbol that covers addr, and never a neighbour. It downloads nothing.
func (f *File) symbolAt(addr target.Addr) (Symbol, bool) {
	if f.index == nil {
		f.index = newAddressIndex(f.allTables())
	}
	switch m := f.index.find(uint64(addr)); {
	case m.covering.raw != nil:
		return m.covering.symbol(), true
	case m.nearest.raw != nil && m.nearest.size() == 0 && f.labelReaches(m.nearest, m.addr):
		return m.nearest.symbol(), true
	}
	return Symbol{}, false
}

// namesAt yields the raw names of all the functions that start where the one at addr does.
func (f *File) namesAt(addr target.Addr) iter.Seq[string] {
	return func(yield func(string) bool) {
		symbol, ok := f.symbolAt(addr)
		if !ok {
			return
		}
		x, start := f.index, uint64(symbol.Addr)
		for number := x.buckets[x.bucketOf(start)].head; number != 0; number = x.links[number] {
			if e := x.entry(number); e.value() == start && e.kind() == elf.STT_FUNC && !yield(string(e.name())) {
				return
			}
		}
	}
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
		leavesUnnamed := func(language Language) bool { return language.LeavesUnnamed(f, string(label.name())) }
		return home != nil && label.table.full && !slices.ContainsFunc(languages, leavesUnnamed)
	}
	return function.Start == label.value() || label.table.full && function.Start < label.value()
}
