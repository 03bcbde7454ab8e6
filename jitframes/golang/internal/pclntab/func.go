package pclntab

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
)

// The Flags of a function.
const (
	// TopFrame marks one that starts a stack.
	TopFrame = 1 << iota
	// WritesSP marks one that changes sp in a way that FrameSize does not follow.
	WritesSP
	Assembly
)

// A Func is the record of one function.
type Func struct {
	// Entry is its first pc, and End that of the next function.
	Entry, End uint32
	// ID tells wrappers, and some of the runtime's own, from others. The numbers differ between versions.
	ID, Flags byte

	table *Table
	// These lead to its name, to its tables of values by pc, and to its unit's list of files.
	name, sizes, files, lines, unit uint32
	// inlinedAt leads to the table that says which call is inlined at a pc, and inlined to their records.
	inlinedAt, inlined uint32
}

// The places of the tables of inlined calls in a function's two lists.
const inlinedAtIndex, inlinedIndex = 2, 3

// absent stands for data or a file that is not there.
const absent = math.MaxUint32

func (t *Table) function(i int) (Func, bool) {
	record, _ := u32(t.funcs, uint64(i)*indexEntrySize+4)
	c := decode.At(t.funcs, uint64(record))
	word := func() uint32 { return uint32(c.Uint(4)) }
	f := Func{table: t, Entry: word(), End: t.entry(i + 1), name: word(), inlined: absent}
	c.Bytes(8) // the size of the arguments, and the place of a deferred return
	f.sizes, f.files, f.lines = word(), word(), word()
	valueTables := uint64(word())
	f.unit = word()
	c.Seek(uint64(record) + t.funcID)
	f.ID, f.Flags = c.U8(), c.U8()
	c.U8()
	data, lists := c.U8(), c.Pos()
	if valueTables > inlinedAtIndex {
		c.Seek(lists + 4*inlinedAtIndex)
		f.inlinedAt = word()
	}
	if data > inlinedIndex {
		c.Seek(lists + 4*(valueTables+inlinedIndex))
		f.inlined = word()
	}
	return f, !c.Failed() && f.Entry == t.entry(i) && f.Entry < f.End
}

// Name returns the empty string if it cannot be read.
func (f *Func) Name() string {
	name, _ := text(f.table.names, f.name)
	return name
}

// IsGo tells Go's functions from those of C, which Go's own linker lists too.
func (f *Func) IsGo() bool { return f.sizes != 0 }

var errNoValue = errors.New("its tables do not cover this instruction")

// valueAt reads a table of pairs: a change of the value, and how far the new one holds.
func (f *Func) valueAt(table, pc uint32) (int32, error) {
	c, value := decode.At(f.table.values, uint64(table)), int32(-1)
	for at := uint64(f.Entry); table != 0; {
		change, distance := uint32(c.ULEB()), c.ULEB()
		if change == 0 && at != uint64(f.Entry) || distance == 0 || distance > math.MaxUint32 {
			break
		}
		value += int32(change>>1) ^ -int32(change&1)
		if at += distance * f.table.quantum; uint64(pc) < at {
			return value, nil
		}
	}
	return 0, errNoValue
}

// FrameSize returns how far the function has lowered sp at pc.
func (f *Func) FrameSize(pc uint32) (size int32, ok bool) {
	size, err := f.valueAt(f.sizes, pc)
	return size, err == nil && size >= 0
}

// A Call is a function and a place in its source.
type Call struct {
	Function, File string
	Line           int
	ID             byte
}

// ErrNoFuncData is the error for an inlined call in a Table that has no FuncData.
var ErrNoFuncData = errors.New("the records of inlined calls were not found")

// maxInlined is far above how deep the compiler inlines.
const maxInlined = 1000

// Calls lists the calls at pc, innermost first.
func (f *Func) Calls(pc uint32) ([]Call, error) {
	var calls []Call
	for range maxInlined {
		call, parent, err := f.callAt(pc)
		if err != nil {
			return nil, err
		}
		if calls = append(calls, call); parent == absent {
			return calls, nil
		}
		pc = parent
	}
	return nil, errors.New("its inlined calls have no end")
}

// callAt also returns a pc of the call into which this one is inlined, or else absent.
func (f *Func) callAt(pc uint32) (call Call, parent uint32, err error) {
	t, name, parent := f.table, f.name, uint32(absent)
	call.ID = f.ID
	if f.inlinedAt != 0 {
		index, err := f.valueAt(f.inlinedAt, pc)
		if err != nil {
			return call, 0, err
		}
		if index >= 0 {
			c := decode.At(t.FuncData, uint64(f.inlined)+uint64(index)*t.inlinedSize)
			record := c.Bytes(t.inlinedSize)
			if c.Failed() || f.inlined == absent {
				return call, 0, ErrNoFuncData
			}
			name, _ = u32(record, t.inlinedName)
			offset, _ := u32(record, t.inlinedParent)
			if call.ID, parent = record[t.inlinedID], f.Entry+offset; offset >= f.End-f.Entry {
				return call, 0, fmt.Errorf("an inlined call is said to be made at offset %d", offset)
			}
		}
	}
	if call.Function, err = text(t.names, name); err == nil {
		call.File, call.Line, err = f.placeAt(pc)
	}
	return call, parent, err
}

func (f *Func) placeAt(pc uint32) (file string, line int, err error) {
	number, fileErr := f.valueAt(f.files, pc)
	found, lineErr := f.valueAt(f.lines, pc)
	offset, listed := u32(f.table.units, 4*(uint64(f.unit)+uint64(number)))
	if err := cmp.Or(fileErr, lineErr); err != nil || number < 0 || !listed || offset == absent {
		return "", 0, err
	}
	file, err = text(f.table.files, offset)
	return file, int(max(found, 0)), err
}
