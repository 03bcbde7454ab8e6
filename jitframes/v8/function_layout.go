package v8

// A namesLayout describes the objects that give a call its name, line and arguments.
type namesLayout struct {
	shared   sharedLayout
	scope    scopeLayout
	script   scriptLayout
	text     stringLayout
	bytecode bytecodeLayout
	value    valueLayout
	property propertyLayout
	namesTable
}

// A namesTable holds what no constant describes and versions differ in.
type namesTable struct {
	// positionRules lists the encodings that a position table may have.
	positionRules []positionRule
	// initializers names the functions that set up a class's fields, by their kind.
	initializers map[functionKind]string
}

const (
	instanceInitializer = "<instance_members_initializer>"
	staticInitializer   = "<static_initializer>"
	someInitializer     = "<initializer>"
)

var namesTables = map[version]namesTable{
	node20: {[]positionRule{oneFlag}, nil}, // its initializers hold their names
	node22: {[]positionRule{oneFlag}, map[functionKind]string{24: instanceInitializer, 25: staticInitializer}},
	node24: {[]positionRule{oneFlag}, map[functionKind]string{24: instanceInitializer, 25: staticInitializer}},
	node26: {[]positionRule{twoFlags}, map[functionKind]string{
		24: instanceInitializer, 25: instanceInitializer, 26: staticInitializer, 27: staticInitializer,
	}},
}

var untabledNames = namesTable{
	[]positionRule{oneFlag, twoFlags, threeFlags},
	map[functionKind]string{24: instanceInitializer, 25: someInitializer, 26: someInitializer, 27: someInitializer},
}

// A sharedLayout describes a SharedFunctionInfo, which the closures of one function share.
type sharedLayout struct {
	instanceType, inFunction                           int
	data, nameOrScope, script, formalCount, flags      int
	debugInfoType, codeType, interpreterType, codeData int
}

const (
	literalIDAfterFlags = 4  // SharedFunctionInfo::function_literal_id, zero for top-level code
	debugInfoScript     = 24 // DebugInfo::script
	interpreterBytecode = 8  // InterpreterData::bytecode_array
)

// A scopeLayout describes a ScopeInfo, in words from its flags.
type scopeLayout struct{ instanceType, localCount, firstVariable int }

type scriptLayout struct {
	instanceType, source, name, lineOffset, wrappedArguments int
	// flags and sourceURL are zero if unknown.
	flags, sourceURL int
}

type stringLayout struct {
	firstOtherType                                       int
	length, chars, first, second, parent, offset, actual int
	cachedData                                           int
}

type bytecodeLayout struct{ positions, bytes int }

type valueLayout struct {
	numberType, oddballType, symbolType, proxyType, globalProxyType, cellType int
	number, oddballKind, symbolName                                           int
	oddballs                                                                  map[int]string
}

// A propertyLayout describes how a map leads to an object's properties.
type propertyLayout struct {
	properties, sizeInWords, firstInObject, bits, prototype, descriptors int
	dictionaryShift, countMask, countShift                               int
	firstDescriptor, locationMask, indexMask, indexShift                 int
	firstEntry                                                           int
}

func newNamesLayout(l *layout) namesLayout {
	table, ok := namesTables[l.version]
	if !ok {
		table = untabledNames
	}
	m := l.meta
	return namesLayout{
		namesTable: table,
		shared:     newSharedLayout(m),
		scope: scopeLayout{
			instanceType:  m.instanceType("SCOPE_INFO_TYPE"),
			localCount:    m.or("scopeinfo_idx_ncontextlocals", 2),
			firstVariable: m.or("scopeinfo_idx_first_vars", 5),
		},
		script:   newScriptLayout(m),
		text:     newStringLayout(m),
		bytecode: newBytecodeLayout(m),
		value:    newValueLayout(m),
		property: newPropertyLayout(m),
	}
}

