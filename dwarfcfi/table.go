package dwarfcfi

import (
	"debug/elf"
	"errors"
	"fmt"
	"iter"
	"sync"
)

// ErrNoEntry means that the section is sound but does not cover a pc.
var ErrNoEntry = errors.New("no call frame information")

// Format tells the two dialects of call frame information apart.
type Format int

const (
	EHFrame    Format = iota // .eh_frame, of the Linux Standard Base
	DebugFrame               // .debug_frame, of the DWARF standard
)

// A Section is the input to [NewTable]. Its bytes are not copied, and must not
// change while the table or any of its entries and rows is in use.
//
// Relative pointers are resolved against the addresses given here. Absolute
// ones, which .debug_frame always uses, are taken as they stand, so for a
// module that was loaded at a bias give and look up link-time addresses.
type Section struct {
	Format  Format
	Machine elf.Machine // gives vendor instructions their meaning

	// Data is the section, and Addr the address of its first byte. An
	// .eh_frame may run on past its zero terminator.
	Data []byte
	Addr uint64

	// Index is the optional .eh_frame_hdr, and IndexAddr its address.
	Index     []byte
	IndexAddr uint64

	// TextBase and DataBase are the origins of text-relative and
	// data-relative pointers, which x86-64 and arm64 compilers do not emit.
	TextBase, DataBase uint64

	// ReadWord follows indirect pointers. If it is nil, an entry whose code
	// address is indirect gives an error.
	ReadWord func(addr uint64) (uint64, error)
}

// A Table finds the entries of one section. It is safe for concurrent use if
// the section's ReadWord is.
type Table struct {
	section Section
	index   func() index // made by the first Find
	cies    sync.Map     // offset in the section -> *cie
}

// NewTable returns a table over s, without reading any of it.
func NewTable(s Section) *Table {
	t := &Table{section: s}
	t.index = sync.OnceValue(t.newIndex)
	return t
}

// Find returns the entry that covers pc, or [ErrNoEntry]. If damage to the
// section may be hiding that entry, the error describes the damage instead.
//
// Without a usable search table, the first call reads and sorts the address
// range of every entry.
func (t *Table) Find(pc uint64) (Entry, error) {
	x := t.index()
	for i := x.search(pc); i >= 0; i-- {
		at := x.at(i)
		entry, err := t.EntryAt(at.offset)
		switch {
		case err != nil:
			return Entry{}, err
		case entry.covers(pc):
			return entry, nil
		case entry.Start != at.start:
			return Entry{}, t.damaged(at.offset, fmt.Errorf("starts at %#x, but the search table says %#x", entry.Start, at.start))
		}
		// An empty function shares its address with the next, in either order.
		if entry.Start != entry.End {
			break
		}
	}
	if x.damage != nil {
		return Entry{}, x.damage
	}
	return Entry{}, ErrNoEntry
}

// Entries yields every entry in the order of the section. A damaged entry
// yields an error, and the sequence goes on unless its length was damaged.
func (t *Table) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for offset := uint64(0); offset < uint64(len(t.section.Data)); {
			rec, err := t.recordAt(offset)
			if err != nil {
				yield(Entry{}, t.damaged(offset, err))
				return
			}
			// In .debug_frame a zero length is only padding.
			if rec.kind == terminatorRecord && t.section.Format == EHFrame {
				return
			}
			if rec.kind == fdeRecord && !yield(t.decodeEntry(rec)) {
				return
			}
			offset = rec.next
		}
	}
}

func (t *Table) bases(function uint64) bases {
	s := &t.section
	return bases{text: s.TextBase, data: s.DataBase, function: function, readWord: s.ReadWord}
}

// damaged adds to err the place where it arose.
func (t *Table) damaged(offset uint64, err error) error {
	name := ".eh_frame"
	if t.section.Format == DebugFrame {
		name = ".debug_frame"
	}
	return fmt.Errorf("%s entry at offset %#x: %w", name, offset, err)
}
