package v8

import (
	"bytes"
	"encoding/binary"
	"iter"
	"sync"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A builtin is one piece of the blob.
type builtin struct {
	name string // as V8 has it: "JSEntry", "LdaZeroHandler"
	// start is in the same copy of the blob as the pc that was asked about.
	start, size addr
}

// builtins finds the builtins of one module, in every copy that the process has.
type builtins struct {
	space  *object.Space
	module *object.Module
	// blob is nil until V8 has started and a frame needs it.
	blob     *blob
	searched target.Memo[*blob]
	// lost is what the last search for the blob could not read.
	lost error
	// copies holds the start of the blob in a mapping, or zero, by the mapping's start.
	copies    target.Cache[addr, addr]
	nameTable func() addr
}

func newBuiltins(space *object.Space, module *object.Module) *builtins {
	b := &builtins{space: space, module: module}
	b.nameTable = sync.OnceValue(b.findNameTable)
	return b
}

// builtinAt returns the builtin that holds pc.
func (b *builtins) builtinAt(pc addr) (builtin, bool) {
	offset, ok := b.blobOffset(pc)
	if !ok {
		return builtin{}, false
	}
	p, ok := b.blob.pieceAt(offset)
	if !ok {
		return builtin{}, false
	}
	return builtin{b.nameIn(b.nameTable(), p.id), pc - offset + p.offset, p.size}, true
}

// blobOffset says where pc is in the blob, whichever copy of that it lies in.
func (b *builtins) blobOffset(pc addr) (addr, bool) {
	inModule := b.module.Contains(pc)
	if !inModule && !b.space.IsGenerated(pc) {
		return 0, false
	}
	if b.blob == nil {
		if inModule {
			if _, err := b.module.FrameEntry(pc); err == nil {
				return 0, false // compiled C++, which is no reason to search
			}
		}
		b.blob = b.searched.Get(b.space.Mem, func() (found *blob) {
			b.lost = b.space.Mem.TrackReadFaults(func() { found = findBlob(b.space.Mem, b.module) })
			return found
		})
		if b.blob == nil {
			return 0, false
		}
	}
	start := b.blob.start
	if !inModule {
		mapping, _ := b.space.Mapping(pc)
		start = b.copies.Get(b.space.Mem, mapping.Start, func() addr { return b.copyIn(mapping) })
	}
	return pc - start, start != 0 && pc-start < b.blob.size
}

// copyIn returns where the blob starts in a mapping outside the module, or zero.
// V8 maps its pages again if it can, and else copies them to the end of the JIT's range.
func (b *builtins) copyIn(mapping target.Mapping) addr {
	if mapping.Path != "" {
		original, _ := b.space.Mapping(b.blob.start)
		if mapping.Path != original.Path {
			return 0
		}
		inFile := addr(original.Offset) + b.blob.start - original.Start
		return mapping.Start + inFile - addr(mapping.Offset)
	}
	const compared = 256
	size := (b.blob.size + target.PageSize - 1) &^ (target.PageSize - 1)
	if mapping.End-mapping.Start < size {
		return 0
	}
	for _, start := range []addr{mapping.Start, mapping.End - size} {
		read := b.space.Mem.Reader()
		if bytes.Equal(read.Bytes(start, compared), read.Bytes(b.blob.start, compared)) && read.Err() == nil {
			return start
		}
	}
	return 0
}

// The table of names has a record for each builtin, by id, that starts with a C string.
const (
	nameTableSymbol = "_ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE"
	nameRecordSize  = 24
	maxBuiltinName  = 256
	firstBuiltin    = "DeoptimizationEntry_Eager"
	// Every version has this one within the first few.
	lazyDeoptBuiltin, lazyDeoptWithin = "DeoptimizationEntry_Lazy", 4
)

// nameIn returns a builtin's name, which is empty if it cannot be read.
func (b *builtins) nameIn(table addr, id int) string {
	read := b.space.Mem.Reader()
	return read.CString(read.Word(table+addr(id)*nameRecordSize), maxBuiltinName)
}

// findNameTable returns zero if there is none. In a stripped binary it looks for
// a pointer to the first name: among the constants, or those that loading relocates.
func (b *builtins) findNameTable() addr {
	if symbol, ok := b.module.Lookup(nameTableSymbol); ok {
		return symbol.Addr
	}
	constants, constantsAt := b.module.Section(".rodata")
	inFile, relocatedAt := b.module.Section(".data.rel.ro")
	relocated, _ := b.space.Mem.Bytes(relocatedAt, len(inFile))
	for name := range occurrences(constants, constantsAt, []byte(firstBuiltin+"\x00")) {
		pointer := binary.LittleEndian.AppendUint64(nil, uint64(name))
		for _, tables := range []iter.Seq[addr]{occurrences(relocated, relocatedAt, pointer), occurrences(constants, constantsAt, pointer)} {
			for table := range tables {
				if b.isNameTable(table) {
					return table
				}
			}
		}
	}
	return 0
}

func (b *builtins) isNameTable(table addr) bool {
	for id := range lazyDeoptWithin {
		if b.nameIn(table, id) == lazyDeoptBuiltin {
			return true
		}
	}
	return false
}

// occurrences yields the address of each of the first few copies of needle in data, which lies at base.
func occurrences(data []byte, base addr, needle []byte) iter.Seq[addr] {
	const most = 8
	return func(yield func(addr) bool) {
		from := 0
		for range most {
			i := bytes.Index(data[from:], needle)
			if i < 0 || !yield(base+addr(from+i)) {
				return
			}
			from += i + 1
		}
	}
}
