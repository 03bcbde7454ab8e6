package layout

import "github.com/jitbt/jitbt/internal/layout"

// objects describes what gives a call its name, line and arguments.
type objects struct {
	// Type has instance types. Those below FirstNonString are strings.
	Type struct {
		Map, Function, LastFunction, Shared, Scope, Script, DebugInfo, Bytecode, InterpreterData, Code Field
		FirstNonString, Number, Oddball, Symbol, BigInt, Proxy, GlobalProxy, Cell, Regexp, RegexpData  Field
	}
	Map        struct{ InstanceType, Size, FirstInObject, Bits, Prototype, Descriptors Field }
	Array      struct{ Length, Data Field }
	String     struct{ Length, Chars, First, Second, Parent, Offset, Actual, CachedData Field }
	Oddball    struct{ Kind, False, True, Null, Undefined Field }
	Value      struct{ Number, SymbolName, RegexpSource, RegexpDataSource Field }
	Cell       struct{ Value, State, Number Field }
	Dictionary struct{ Shift, PrefixStart, PrefixSize Field }
	Property   struct{ Array, CountMask, CountShift, FirstDescriptor, LocationMask, IndexMask, IndexShift Field }
	// Shared is a SharedFunctionInfo, which the closures of one function share.
	Shared struct{ InFunction, Data, NameOrScope, Script, FormalCount, Flags, LiteralID, DebugScript Field }
	// Scope is a ScopeInfo, in slots from its flags.
	Scope  struct{ LocalCount, FirstVariable Field }
	Script struct{ Source, Name, LineOffset, ColumnOffset, WrappedArguments, Flags, SourceURL Field }
	// Initializers names the functions that set up a class's fields, by their FunctionKind.
	Initializers map[uint32]string
}

func (l *Layout) addTypes() {
	t := &l.Type
	l.add(&t.Map, "MAP_TYPE")
	l.add(&t.Function, "JS_FUNCTION_TYPE")
	// Before this was exported, 15 types of constructor followed that of a plain function.
	l.add(&t.LastFunction, "LastJSFunctionType", l.after("JS_FUNCTION_TYPE", 15))
	l.add(&t.Shared, "SHARED_FUNCTION_INFO_TYPE")
	l.add(&t.Scope, "SCOPE_INFO_TYPE")
	l.add(&t.Script, "SCRIPT_TYPE")
	l.add(&t.DebugInfo, "DEBUG_INFO_TYPE")
	l.add(&t.Bytecode, "BYTECODE_ARRAY_TYPE")
	l.add(&t.InterpreterData, "INTERPRETER_DATA_TYPE")
	l.add(&t.Code, "CODE_TYPE")
	l.add(&t.FirstNonString, "FirstNonstringType")
	l.add(&t.Number, "HEAP_NUMBER_TYPE")
	l.add(&t.Oddball, "ODDBALL_TYPE")
	l.add(&t.Symbol, "SYMBOL_TYPE")
	l.add(&t.BigInt, "BIGINT_TYPE", l.after("SYMBOL_TYPE", 1))
	l.add(&t.Proxy, "JS_PROXY_TYPE")
	l.add(&t.GlobalProxy, "JS_GLOBAL_PROXY_TYPE")
	l.add(&t.Cell, "CONTEXT_CELL_TYPE")
	l.add(&t.Regexp, "JS_REG_EXP_TYPE")
	l.add(&t.RegexpData, "IR_REG_EXP_DATA_TYPE")
}