func newSharedLayout(m metadata) sharedLayout {
	const class = "SharedFunctionInfo"
	return sharedLayout{
		instanceType:    m.instanceType("SHARED_FUNCTION_INFO_TYPE"),
		inFunction:      m.field("JSFunction", "shared", 32),
		data:            m.field(class, "function_data", 8),
		nameOrScope:     m.field(class, "name_or_scope_info", 24),
		script:          m.field(class, "script", m.field(class, "script_or_debug_info", 40)),
		formalCount:     m.field(class, "internal_formal_parameter_count", 50),
		flags:           m.field(class, "flags", 56),
		debugInfoType:   m.instanceType("DEBUG_INFO_TYPE"),
		codeType:        m.instanceType("CODE_TYPE"),
		interpreterType: m.instanceType("INTERPRETER_DATA_TYPE"),
		codeData:        m.field("Code", "bytecode_or_interpreter_data", 8),
	}
}

func newScriptLayout(m metadata) scriptLayout {
	l := scriptLayout{
		instanceType:     m.instanceType("SCRIPT_TYPE"),
		source:           m.field("Script", "source", 8),
		name:             m.field("Script", "name", 16),
		wrappedArguments: m.field("Script", "eval_from_shared_or_wrapped_arguments", 72),
	}
	l.lineOffset = l.name + wordSize
	if before := m.field("Script", "compiled_lazy_function_positions", 0); before != 0 {
		l.flags, l.sourceURL = before+wordSize, before+2*wordSize
	}
	return l
}

func newStringLayout(m metadata) stringLayout {
	return stringLayout{
		firstOtherType: m.or("FirstNonstringType", 128),
		length:         m.field("String", "length", 12),
		chars:          m.field("SeqOneByteString", "chars", 16),
		first:          m.field("ConsString", "first", 16),
		second:         m.field("ConsString", "second", 24),
		parent:         m.field("SlicedString", "parent", 16),
		offset:         m.field("SlicedString", "offset", 24),
		actual:         m.field("ThinString", "actual", 16),
		cachedData:     m.field("ExternalString", "resource", 16) + wordSize,
	}
}

func newBytecodeLayout(m metadata) bytecodeLayout {
	// The position table came third until the array got a wrapper, which it now follows.
	const beforeThirdTable = 24
	return bytecodeLayout{
		positions: m.field("BytecodeArray", "wrapper", beforeThirdTable) + wordSize,
		bytes:     m.field("BytecodeArray", "data", 64),
	}
}

func newValueLayout(m metadata) valueLayout {
	return valueLayout{
		numberType:      m.instanceType("HEAP_NUMBER_TYPE"),
		oddballType:     m.instanceType("ODDBALL_TYPE"),
		symbolType:      m.instanceType("SYMBOL_TYPE"),
		proxyType:       m.instanceType("JS_PROXY_TYPE"),
		globalProxyType: m.instanceType("JS_GLOBAL_PROXY_TYPE"),
		cellType:        m.instanceType("CONTEXT_CELL_TYPE"),
		number:          m.field("HeapNumber", "value", 8),
		oddballKind:     m.field("Oddball", "kind", m.field("Oddball", "kind_offset", 40)),
		symbolName:      m.field("Symbol", "name", 16),
		oddballs: map[int]string{
			m.or("OddballFalse", 0): "false", m.or("OddballTrue", 1): "true",
			m.or("OddballNull", 3): "null", m.or("OddballUndefined", 4): "undefined",
		},
	}
}

func newPropertyLayout(m metadata) propertyLayout {
	return propertyLayout{
		properties:      m.field("JSReceiver", "raw_properties_or_hash", 8),
		sizeInWords:     m.field("Map", "instance_size_in_words", 8),
		firstInObject:   m.field("Map", "inobject_properties_start_or_constructor_function_index", 9),
		bits:            m.field("Map", "bit_field3", 16),
		prototype:       m.field("Map", "prototype", 24),
		descriptors:     m.field("Map", "instance_descriptors", 40),
		dictionaryShift: m.or("bit_field3_is_dictionary_map_shift", 21) & 31,
		countMask:       m.or("bit_field3_number_of_own_descriptors_mask", 0xffc00),
		countShift:      m.or("bit_field3_number_of_own_descriptors_shift", 10) & 31,
		firstDescriptor: m.field("DescriptorArray", "header_size", 24),
		locationMask:    m.or("prop_location_mask", 0x20),
		indexMask:       m.or("prop_index_mask", 0x1ff80000),
		indexShift:      m.or("prop_index_shift", 19) & 31,
		firstEntry:      m.or("namedictionary_prefix_start_index", 3) + m.or("namedictionaryshape_prefix_size", 3),
	}
}
