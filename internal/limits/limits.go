// Package limits holds the bounds on input that users may meet, and refuses work
// for which a cap on memory leaves no room.
//
// The comment after each constant names its row in docs/limits.md, which a test
// holds to these values. Bounds that follow from a runtime's own structures stay
// beside its layouts.
package limits

// Stacks and processes.
const (
	Frames        = 1 << 23 // Frames in all stacks together
	AssuredFrames = 256     // Frames that each stack may have beyond that
	Modules       = 1 << 15 // Modules in a process
	Threads       = 1 << 17 // Threads in a core
	Mappings      = 1 << 20 // Mappings in a core
	Notes         = 1 << 22 // Notes in a core
	Note          = 1 << 26 // One note
	CommandLine   = 1 << 16 // Command line of a running process
	Read          = 1 << 26 // One object in the target's memory
	Samples       = 1 << 20 // Looks with `--samples`
	SampledFrames = 1 << 19 // Frames in the merged samples
)

// Compressed data.
const (
	Window          = 1 << 28 // Window of a zstd or xz stream
	UnpackedCore    = 1 << 40 // Unpacked core
	UnpackedRatio   = 1024    // Unpacked core, as a multiple of its packed size
	UnpackedExcess  = 1 << 36 // Unpacked core beyond that multiple
	CoreRatio       = 256     // Disk for a core, as a multiple of its packed size
	CoreExcess      = 1 << 31 // Disk for a core beyond that multiple
	DiskReserve     = 1 << 26 // Disk that is left free
	UnpackedSection = 1 << 34 // Unpacked section
	MiniDebugInfo   = 1 << 28 // Unpacked MiniDebugInfo
	SectionRatio    = 100     // Either, as a multiple of its packed size
	SectionsExcess  = 1 << 25 // All of them together, beyond that multiple
)

// ELF files and names.
const (
	Segments      = 256     // Segments in an ELF file
	Symbols       = 1 << 24 // Symbols in a table
	ListedSymbols = 1 << 28 // Memory for the symbols that a runtime asks for by prefix
	Name          = 1 << 16 // Name in a symbol table or DWARF
	Mangled       = 1 << 14 // Mangled name
	MangledDepth  = 512     // Nesting of a mangled C++ name
	Demangled     = 1 << 12 // Demangled name
	DWARFDepth    = 4096    // Nesting of DWARF entries
	DWARFRatio    = 32      // Memory for a file's DWARF tables, as a multiple of its size
	DWARFExcess   = 1 << 26 // Memory for those tables beyond that multiple
	InputLine     = 1 << 20 // Line of input to `jitbt symbolize`
)

// What a JIT announces.
const (
	PerfMap         = 1 << 30 // Perf map
	PerfMapLine     = 1 << 20 // Line of a perf map
	Jitdump         = 1 << 32 // Jitdump
	JitdumpRecord   = 1 << 28 // Record of a jitdump
	SideFileEntries = 1 << 24 // Entries in either
	SideFiles       = 64      // Side files found for one process
	Registrations   = 1 << 20 // Entries in a list of registered code
)

// Guessing.
const (
	GuessedFunction  = 1 << 16 // Distance from a pc back to its function's prologue
	GuessSteps       = 1 << 16 // Instructions followed from one place
	InterpreterFrame = 1 << 11 // Frame of an interpreter that generated code shares
	AllGuessSteps    = 1 << 24 // Instructions followed for all stacks together
)

// Descriptors.
const (
	Descriptor      = 1 << 20 // Descriptor, or a module's section of them
	Embedded        = 256     // Descriptors in that section
	DescriptorKeys  = 20_000  // Keys in a descriptor
	DescriptorWords = 256     // Names in `let`, `carry` or `args`
	DescriptorRows  = 1 << 22 // Rows that `rows` gives
	DescribedFrames = 1 << 22 // Described frames in a stack
	Expression      = 4096    // Expression
	ExpressionDepth = 100     // Nesting of an expression
	ExpressionText  = 4096    // Text that an expression reads or joins
)

// Values and source.
const (
	Printed        = 1 << 20 // Parts, and characters of strings, in one printed value
	Parts          = 1 << 24 // Fields or keys of one object that a path searches
	Script         = 1 << 27 // One script
	SourceMap      = 1 << 28 // One source map
	SourceMappings = 1 << 24 // Mappings in a source map
)
