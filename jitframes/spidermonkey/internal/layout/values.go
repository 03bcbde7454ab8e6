package layout

// Values describes JS values, the objects that they point to, and where frames keep them.
// It is missing as a whole or not at all. Without it, calls have no arguments.
type Values struct {
	// TypeHops is how many first words lead from an object to the record of its
	// class, whose first word is the JSClass.
	TypeHops                    Field
	Prototype                   Field // in that record
	Shape, Slots, FixedSlots    Field // in an object
	ShapeFlags, FixedCountShift Field // a u32 in its Shape, and a shift within that

	// These lead from a script to the data of its FunctionScope.
	ScriptFlags, PrivateData Field // in JSScript
	Things                   Field // in PrivateScriptData
	Main, BodyScope          Field // u32, in ImmutableScriptData
	ScopeData                Field // in Scope

	// These are in that data.
	Function, Names Field
	Defaults        Field // a byte whose lowest bit is set if any formal has a default
	Positional      Field // u16
	Count           Field // u32

	FrameFlags, HasArguments     Field // a u32 in BaselineFrame, and one of its bits
	Environment, ArgumentsObject Field // in BaselineFrame
	InterpLocals                 Field // the size of InterpreterFrame, which its locals follow

	// Flags of a script. With ArgumentsFlag, its snapshots have an arguments object.
	RestFlag, ArgumentsFlag Field
	// The numbers of JSWhyMagic in js/Value.h.
	Constructing, OptimizedOut, Uninitialized Field
}

func (r rows) addValues() {
	const baseline, flags = "js::jit::BaselineFrame", "js::ImmutableScriptFlagsEnum::"
	const formals, older = "js::FunctionScope::RuntimeData", "js::FunctionScope::Data."
	t, l := r.column.Of, &r.Values
	r.add(&l.TypeHops, t(1, 2, 2, 2, 2), "the depth of an object's class")
	r.offset(&l.Prototype, t(8, 16, 16, 16, 16), "js::BaseShape.proto_", "js::ObjectGroup.proto_")
	r.offset(&l.Shape, t(8, 0, 0, 0, 0), "js::NativeObject.shape_", "js::NativeObject.header_")
	r.offset(&l.Slots, t(16, 8, 8, 8, 8), "js::NativeObject.slots_")
	r.size(&l.FixedSlots, t(32, 24, 24, 24, 24), "js::NativeObject")
	r.offset(&l.ShapeFlags, t(16, 8, 8, 8, 8), "js::Shape.immutableFlags")
	r.constant(&l.FixedCountShift, t(24, 5, 6, 6, 6), "js::Shape::FIXED_SLOTS_SHIFT", "JS::shadow::Shape::FIXED_SLOTS_SHIFT")

	r.offset(&l.ScriptFlags, t(48, 56, 56, 56, 56), "js::BaseScript.immutableFlags_")
	r.offset(&l.PrivateData, t(56, 64, 64, 64, 64), "js::BaseScript.data_")
	r.size(&l.Things, t(8), "js::PrivateScriptData")
	r.offset(&l.Main, t(8), "js::ImmutableScriptData.mainOffset")
	r.offset(&l.BodyScope, t(20), "js::ImmutableScriptData.bodyScopeIndex")
	r.offset(&l.ScopeData, t(24, 0, 0, 0, 0), "js::Scope.data_", "js::Scope.header_")
	r.offset(&l.Function, t(0, 16, 16, 16, 16), formals+".canonicalFunction", older+"canonicalFunction")
	r.offset(&l.Defaults, t(12, 8, 8, 8, 8), formals+".slotInfo.flags", older+"hasParameterExprs")
	r.offset(&l.Positional, t(14, 12, 12, 12, 12), formals+".slotInfo.nonPositionalFormalStart", older+"nonPositionalFormalStart")
	r.offset(&l.Count, t(20, 0, 0, 0, 0), formals+".length", older+"length")
	r.size(&l.Names, t(24), formals, r.dwarf.Offset(older+"trailingNames"))

	r.offset(&l.FrameFlags, t(48, 56, 56, 56, 56), baseline+".flags_")
	r.constant(&l.HasArguments, t(1<<4), baseline+"::HAS_ARGS_OBJ")
	r.offset(&l.Environment, t(24), baseline+".envChain_")
	r.offset(&l.ArgumentsObject, t(32, 40, 40, 40, 40), baseline+".argsObj_")
	r.size(&l.InterpLocals, t(120, 112, 112, 112, 112), interpFrameClass)

	r.constant(&l.RestFlag, t(1<<21, 1<<22, 1<<22, 1<<22, 1<<22), flags+"HasRest")
	r.constant(&l.ArgumentsFlag, t(1<<25, 1<<26, 1<<26, 1<<26, 1<<26), flags+"NeedsArgsObj", flags+"ArgumentsHasVarBinding")
	r.constant(&l.Constructing, t(6, 5, 5, 5, 5), "JS_IS_CONSTRUCTING")
	r.constant(&l.OptimizedOut, t(10, 9, 9, 9, 9), "JS_OPTIMIZED_OUT")
	r.constant(&l.Uninitialized, t(11, 10, 10, 10, 10), "JS_UNINITIALIZED_LEXICAL")
}
