// Package pclntab reads the table of functions that every Go program keeps for its own
// tracebacks. runtime/symtab.go and runtime/symtabinl.go in Go's source define it.
//
// debug/gosym gives neither frame sizes nor inlined calls, and decodes every function at once.
// The readers that do better are internal to other projects.
package pclntab

import (
	"errors"
	"fmt"
	"sort"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

// HeaderSize is the size of the header of a 64-bit table.
const HeaderSize = 72

// A format has the offsets that differ between the versions of the table.
type format struct {
	// funcID is that of the byte which follows the 32-bit fields of a function's record.
	funcID uint64
	// These are of the record of an inlined call.
	inlinedSize, inlinedID, inlinedName, inlinedParent uint64
}

// formats is by the magic number: that of Go 1.18 and 1.19, and that of 1.20 on.
var formats = map[uint64]format{
	0xfffffff0: {36, 20, 2, 12, 16},
	0xfffffff1: {40, 16, 0, 4, 8},
}

// A Table lists the functions of one module. Its pcs are offsets from the start of Go's text.
type Table struct {
	format
	// quantum is the unit of distances between instructions.
	quantum                            uint64
	count                              int
	names, units, files, values, funcs []byte
	// FuncData is what the functions' data count from. Inlined calls are unknown without it.
	FuncData []byte
}

// IsHeader reports whether data begins a table, of any format since Go 1.18, whose names start at an offset.
func IsHeader(data []byte, names uint64) bool {
	const namesOffsetAt, magicBits = 32, 0xffffff00
	c := decode.At(data, 0)
	magic := c.Uint(4)
	c.Seek(namesOffsetAt)
	return magic&magicBits == magicBits && c.Uint(8) == names
}

// Open reads the header of a table. data may go on past its end.
func Open(data []byte) (*Table, error) {
	c := decode.At(data, 0)
	magic, padding, quantum, pointerSize := c.Uint(4), c.Uint(2), c.Uint(1), c.Uint(1)
	form, known := formats[magic]
	if !known || padding != 0 || quantum == 0 || pointerSize != 8 {
		return nil, errors.New("its table of functions is in an unknown format")
	}
	t, count := &Table{format: form, quantum: quantum}, c.Uint(8)
	c.Bytes(16) // the number of files, and a start of the text that only some versions fill in
	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.funcs} {
		offset := c.Uint(8)
		if offset < HeaderSize || offset > uint64(len(data)) {
			return nil, fmt.Errorf("its table of functions has a part at %#x, outside itself", offset)
		}
		*part = data[offset:]
	}
	if count == 0 || count >= uint64(len(t.funcs))/indexEntrySize {
		return nil, fmt.Errorf("its table of functions has no room for %d of them", count)
	}
	t.count = int(count)
	return t, nil
}

// The index has the entry and the record of each function, and then the end of the last.
const indexEntrySize = 8

func u32(data []byte, offset uint64) (uint32, bool) {
	c := decode.At(data, offset)
	n := uint32(c.Uint(4))
	return n, !c.Failed()
}

func (t *Table) entry(i int) uint32 {
	entry, _ := u32(t.funcs, uint64(i)*indexEntrySize)
	return entry
}

// Bounds returns the first pc, and the end of the last function.
func (t *Table) Bounds() (start, end uint32) { return t.entry(0), t.entry(t.count) }

// FuncAt returns the function that holds pc, or whose padding does.
func (t *Table) FuncAt(pc uint32) (Func, bool) {
	i := sort.Search(t.count+1, func(i int) bool { return t.entry(i) > pc })
	if i == 0 || i > t.count {
		return Func{}, false
	}
	return t.function(i - 1)
}

// Lookup returns the first function that has a name. It is quick for the runtime's, which come early.
func (t *Table) Lookup(name string) (Func, bool) {
	for i := range t.count {
		if f, ok := t.function(i); ok && t.hasName(f.name, name) {
			return f, true
		}
	}
	return Func{}, false
}

func (t *Table) hasName(offset uint32, name string) bool {
	c := decode.At(t.names, uint64(offset))
	return string(c.Bytes(uint64(len(name)))) == name && c.U8() == 0 && !c.Failed()
}

func text(data []byte, offset uint32) (string, error) {
	c := decode.At(data, uint64(offset))
	found := c.CString(limits.Name)
	return string(found), c.Err()
}
