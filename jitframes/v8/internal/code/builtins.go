package code

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
	"sync"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Builtin is one piece of the blob. The zero Builtin stands for other code.
type Builtin struct {
	Name string // as V8 has it: "JSEntry", "LdaZeroHandler"
	Role Role
	// Err says why the name, and so the role, is unknown.
	Err error
	// Start is in the same copy of the blob as the pc that was asked about.
	Start, Size addr
}

// Builtins finds the builtins of one module, in every copy that the process has.
type Builtins struct {
	// Instructions decodes any code of the process.
	Instructions machine.Code

	space  *object.Space
	module *object.Module
	// blob is nil until V8 has started and a frame needs it.
	blob     *blob
	searched target.Memo[*blob]
	// fault is what the last search for the blob could not read.
	fault error
	// copies holds the start of the blob in a mapping, or zero, by the mapping's start.
	copies    target.Cache[addr, addr]
	nameTable func() addr
	byID      target.Cache[int, Builtin]
}

// NewBuiltins reads nothing yet.
func NewBuiltins(space *object.Space, module *object.Module) *Builtins {
	b := &Builtins{Instructions: machine.For(space.Arch, space.Mem), space: space, module: module}
	b.nameTable = sync.OnceValue(b.findNameTable)
	return b
}

// HasBuiltinNames confirms a V8 that has no symbols, by its constants.
func HasBuiltinNames(constants []byte) bool {
	return bytes.Contains(constants, []byte(lazyDeoptBuiltin+"\x00"))
}

// Prepare finds the blob and its names, and reports whether there is one.
func (b *Builtins) Prepare() bool {
	// No compiled function lies at the module's start, so asking about it finds the blob.
	b.blobOffset(b.module.Start)
	b.nameTable()
	return b.blob != nil
}

// Fault returns the read fault, if any, for which the blob was not found.
func (b *Builtins) Fault() error {
	if b.blob != nil {
		return nil
	}
	return b.fault
}

// MayOwn reports whether pc is in the blob, or in generated code of a V8 that has started.
func (b *Builtins) MayOwn(pc addr) bool {
	_, inBlob := b.blobOffset(pc)
	if b.Fault() != nil && b.module.Contains(pc) {
		// The native ways can walk most builtins, but would skip the caller whose frame this one builds.
		symbol, _ := b.module.Symbol(pc)
		return roleOf(strings.TrimPrefix(symbol.Name, "Builtins_")) == BuildsCaller
	}
	return inBlob || b.blob != nil && b.space.IsGenerated(pc)
}

// At returns the builtin that holds pc.
func (b *Builtins) At(pc addr) (Builtin, bool) {
	offset, ok := b.blobOffset(pc)
	if !ok {
		return Builtin{}, false
	}
	e, ok := b.blob.ids.Find(offset)
	if !ok {
		return Builtin{}, false
	}
	found := b.byID.Get(b.space.Mem, e.Value, func() Builtin {
		var name string
		fault := b.space.Mem.TrackReadFaults(func() { name = b.nameIn(b.nameTable(), e.Value) })
		return Builtin{Name: name, Role: roleOf(name), Err: fault, Size: e.End - e.Start}
	})
	found.Start = pc - offset + e.Start
	return found, true
}

// Name returns that of the builtin with a number, or "".
func (b *Builtins) Name(id int) string { return b.nameIn(b.nameTable(), id) }

// Code returns the instructions of a named builtin. Bounds on their size spare reading most names.
func (b *Builtins) Code(name string, minSize, maxSize addr) []byte {
	if !b.Prepare() {
		return nil
	}
	for _, e := range b.blob.ids.Entries() {
		if size := e.End - e.Start; minSize <= size && size <= maxSize && b.nameIn(b.nameTable(), e.Value) == name {
			return b.space.Mem.Reader().Bytes(b.blob.start+e.Start, int(size))
		}
	}
	return nil
}

// blobOffset says where pc is in the blob, whichever copy of that it lies in.
func (b *Builtins) blobOffset(pc addr) (addr, bool) {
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
			b.fault = b.space.Mem.Probe(func() { found = findBlob(b.space.Mem, b.module) })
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
func (b *Builtins) copyIn(mapping target.Mapping) addr {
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
	// FirstBuiltin is the name that starts the table, as it lies among the constants.
	FirstBuiltin = "DeoptimizationEntry_Eager\x00"
	// Every version has this one within the first few.
	lazyDeoptBuiltin, lazyDeoptWithin = "DeoptimizationEntry_Lazy", 4
)

// nameIn returns a builtin's name, which is empty if it cannot be read.
func (b *Builtins) nameIn(table addr, id int) string {
	read := b.space.Mem.Reader()
	return read.CString(read.Word(table+addr(id)*nameRecordSize), maxBuiltinName)
}

// findNameTable returns zero if there is none. In a stripped binary it looks for
// a pointer to the first name: among the constants, or those that loading relocates.
func (b *Builtins) findNameTable() addr {
	if symbol, ok := b.module.Lookup(nameTableSymbol); ok {
		return symbol.Addr
	}
	constants, constantsAt := b.module.Section(".rodata")
	inFile, relocatedAt := b.module.Section(".data.rel.ro")
	relocated, _ := b.space.Mem.Bytes(relocatedAt, len(inFile))
	for name := range occurrences(constants, constantsAt, []byte(FirstBuiltin)) {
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

func (b *Builtins) isNameTable(table addr) bool {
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
