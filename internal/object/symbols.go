package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A Symbol is a defined entry of a symbol table.
type Symbol struct {
	Name string // raw
	Addr target.Addr
	Size uint64
	// ThreadLocal means that Addr is an offset into the module's thread-local block.
	ThreadLocal bool
}

// Contains reports whether an address lies within the symbol's size.
func (s Symbol) Contains(addr target.Addr) bool { return uint64(addr-s.Addr) < s.Size }

func (s Symbol) moved(bias target.Addr) Symbol {
	if !s.ThreadLocal {
		s.Addr += bias
	}
	return s
}

// A symbolTable is read in place, as decoding it would cost more than most walks.
type symbolTable struct {
	records, names []byte
	hash           gnuHash   // empty unless this is a .dynsym with one
	sections       []section // of its file; empty if that is missing
	full           bool      // .symtab, which also has local symbols
	relocatable    bool      // values count from the start of their sections
}

// An entry is one Elf64_Sym of a table.
type entry struct {
	table *symbolTable
	raw   *[elf.Sym64Size]byte
}

func (t *symbolTable) len() int { return len(t.records) / elf.Sym64Size }

func (t *symbolTable) at(i int) entry {
	return entry{t, (*[elf.Sym64Size]byte)(t.records[i*elf.Sym64Size:])}
}

func (e entry) nameOffset() uint32 { return binary.LittleEndian.Uint32(e.raw[:]) }
func (e entry) name() []byte       { return stringAt(e.table.names, e.nameOffset()) }
func (e entry) kind() elf.SymType  { return elf.ST_TYPE(e.raw[4]) }
func (e entry) bind() elf.SymBind  { return elf.ST_BIND(e.raw[4]) }
func (e entry) size() uint64       { return binary.LittleEndian.Uint64(e.raw[16:]) }
func (e entry) defined() bool      { return e.sectionIndex() != elf.SHN_UNDEF }

func (e entry) sectionIndex() elf.SectionIndex {
	return elf.SectionIndex(binary.LittleEndian.Uint16(e.raw[6:]))
}

func (e entry) section() *section {
	if i := int(e.sectionIndex()); i < len(e.table.sections) {
		return &e.table.sections[i]
	}
	return nil
}

func (e entry) value() uint64 {
	value := binary.LittleEndian.Uint64(e.raw[8:])
	if e.table.relocatable && e.section() != nil {
		value += e.section().Addr
	}
	return value
}

// startsWith spares the search for the end of the name.
func (e entry) startsWith(prefix string) bool {
	start, names := int(e.nameOffset()), e.table.names
	return start+len(prefix) <= len(names) && string(names[start:start+len(prefix)]) == prefix
}

func (e entry) symbol() Symbol {
	return Symbol{string(e.name()), target.Addr(e.value()), e.size(), e.kind() == elf.STT_TLS}
}

// unversioned drops the @VERSION that .symtab appends to some names.
func unversioned(name []byte) []byte {
	name, _, _ = bytes.Cut(name, []byte("@"))
	return name
}

// ownTables returns the file's .dynsym and .symtab, as far as it has them.
func (f *File) ownTables() []*symbolTable {
	if f.tables != nil {
		return f.tables
	}
	f.tables = []*symbolTable{}
	sections := f.allSections()
	if len(sections) == 0 {
		f.tables = append(f.tables, f.dynamicTable())
	}
	for _, name := range [...]string{".dynsym", ".symtab"} {
		if s := f.findSection(name); s != nil && int(s.Link) < len(sections) {
			table := &symbolTable{
				records: f.stored(&s.Section64), names: f.stored(&sections[s.Link].Section64), sections: sections,
				full: s.is(elf.SHT_SYMTAB), relocatable: elf.Type(f.header.Type) == elf.ET_REL,
			}
			if table.len() > limits.Symbols {
				f.refused = fmt.Errorf("%s: %s has more than the limit of %d symbols", f.Path, name, limits.Symbols)
				continue
			}
			if !table.full {
				table.hash = parseGNUHash(f.sectionData(".gnu.hash"))
			}
			f.tables = append(f.tables, table)
		}
	}
	return f.tables
}

// lookup prefers a global symbol to some source file's own of the same name.
func (t *symbolTable) lookup(name string) (local entry, ok bool) {
	start, end := 0, t.len()
	if t.hash.valid() {
		start, end = t.hash.chain(name)
	}
	terminated := name + "\x00"
	for i := start; i < min(end, t.len()); i++ {
		if e := t.at(i); e.defined() && e.startsWith(terminated) {
			if e.bind() != elf.STB_LOCAL {
				return e, true
			}
			if !ok {
				local, ok = e, true
			}
		}
	}
	return local, ok
}

// lookup finds a defined symbol by its raw name. It is quick, and opens no debug file.
func (f *File) lookup(name string) (Symbol, bool) {
	for _, table := range f.ownTables() {
		if e, ok := table.lookup(name); ok {
			return e.symbol(), true
		}
	}
	return Symbol{}, false
}

// symbols yields, once each, the defined symbols whose raw names have a prefix.
// It includes those of debug files on this machine.
func (f *File) symbols(prefix string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		const entryCost = 128
		seen := map[Symbol]bool{}
		budget := limits.Budget{Limit: limits.ListedSymbols}
		for _, table := range f.allTables() {
			for i := range table.len() {
				e := table.at(i)
				if !e.defined() || !e.startsWith(prefix) || e.kind() == elf.STT_FILE || e.kind() == elf.STT_SECTION {
					continue
				}
				if symbol := e.symbol(); !seen[symbol] {
					if !budget.Spend(entryCost + len(symbol.Name)) {
						f.refused = fmt.Errorf("%s: cannot list its symbols: %w", f.Path, budget.Err())
						return
					}
					seen[symbol] = true
					if !yield(symbol) {
						return
					}
				}
			}
		}
	}
}

// HasSymbolPrefix reports whether the file defines or uses a symbol whose raw name has a prefix.
func (f *File) HasSymbolPrefix(prefix string) bool {
	has, known := f.prefixes[prefix]
	if !known {
		for _, table := range f.allTables() {
			for i := 0; i < table.len() && !has; i++ {
				has = table.at(i).startsWith(prefix)
			}
		}
		if f.prefixes == nil {
			f.prefixes = map[string]bool{}
		}
		f.prefixes[prefix] = has
	}
	return has
}

// HasSymbolPrefix is File.HasSymbolPrefix, and also works without the module's file.
func (m *Module) HasSymbolPrefix(prefix string) bool { return m.contents().HasSymbolPrefix(prefix) }
