package spidermonkey

// wasmLayout describes the frames and metadata of WebAssembly.
type wasmLayout struct {
	// returnOffset leads from a function's rbp to its return address.
	returnOffset addr
	code         wasmCodeLayout
	sites        wasmSiteLayout
	names        wasmNameLayout
}

// A path leads from an object to a field of another: each offset but the last
// is that of a pointer to follow.
type path []addr

// wasmCodeLayout describes an entry of the process's code map, a CodeSegment or
// CodeBlock, and its CodeRanges.
type wasmCodeLayout struct {
	base   addr
	length addr // u32
	// Segments of stubs that were made on demand have a zero u32 at kind, and
	// their own vector of ranges.
	kind, stubRanges addr
	// tables leads to the object that has the ranges and the sites.
	tables path
	ranges addr
	// unwindInfo, if set, is the vector that describes the steps of tail calls.
	unwindInfo addr

	rangeSize addr
	// directEntry is the field of a CodeRange that leads past the signature check.
	directEntry     addr
	directEntrySize int
}

// wasmSiteLayout describes the tables that give calls and traps their bytecode offsets.
type wasmSiteLayout struct {
	calls, traps siteColumns
	// There is a table of traps for each kind of trap.
	trapKinds, trapTableSize addr
	// inlinedCallers, if set, is the vector that siteColumns.inlined leads into.
	inlinedCallers addr
	// These lead from the map's entry to the functions' bytecode ranges, and to the
	// u32 count of imported functions.
	bodies, imports path
	// shiftByte is the byte of a HashMap that says how large it is.
	shiftByte addr
}

// siteColumns describes a table that is sorted by pc.
type siteColumns struct {
	pc, bytecode column
	bytecodeBits uint
	inlined      addr // a HashMap from the row to an index in inlinedCallers
}

// A column is a u32 in each element of a vector.
type column struct{ vector, stride, offset addr }

// wasmNameLayout has paths from the map's entry.
type wasmNameLayout struct {
	file    path
	payload path // the vector of the name section's bytes
	// The names are ranges of the payload. They are valid if the bool at present is set.
	module, functions, hasModule, hasFunctions path
	// asmJS is a u32 that is not zero for a module of asm.js.
	asmJS, asmJSNames path
}

var (
	wasm78 = wasmLayout{
		returnOffset: 16,
		code:         segmentCode(28, 1),
		sites:        segmentSites(29, 12),
		names:        segmentNames(136, 352),
	}
	wasm102 = wasmLayout{
		returnOffset: 8,
		code:         segmentCode(28, 1),
		sites:        segmentSites(29, 13),
		names:        segmentNames(216, 432),
	}
	wasm115 = wasmLayout{
		returnOffset: 8,
		code:         segmentCode(28, 2),
		sites:        segmentSites(28, 13),
		names:        segmentNames(192, 416),
	}
	wasm140 = wasmLayout{
		returnOffset: 8,
		code:         blockCode(1272),
		sites:        blockSites(13, 7),
		names:        blockNames(416),
	}
	wasm153 = wasmLayout{
		returnOffset: 8,
		code:         blockCode(1560),
		sites:        blockSites(15, 0),
		names:        blockNames(424),
	}

	// wasmUntabled lists the shapes to try on a version that has no table. They serve
	// to unwind, which checks them against the pc, but not to name.
	wasmUntabled = []*wasmLayout{
		{returnOffset: 8, code: blockCode(0), sites: blockSites(13, 0)},
		{returnOffset: 8, code: segmentCode(28, 2), sites: segmentSites(28, 13)},
		{returnOffset: 8, code: segmentCode(32, 2), sites: segmentSites(28, 13)},
	}
)

// At first the map held CodeSegments, which lead by a CodeTier to the tables of one
// tier, and on by the Code to the module's Metadata.

func segmentCode(rangeSize addr, directEntrySize int) wasmCodeLayout {
	return wasmCodeLayout{
		base: 0, length: 16, kind: 20, stubRanges: 40, tables: path{24, 8, 0}, ranges: 64,
		rangeSize: rangeSize, directEntry: 20, directEntrySize: directEntrySize,
	}
}

func segmentSites(bytecodeBits uint, trapKinds addr) wasmSiteLayout {
	return wasmSiteLayout{
		calls:     siteColumns{pc: column{88, 8, 4}, bytecode: column{88, 8, 0}, bytecodeBits: bytecodeBits},
		traps:     siteColumns{pc: column{112, 8, 0}, bytecode: column{112, 8, 4}, bytecodeBits: 32},
		trapKinds: trapKinds, trapTableSize: 24,
	}
}

// segmentNames takes the two offsets in Metadata that move; the others follow file.
func segmentNames(file, asmJSNames addr) wasmNameLayout {
	in := func(rest ...addr) path { return append(path{24, 0, 32}, rest...) }
	return wasmNameLayout{
		file: in(file), payload: in(file+16, 8),
		module: in(file + 24), hasModule: in(file + 32), functions: in(file + 40),
		asmJS: in(16), asmJSNames: in(asmJSNames),
	}
}

// Later it holds CodeBlocks, which have the tables themselves. Their Code leads to
// a CodeMetadata, a CodeTailMetadata and, for asm.js, one more.

func blockCode(unwindInfo addr) wasmCodeLayout {
	return wasmCodeLayout{
		base: 32, length: 40, tables: path{0}, ranges: 112, unwindInfo: unwindInfo,
		rangeSize: 28, directEntry: 16, directEntrySize: 2,
	}
}

func blockSites(trapKinds, shiftByte addr) wasmSiteLayout {
	return wasmSiteLayout{
		calls:     siteColumns{pc: column{216, 4, 0}, bytecode: column{192, 4, 0}, bytecodeBits: 32, inlined: 240},
		traps:     siteColumns{pc: column{264, 4, 0}, bytecode: column{288, 4, 0}, bytecodeBits: 32, inlined: 312},
		trapKinds: trapKinds, trapTableSize: 72,
		inlinedCallers: 136, bodies: path{0, 512, 160}, imports: path{0, 504, 24}, shiftByte: shiftByte,
	}
}

func blockNames(section addr) wasmNameLayout {
	in := func(rest ...addr) path { return append(path{0, 504}, rest...) }
	return wasmNameLayout{
		file: in(16, 8), payload: path{0, 512, 264, 8},
		module: in(section), hasModule: in(section + 40), functions: in(section + 8), hasFunctions: in(section + 40),
		asmJS: path{0, 520}, asmJSNames: path{0, 520, 104},
	}
}
