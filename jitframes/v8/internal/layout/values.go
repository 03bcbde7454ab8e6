package layout

// values describes what is read only when a value is opened, or a call's variables are listed.
type values struct {
	// Class has instance types, as Type does.
	Class struct {
		Hole, FixedArray, Doubles, MappedArguments, PropertyCell, AccessorPair, SwissDictionary, Module, ModuleCell Field
		Array, Arguments, Map, Set, WeakMap, WeakSet, Date, Box, Promise, BoundFunction, Global, Intercepted        Field
		TypedArray, DetachedArray, DataView, ResizableView, Buffer                                                  Field
	}
	// Object.Own is the first field of a built-in class: an array's length, a Map's table, a box's value.
	Object   struct{ Constructor, AccessorMask, Getter, Own, SymbolFlags, DateIsRaw, HoleKind Field }
	Elements struct{ Store, Bits, KindMask, KindShift, DictionaryKind, PrefixSize Field }
	// Global is the cell in which the global object keeps a property.
	Global struct{ Name, Details, Value Field }
	Buffer struct{ Size, Data, Flags, DetachedMask Field }
	View   struct{ Buffer, Offset, Size, Flags, External, Base Field }
	// Context.FirstType starts the instance types of contexts, if those are the ten that are known.
	Context struct{ InFunction, FirstType, ModuleExports Field }
}

func (l *Layout) addValues() {
	c, slot := &l.Class, l.SlotSize
	// The hole was an oddball. Later its type, which follows those of feedback and free space, ceased to be exported.
	l.add(&l.Object.HoleKind, "OddballTheHole")
	if !l.Object.HoleKind.Known() {
		l.add(&c.Hole, "HOLE_TYPE", l.after("FEEDBACK_VECTOR_TYPE", 3))
	}
	for _, row := range []struct {
		field *Field
		name  string
	}{
		{&c.FixedArray, "FIXED_ARRAY"}, {&c.Doubles, "FIXED_DOUBLE_ARRAY"}, {&c.MappedArguments, "SLOPPY_ARGUMENTS_ELEMENTS"},
		{&c.PropertyCell, "PROPERTY_CELL"}, {&c.AccessorPair, "ACCESSOR_PAIR"}, {&c.SwissDictionary, "SWISS_NAME_DICTIONARY"},
		{&c.Module, "SOURCE_TEXT_MODULE"}, {&c.ModuleCell, "CELL"}, {&c.Array, "JS_ARRAY"}, {&c.Arguments, "JS_ARGUMENTS_OBJECT"},
		{&c.Map, "JS_MAP"}, {&c.Set, "JS_SET"}, {&c.WeakMap, "JS_WEAK_MAP"}, {&c.WeakSet, "JS_WEAK_SET"}, {&c.Date, "JS_DATE"},
		{&c.Box, "JS_PRIMITIVE_WRAPPER"}, {&c.Promise, "JS_PROMISE"}, {&c.BoundFunction, "JS_BOUND_FUNCTION"}, {&c.Global, "JS_GLOBAL_OBJECT"},
		{&c.TypedArray, "JS_TYPED_ARRAY"}, {&c.DetachedArray, "JS_DETACHED_TYPED_ARRAY"}, {&c.DataView, "JS_DATA_VIEW"},
		{&c.ResizableView, "JS_RAB_GSAB_DATA_VIEW"}, {&c.Buffer, "JS_ARRAY_BUFFER"},
	} {
		l.add(row.field, row.name+"_TYPE")
	}
	l.add(&c.Intercepted, "SpecialAPIObjectType")

	l.add(&l.Object.Constructor, "Map.constructor_or_back_pointer")
	l.add(&l.Object.AccessorMask, "prop_kind_mask")
	l.add(&l.Object.Getter, "AccessorPair.getter", l.orChecked(8))
	l.add(&l.Object.Own, "JSObject.internal_fields")
	l.add(&l.Object.SymbolFlags, "Symbol.flags", l.after("Symbol.name", -4))
	l.add(&l.Object.DateIsRaw, "JSDate.value_is_untagged", l.table.Of(0, 0, 1, 1))
	l.add(&l.Elements.Store, "JSObject.elements")
	l.add(&l.Elements.Bits, "Map.bit_field2")
	l.add(&l.Elements.KindMask, "bit_field2_elements_kind_mask")
	l.add(&l.Elements.KindShift, "bit_field2_elements_kind_shift")
	l.add(&l.Elements.DictionaryKind, "elements_dictionary_elements")
	l.add(&l.Elements.PrefixSize, "numberdictionaryshape_prefix_size")
	l.add(&l.Global.Name, "PropertyCell.name", l.orChecked(8))
	l.add(&l.Global.Details, "PropertyCell.property_details", l.orChecked(16))
	l.add(&l.Global.Value, "PropertyCell.value", l.orChecked(24))

	l.add(&l.Buffer.Size, "JSArrayBuffer.byte_length")
	l.add(&l.Buffer.Data, "JSArrayBuffer.backing_store")
	l.add(&l.Buffer.Flags, "JSArrayBuffer.bit_field", l.after("JSArrayBuffer.backing_store", 2*slot))
	l.add(&l.Buffer.DetachedMask, "jsarray_buffer_was_detached_mask")
	// A view's fields start where a buffer's do. Its flags lie after its size, or later after its buffer.
	l.add(&l.View.Buffer, "JSArrayBufferView.buffer", l.after("JSArrayBuffer.byte_length", -slot))
	l.add(&l.View.Offset, "JSArrayBufferView.byte_offset")
	l.add(&l.View.Size, "JSArrayBufferView.byte_length")
	flags := l.View.Buffer.Plus(slot)
	if offset, _ := l.View.Offset.Lookup(); flags.Is(offset) {
		flags = l.after("JSArrayBufferView.byte_length", slot)
	}
	l.add(&l.View.Flags, "JSArrayBufferView.bit_field", flags)
	l.add(&l.View.External, "JSTypedArray.external_pointer")
	l.add(&l.View.Base, "JSTypedArray.base_pointer")

	l.add(&l.Context.InFunction, "JSFunction.context")
	first := l.meta["FirstContextType"]
	l.Add(&l.Context.FirstType, "FirstContextType", fromMetadata.GivesIf(first, l.meta["LastContextType"] == first+9))
	l.add(&l.Context.ModuleExports, "SourceTextModule.regular_exports", l.table.Of(64, 64, 64, 72), l.orChecked(64))
}
