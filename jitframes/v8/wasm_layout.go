package v8

// A path is a chain of pointers to follow: each offset is added and a word is read.
type path []int64

// A wasmLayout describes the C++ objects behind WebAssembly code, for which V8 exports no metadata.
type wasmLayout struct {
	// From the tagged instance that a frame holds, to the NativeModule and the Script.
	toModule, toScript path

	// Fields of a NativeModule. Its code is in a std::map by address, and in a
	// std::vector until V8 first looks one up.
	codeTreeRoot, newCode, wireBytes, moduleInfo int64
	// functions is the vector of WasmFunction in that WasmModule.
	functions int64

	// Fields of a WasmCode. Its tables lie end to end at codeTables: protected
	// instructions, relocations, positions, inlined calls.
	codeSize, codeTables, codeIndex, codeFlags                int64
	protectedSize, relocationSize, positionsSize, inlinedSize int64
	// kindMask picks the kind from the flags, which is zero for a function.
	kindMask uint8
	// tailCalls says that an inlined call's record has a flag for those.
	tailCalls bool
}

const (
	wasmInstanceSlot = -16

	wasmCodeModule = 0
	wasmCodeStart  = 8

	wasmFunctionSize = 32
	wasmFunctionBody = 16 // a 32-bit offset in the module

	// A node of libstdc++'s std::map.
	treeLeft, treeRight, treeKey, treeValue = 16, 24, 32, 40
)

var wasmLayouts = map[version]*wasmLayout{
	node20: {
		toModule: path{0xcf, 0x17, 0x7, 0x18, 0}, toScript: path{0xcf, 0x1f},
		codeTreeRoot: 0x140, newCode: 0x160, wireBytes: 0xc8, moduleInfo: 0xb0, functions: 0xd8,
		codeTables: 0x10, codeSize: 0x18, relocationSize: 0x1c, positionsSize: 0x20, inlinedSize: 0x24, protectedSize: 0x28,
		codeIndex: 0x2c, codeFlags: 0x50, kindMask: 3,
	},
	node22: {
		toModule: path{0x9f, 0x1f, 0x17, 0x7, 0x18, 0}, toScript: path{0x9f, 0x1f, 0x1f},
		codeTreeRoot: 0x198, newCode: 0x1b8, wireBytes: 0xc8, moduleInfo: 0xb0, functions: 0xf8,
		codeTables: 0x10, codeSize: 0x18, relocationSize: 0x1c, positionsSize: 0x20, inlinedSize: 0x24, protectedSize: 0x28,
		codeIndex: 0x2c, codeFlags: 0x50, kindMask: 3, tailCalls: true,
	},
	node24: {
		toModule: path{0x107, 0x7, 0x18, 0}, toScript: path{0x97, 0x1f, 0x1f},
		codeTreeRoot: 0x148, newCode: 0x168, wireBytes: 0xf0, moduleInfo: 0xd8, functions: 0xc0,
		codeTables: 0x18, codeSize: 0x20, relocationSize: 0x24, positionsSize: 0x28, inlinedSize: 0x2c, protectedSize: 0x34,
		codeIndex: 0x38, codeFlags: 0x60, kindMask: 3, tailCalls: true,
	},
	node26: {
		toModule: path{0xd7, 0x7, 0x18, 0}, toScript: path{0x67, 0x1f, 0x1f},
		codeTreeRoot: 0x140, newCode: 0x160, wireBytes: 0xe8, moduleInfo: 0xd0, functions: 0xa0,
		codeTables: 0x18, codeSize: 0x20, relocationSize: 0x24, positionsSize: 0x28, inlinedSize: 0x2c, protectedSize: 0x34,
		codeIndex: 0x38, codeFlags: 0x78, kindMask: 7, tailCalls: true,
	},
}
