package v8

// A codeLayout describes Code objects and what optimised code keeps about itself.
type codeLayout struct {
	codeTable

	codeType, sharedType int
	// Fields of a Code.
	stream, start, size, flags, data, positions int
	kindMask                                    int
	kinds                                       map[int]codeKind

	// Elements of the deoptimisation data.
	deoptInlinedCount, deoptLiterals, deoptFunction, deoptInlining int
	// wrappedShared is the field of the wrapper that may stand for deoptFunction.
	wrappedShared int

	// regexpSources has the offset of the pattern, by the types that compiled code is passed.
	regexpSources map[int]int

	wasm *wasmLayout
}

// A codeTable holds what no metadata tell. It is zero for a version with no table.
type codeTable struct {
	builtinKind, regexpKind, jsToWasmKind int
	// deoptExits is the element with the offset of the code's calls of the
	// deoptimiser, and deoptEntries that of the first entry.
	deoptExits, deoptEntries int
	safepoints               map[codeKind]safepointFormat
	opcodes                  []opcode
}

// Elements of the deoptimisation data, and of each of its entries, in every version.
const (
	deoptTranslations = 0

	deoptEntryTranslation = 1
	deoptEntryExit        = 2
	deoptEntrySize        = 3
)

var (
	plainSafepoints = map[codeKind]safepointFormat{
		turbofanCode: {count: 0, widths: 4, entries: 8},
		maglevCode:   {count: 0, widths: 4, entries: 16, extraBytes: 1},
	}
	// These start with the number of stack slots.
	slottedSafepoints = map[codeKind]safepointFormat{
		turbofanCode: {count: 4, widths: 8, entries: 12},
		maglevCode:   {count: 4, widths: 8, entries: 16, extraBytes: 1},
	}

	codeTables = map[version]codeTable{
		node20: {builtinKind: 2, regexpKind: 3, jsToWasmKind: 7, deoptExits: 8, deoptEntries: 11, safepoints: plainSafepoints, opcodes: opcodes11},
		node22: {builtinKind: 2, regexpKind: 3, jsToWasmKind: 7, deoptExits: 8, deoptEntries: 11, safepoints: plainSafepoints, opcodes: opcodes12},
		node24: {builtinKind: 2, regexpKind: 3, jsToWasmKind: 7, deoptExits: 9, deoptEntries: 12, safepoints: slottedSafepoints, opcodes: opcodes13},
		node26: {builtinKind: 3, regexpKind: 4, jsToWasmKind: 8, deoptExits: 9, deoptEntries: 12, safepoints: slottedSafepoints, opcodes: opcodes13},
	}
)

func newCodeLayout(l *layout) codeLayout {
	m, table := l.meta, codeTables[l.version]
	baseline := m.or("CodeKindBaseline", noType)
	kinds := map[int]codeKind{baseline: baselineCode, baseline + 1: maglevCode, baseline + 2: turbofanCode}
	if l.tabled {
		kinds[table.builtinKind], kinds[table.regexpKind], kinds[table.jsToWasmKind] = interpreterCode, regexpCode, jsToWasmCode
	}
	return codeLayout{
		codeTable:  table,
		codeType:   m.instanceType("CODE_TYPE"),
		sharedType: m.instanceType("SHARED_FUNCTION_INFO_TYPE"),

		stream:    m.field("Code", "instruction_stream", 32),
		start:     m.field("Code", "instruction_start", 40),
		flags:     m.field("Code", "flags", 48),
		size:      m.field("Code", "instruction_size", 56),
		data:      m.field("Code", "deoptimization_data", 8),
		positions: m.field("Code", "source_position_table", 16),
		kindMask:  m.or("CodeKindFieldMask", 15),
		kinds:     kinds,

		deoptInlinedCount: m.or("DeoptimizationDataInlinedFunctionCountIndex", 1),
		deoptLiterals:     m.or("DeoptimizationDataLiteralArrayIndex", 3),
		deoptFunction:     m.or("DeoptimizationDataSharedFunctionInfoIndex", m.or("DeoptimizationDataWrappedSharedFunctionInfoIndex", 7)),
		deoptInlining:     m.or("DeoptimizationDataInliningPositionsIndex", 8),
		wrappedShared:     m.field("SharedFunctionInfoWrapper", "shared_info", 8),

		regexpSources: map[int]int{
			m.instanceType("JS_REG_EXP_TYPE"):      m.field("JSRegExp", "source", 32),
			m.instanceType("IR_REG_EXP_DATA_TYPE"): m.field("RegExpData", "source", 16),
		},
		wasm: wasmLayouts[l.version],
	}
}
