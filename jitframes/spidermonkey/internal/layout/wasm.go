package layout

import (
	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// Wasm describes the frames and metadata of WebAssembly. Up to version 115 the process's code map holds
// CodeSegments, which lead by a CodeTier to the tables of one tier, and on by the Code to the module's
// Metadata. Later it holds CodeBlocks, which have the tables themselves. Their Code leads to a
// CodeMetadata, a CodeTailMetadata and, for asm.js, one more.
type Wasm struct {
	ReturnOffset Field // from a function's frame pointer to its return address

	Base, Length Field // of an entry of the map; the second is a u32
	// Segments of stubs that were made on demand have a zero u32 at Kind, and their own vector of ranges.
	Kind, StubRanges Field
	Tables           Path  // to the object that has the following vectors
	Ranges           Field // of CodeRanges
	UnwindInfo       Field // of the steps of tail calls
	InlinedCallers   Field // that Sites.Inlined leads into
	Calls, Traps     Sites

	RangeSize, SiteSize          Field
	DirectEntry, DirectEntrySize Field // in a CodeRange: what leads past the signature check
	TrapKinds, TrapTableSize     Field // there is a table of traps for each kind
	ShiftByte                    Field // of a HashMap: says how large it is

	Bodies, Imports Path // the functions' bytecode ranges, and the u32 count of imported functions
	File            Path
	Payload         Path // the vector of the name section's bytes
	// The names are ranges of the payload. They are valid unless a bool says otherwise.
	Module, Functions, HasModule, HasFunctions Path
	AsmJS, AsmJSNames                          Path // the first is a u32 that is not zero for a module of asm.js
}

// Sites describes a table that gives calls or traps their bytecode offsets. It is sorted by pc.
type Sites struct {
	PCs, Bytecodes Field // two vectors, which may be one
	PC, Bytecode   Field // a u32 in an element of each
	BytecodeBits   Field
	Inlined        Field // a HashMap from the row to an index in InlinedCallers
}

// A Path is a field of the object that some pointers lead to from an entry of the code map.
type Path struct {
	Field
	pointers []target.Addr
}

// From returns the address of the field.
func (p *Path) From(r *target.Reader, object target.Addr) target.Addr {
	for _, offset := range p.pointers {
		object = r.Word(object + offset)
	}
	return p.At(r, object)
}

func via(pointers ...target.Addr) []target.Addr { return pointers }

// path is the row of a Path, with the pointers that lead from a CodeSegment and from a CodeBlock.
func (r rows) path(p *Path, fromTable Field, name string, segment, block []target.Addr) {
	r.add(&p.Field, fromTable, name)
	p.pointers = fields.Pick(r.column, segment, segment, segment, block, block)
}

func (r rows) addWasmCode() {
	t, l := r.column.Of, &r.Wasm
	r.add(&l.ReturnOffset, t(16, 8, 8, 8, 8), "wasm.returnOffset")
	r.add(&l.Base, t(0, 0, 0, 32, 32), "wasm.base")
	r.add(&l.Length, t(16, 16, 16, 40, 40), "wasm.length")
	r.add(&l.Kind, t(20, 20, 20, none, none), "wasm.kind")
	r.add(&l.StubRanges, t(40, 40, 40, none, none), "wasm.stubRanges")
	r.path(&l.Tables, t(0), "wasm.tables", via(24, 8), nil)
	r.add(&l.Ranges, t(64, 64, 64, 112, 112), "wasm.ranges")
	r.add(&l.RangeSize, t(28), "wasm.rangeSize")
	r.add(&l.DirectEntry, t(20, 20, 20, 16, 16), "wasm.directEntry")
	r.add(&l.DirectEntrySize, t(1, 1, 2, 2, 2), "wasm.directEntrySize")
	r.add(&l.SiteSize, t(8, 8, 8, 4, 4), "wasm.siteSize")
	r.add(&l.Traps.PCs, t(112, 112, 112, 264, 264), "wasm.traps.pcs")
	r.add(&l.Traps.PC, t(0), "wasm.traps.pc")
	r.add(&l.TrapKinds, t(12, 13, 13, 13, 15), "wasm.traps.kinds")
	r.add(&l.TrapTableSize, t(24, 24, 24, 72, 72), "wasm.traps.tableSize")
}

// addWasmNames has the rows that unwinding does not check against the pc, and so only a version's own table gives.
func (r rows) addWasmNames() {
	t, l := r.column.Of, &r.Wasm
	r.add(&l.UnwindInfo, t(none, none, none, 1272, 1560), "wasm.unwindInfo")
	r.add(&l.Traps.Bytecodes, t(112, 112, 112, 288, 288), "wasm.traps.bytecodes")
	r.add(&l.Traps.Bytecode, t(4, 4, 4, 0, 0), "wasm.traps.bytecode")
	r.add(&l.Traps.BytecodeBits, t(32), "wasm.traps.bytecodeBits")
	r.add(&l.Traps.Inlined, t(none, none, none, 312, 312), "wasm.traps.inlined")
	r.add(&l.Calls.PCs, t(88, 88, 88, 216, 216), "wasm.calls.pcs")
	r.add(&l.Calls.PC, t(4, 4, 4, 0, 0), "wasm.calls.pc")
	r.add(&l.Calls.Bytecodes, t(88, 88, 88, 192, 192), "wasm.calls.bytecodes")
	r.add(&l.Calls.Bytecode, t(0), "wasm.calls.bytecode")
	r.add(&l.Calls.BytecodeBits, t(29, 29, 28, 32, 32), "wasm.calls.bytecodeBits")
	r.add(&l.Calls.Inlined, t(none, none, none, 240, 240), "wasm.calls.inlined")
	r.add(&l.InlinedCallers, t(none, none, none, 136, 136), "wasm.inlinedCallers")
	r.add(&l.ShiftByte, t(none, none, none, 7, 0), "wasm.shiftByte")

	metadata, codeMetadata := via(24, 0, 32), via(0, 504)
	r.path(&l.Bodies, t(none, none, none, 160, 160), "wasm.bodies", nil, via(0, 512))
	r.path(&l.Imports, t(none, none, none, 24, 24), "wasm.imports", nil, codeMetadata)
	r.path(&l.File, t(136, 216, 192, 8, 8), "wasm.file", metadata, via(0, 504, 16))
	section, _ := t(152, 232, 208, 0, 0).Lookup()
	r.path(&l.Payload, t(8), "wasm.names.payload", via(24, 0, 32, target.Addr(section)), via(0, 512, 264))
	r.path(&l.Module, t(160, 240, 216, 416, 424), "wasm.names.module", metadata, codeMetadata)
	r.path(&l.HasModule, t(168, 248, 224, 456, 464), "wasm.names.hasModule", metadata, codeMetadata)
	r.path(&l.Functions, t(176, 256, 232, 424, 432), "wasm.names.functions", metadata, codeMetadata)
	r.path(&l.HasFunctions, t(none, none, none, 456, 464), "wasm.names.hasFunctions", nil, codeMetadata)
	r.path(&l.AsmJS, t(16, 16, 16, 520, 520), "wasm.asmJS", metadata, via(0))
	r.path(&l.AsmJSNames, t(352, 432, 416, 104, 104), "wasm.names.asmJS", metadata, via(0, 520))
}

// wasmCandidates lists the shapes to try on a version that has no table. They serve to unwind, but not to name.
func wasmCandidates() []*Wasm {
	of := func(version int) *Wasm { return &build(version, nil, wasmCodePart).Wasm }
	wider := of(115)
	wider.RangeSize.Fill(Probed(32))
	return []*Wasm{of(140), of(115), wider}
}
