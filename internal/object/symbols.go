package object

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"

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

func (s Symbol) moved(bias target.Addr) Symbol {
	if !s.ThreadLocal {
		s.Addr += bias
	}
	return s
}

// A Location is one native call at an address. What is unknown is left empty.
type Location struct {
	Function string
	File     string
	Line     int
}

// An entry is an Elf64_Sym in place, with its string table. Decoding whole
// tables up front would cost more than most walks.
type entry struct{ raw, names []byte }

func (e entry) name() []byte       { return stringAt(e.names, binary.LittleEndian.Uint32(e.raw)) }
func (e entry) kind() elf.SymType  { return elf.ST_TYPE(e.raw[4]) }
func (e entry) bind() elf.SymBind  { return elf.ST_BIND(e.raw[4]) }
func (e entry) defined() bool      { return binary.LittleEndian.Uint16(e.raw[6:]) != uint16(elf.SHN_UNDEF) }
func (e entry) value() target.Addr { return target.Addr(binary.LittleEndian.Uint64(e.raw[8:])) }
func (e entry) size() uint64       { return binary.LittleEndian.Uint64(e.raw[16:]) }

func (e entry) symbol() Symbol {
	return Symbol{string(e.name()), e.value(), e.size(), e.kind() == elf.STT_TLS}
}

// entries yields the defined symbols of .symtab and .dynsym.
func (f *File) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		sections := f.allSections()
		for _, s := range sections {
			kind := elf.SectionType(s.Type)
			if kind != elf.SHT_SYMTAB && kind != elf.SHT_DYNSYM || int(s.Link) >= len(sections) {
				continue
			}
			names := f.contents(&sections[s.Link].Section64)
			for raw := f.contents(&s.Section64); len(raw) >= elf.Sym64Size; raw = raw[elf.Sym64Size:] {
				if e := (entry{raw, names}); e.defined() && !yield(e) {
					return
				}
			}
		}
	}
}

// Lookup finds a defined symbol by its raw name.
func (f *File) Lookup(name string) (Symbol, bool) {
	for e := range f.entries() {
		if string(e.name()) == name {
			return e.symbol(), true
		}
	}
	return Symbol{}, false
}

// A symbolIndex holds the functions that have a size, by ascending address.
type symbolIndex struct{ functions []entry }

// Symbol finds the function that covers addr.
func (f *File) Symbol(addr target.Addr) (Symbol, bool) {
	if f.symbols == nil {
		f.symbols = new(symbolIndex)
		for e := range f.entries() {
			if e.size() > 0 && (e.kind() == elf.STT_FUNC || e.kind() == elf.STT_GNU_IFUNC) {
				f.symbols.functions = append(f.symbols.functions, e)
			}
		}
		// Among aliases a global name sorts last, where the search lands.
		slices.SortStableFunc(f.symbols.functions, func(a, b entry) int {
			return cmp.Or(cmp.Compare(a.value(), b.value()), cmp.Compare(a.bind()&elf.STB_GLOBAL, b.bind()&elf.STB_GLOBAL))
		})
	}
	functions := f.symbols.functions
	i := sort.Search(len(functions), func(i int) bool { return functions[i].value() > addr }) - 1
	if i < 0 || uint64(addr-functions[i].value()) >= functions[i].size() {
		return Symbol{}, false
	}
	return functions[i].symbol(), true
}

// Locate names the calls at addr, innermost first. It returns at least one.
func (f *File) Locate(addr target.Addr) []Location {
	symbol, _ := f.Symbol(addr)
	name, _, _ := strings.Cut(symbol.Name, "@")
	return []Location{{Function: demangle.Filter(name)}}
}