func (l *Layout) addObjects() {
	l.add(&l.Map.InstanceType, "Map.instance_type")
	l.add(&l.Map.Size, "Map.instance_size_in_words")
	l.add(&l.Map.FirstInObject, "Map.inobject_properties_start_or_constructor_function_index")
	l.add(&l.Map.Bits, "Map.bit_field3")
	l.add(&l.Map.Prototype, "Map.prototype")
	l.add(&l.Map.Descriptors, "Map.instance_descriptors")
	l.add(&l.Array.Length, "FixedArrayBase.length")
	l.add(&l.Array.Data, "FixedArray.data")

	l.add(&l.String.Length, "String.length")
	l.add(&l.String.Chars, "SeqOneByteString.chars")
	l.add(&l.String.First, "ConsString.first")
	l.add(&l.String.Second, "ConsString.second")
	l.add(&l.String.Parent, "SlicedString.parent")
	l.add(&l.String.Offset, "SlicedString.offset")
	l.add(&l.String.Actual, "ThinString.actual")
	l.add(&l.String.CachedData, "ExternalString.resource_data", l.after("ExternalString.resource", l.SlotSize))

	l.add(&l.Oddball.Kind, "Oddball.kind", l.meta.get("Oddball.kind_offset"))
	l.add(&l.Oddball.False, "OddballFalse")
	l.add(&l.Oddball.True, "OddballTrue")
	l.add(&l.Oddball.Null, "OddballNull")
	l.add(&l.Oddball.Undefined, "OddballUndefined")
	l.add(&l.Value.Number, "HeapNumber.value")
	l.add(&l.Value.SymbolName, "Symbol.name")
	l.add(&l.Value.RegexpSource, "JSRegExp.source")
	l.add(&l.Value.RegexpDataSource, "RegExpData.source")
	if l.Type.Cell.Known() {
		l.add(&l.Cell.Value, "ContextCell.tagged_value", l.orChecked(8))
		l.add(&l.Cell.State, "ContextCell.state", l.orChecked(24))
		l.add(&l.Cell.Number, "ContextCell.double_value", l.orChecked(32))
	}

	l.add(&l.Dictionary.Shift, "bit_field3_is_dictionary_map_shift")
	l.add(&l.Dictionary.PrefixStart, "namedictionary_prefix_start_index")
	l.add(&l.Dictionary.PrefixSize, "namedictionaryshape_prefix_size")
	l.add(&l.Property.Array, "JSReceiver.raw_properties_or_hash")
	l.add(&l.Property.CountMask, "bit_field3_number_of_own_descriptors_mask")
	l.add(&l.Property.CountShift, "bit_field3_number_of_own_descriptors_shift")
	l.add(&l.Property.FirstDescriptor, "DescriptorArray.header_size")
	l.add(&l.Property.LocationMask, "prop_location_mask")
	l.add(&l.Property.IndexMask, "prop_index_mask")
	l.add(&l.Property.IndexShift, "prop_index_shift")
}

func (l *Layout) addFunctions() {
	const shared, beforeFlags = "SharedFunctionInfo.", "Script.compiled_lazy_function_positions"
	l.add(&l.Shared.InFunction, "JSFunction.shared")
	l.add(&l.Shared.Data, shared+"function_data", l.orChecked(8))
	l.add(&l.Shared.NameOrScope, shared+"name_or_scope_info")
	l.add(&l.Shared.Script, shared+"script", l.meta.get(shared+"script_or_debug_info"))
	l.add(&l.Shared.FormalCount, shared+"internal_formal_parameter_count")
	l.add(&l.Shared.Flags, shared+"flags")
	l.add(&l.Shared.LiteralID, shared+"function_literal_id", l.after(shared+"flags", 4))
	l.add(&l.Shared.DebugScript, "DebugInfo.script", l.orChecked(24))
	l.add(&l.Scope.LocalCount, "scopeinfo_idx_ncontextlocals")
	l.add(&l.Scope.FirstVariable, "scopeinfo_idx_first_vars")

	const wrapped = "Script.eval_from_shared_or_wrapped_arguments"
	l.add(&l.Script.Source, "Script.source")
	l.add(&l.Script.Name, "Script.name")
	l.add(&l.Script.LineOffset, "Script.line_offset", l.after("Script.name", l.SlotSize))
	l.add(&l.Script.ColumnOffset, "Script.column_offset", l.after("Script.name", 2*l.SlotSize))
	l.add(&l.Script.WrappedArguments, wrapped, l.meta.get(wrapped+"_or_sfi_table"))
	l.add(&l.Script.Flags, "Script.flags", l.after(beforeFlags, l.SlotSize))
	l.add(&l.Script.SourceURL, "Script.source_url", l.after(beforeFlags, 2*l.SlotSize))

	const instance, static, either = "<instance_members_initializer>", "<static_initializer>", "<initializer>"
	two, four := map[uint32]string{24: instance, 25: static}, map[uint32]string{24: instance, 25: instance, 26: static, 27: static}
	// Those of the first version hold their names.
	if l.Initializers = layout.Pick(l.table, nil, two, two, four); !l.table.Known() {
		l.Initializers = map[uint32]string{24: instance, 25: either, 26: either, 27: either}
	}
}
