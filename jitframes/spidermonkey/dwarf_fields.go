package spidermonkey

// engineFiles are the source files whose units describe the types named below. A
// type from elsewhere needs the file of its constructor here.
var engineFiles = []string{
	"Activation.cpp", "Bailouts.cpp", "BaselineCodeGen.cpp", "BaselineFrame.cpp", "BaselineJIT.cpp", "BytecodeUtil.cpp",
	"Interpreter.cpp", "Ion.cpp", "JSFunction.cpp", "JSJitFrameIter.cpp", "JSScript.cpp", "JitFrames.cpp", "JitScript.cpp",
	"Recover.cpp", "Scope.cpp", "Shape.cpp", "SharedImmutableStringsCache.cpp", "Snapshots.cpp", "Stack.cpp", "Stencil.cpp",
	"StringType.cpp",
}

const (
	// engineDirectory is in the path of every unit of the engine.
	engineDirectory = "js/src"
	frameTypeEnum   = "js::jit::FrameType"

	// These are never constructed, so clang does not describe them. The version
	// stands in for the first, and the second is checked against the process.
	frameHeaderClass = "js::jit::CommonFrameLayout"
	interpFrameClass = "js::InterpreterFrame"
)

// dwarfFields says where DWARF has each field of a layout. Where there are several
// sources, versions differ, and the first that exists counts.
func (l *layout) dwarfFields() []dwarfField {
	const (
		code       = "js::jit::JitCode."
		script     = "js::BaseScript."
		source     = "js::ScriptSource."
		data       = "js::ImmutableScriptData"
		box        = "js::SharedImmutableStringsCache::StringBox."
		ion        = "js::jit::IonScript."
		snapshots  = "js::jit::SnapshotReader."
		activation = "js::InterpreterActivation."
		frame      = interpFrameClass
	)
	sharedBox := offsetOf("js::SharedImmutableString.box_")
	fields := []dwarfField{
		take(&l.code.pointerGap, sizeOf("js::jit::JitCodeHeader")),
		take(&l.code.start, offsetOf(code+"header_"), offsetOf(code+"cellHeaderAndCode_")),
		take(&l.code.size, offsetOf(code+"insnSize_")),
		take(&l.code.kind, bitField(code+"kind_", codeKindShift)),
		take(&l.code.flags, bitField(code+"invalidated_", 0)),

		take(&l.function.flags, offsetOf("JSFunction.flags_"), slotOf("JSFunction::FlagsAndArgCountSlot")),
		take(&l.function.formals, offsetOf("JSFunction.nargs_"), slotOf("JSFunction::FlagsAndArgCountSlot").plus(literal(2))),
		take(&l.function.script, offsetOf("JSFunction.u.scripted.s.script_"), slotOf("JSFunction::NativeJitInfoOrInterpretedScriptSlot")),
		take(&l.function.name, offsetOf("JSFunction.atom_"), slotOf("JSFunction::AtomSlot")),

		take(&l.script.function, offsetOf(script+"function_"), offsetOf(script+"functionOrGlobal_")),
		take(&l.script.sourceObject, offsetOf(script+"sourceObject_")),
		take(&l.script.firstLine, offsetOf(script+"extent_.lineno")),
		take(&l.script.sharedData, offsetOf(script+"sharedData_")),
		take(&l.script.jitScript, offsetOf(script+"warmUpData_")),
		take(&l.script.source, slotOf("js::ScriptSourceObject::SOURCE_SLOT")),
		take(&l.script.filename.box, offsetOf(source+"filename_.box_"), offsetOf(source+"filename_").plus(sharedBox)),
		take(&l.script.display.box, offsetOf(source+"displayURL_.string_.box_"), offsetOf(source+"displayURL_").plus(sharedBox)),
		take(&l.script.filename.present, offsetOf(source+"filename_.mIsSome"), ifMember(source+"filename_.box_", 0)),
		take(&l.script.display.present, offsetOf(source+"displayURL_.mIsSome"), ifMember(source+"displayURL_.string_.box_", 0)),
		take(&l.script.immutableData, offsetOf("js::SharedImmutableScriptData.isd_"), offsetOf("js::RuntimeScriptData.isd_")),
		take(&l.script.notesEnd, offsetOf(data+".optArrayOffset_")),
		take(&l.script.codeLength, offsetOf(data+".codeLength_")),
		take(&l.script.bytecode, sizeOf(data).plus(literal(1))), // after a byte of flags
		take(&l.script.baselineScript, offsetOf("js::jit::JitScript.baselineScript_")),
		take(&l.script.ionScript, offsetOf("js::jit::JitScript.ionScript_")),

		take(&l.text.chars, offsetOf("JSString.d")),
		take(&l.text.linearFlag, stringFlag("LINEAR_BIT")...),
		take(&l.text.inlineFlag, stringFlag("INLINE_CHARS_BIT")...),
		take(&l.text.latin1Flag, stringFlag("LATIN1_CHARS_BIT")...),
		take(&l.text.boxChars, offsetOf(box+"chars_")),
		take(&l.text.boxLength, offsetOf(box+"length_")),

		take(&l.baseline.frameSize, sizeOf("js::jit::BaselineFrame")),
		take(&l.baseline.interpreterPC, offsetOf("js::jit::BaselineFrame.interpreterPC_")),
		take(&l.baseline.method, offsetOf("js::jit::BaselineScript.method_")),
		take(&l.baseline.returns, offsetOf("js::jit::BaselineScript.retAddrEntriesOffset_")),

		take(&l.ion.constants, offsetOf(ion+"constantTableOffset_")),
		take(&l.ion.osiIndex, offsetOf(ion+"osiIndexOffset_")),
		take(&l.ion.safepointIndex, offsetOf(ion+"safepointIndexOffset_")),
		take(&l.ion.safepoints, offsetOf(ion+"safepointsOffset_")),
		take(&l.ion.snapshots, offsetOf(ion+"snapshotsOffset_")),
		take(&l.ion.values, offsetOf(ion+"rvaTableOffset_")),
		take(&l.ion.recovers, offsetOf(ion+"recoversOffset_")),
		take(&l.ion.method, offsetOf(ion+"method_")),
		take(&l.ion.frameSize, offsetOf(ion+"frameSize_")),

		take(&l.interp.activation.context, offsetOf(activation+"cx_")),
		take(&l.interp.activation.previous, offsetOf(activation+"prev_")),
		take(&l.interp.activation.kind, offsetOf(activation+"kind_")),
		take(&l.interp.activation.sp, offsetOf(activation+"regs_.sp")),
		take(&l.interp.activation.pc, offsetOf(activation+"regs_.pc")),
		take(&l.interp.activation.current, offsetOf(activation+"regs_.fp_")),
		take(&l.interp.activation.entry, offsetOf(activation+"entryFrame_")),
		take(&l.interp.frame.flags, offsetOf(frame+".flags_")),
		take(&l.interp.frame.argc, offsetOf(frame+".nactual_")),
		take(&l.interp.frame.script, offsetOf(frame+".script_")),
		take(&l.interp.frame.env, offsetOf(frame+".envChain_")),
		take(&l.interp.frame.argsObject, offsetOf(frame+".argsObj_")),
		take(&l.interp.frame.previous, offsetOf(frame+".prev_")),
		take(&l.interp.frame.previousPC, offsetOf(frame+".prevpc_")),
		take(&l.interp.frame.argv, offsetOf(frame+".argv_")),
		take(&l.interp.frame.argsObjectFlag, valueOf(frame+"::HAS_ARGS_OBJ")),
		take(&l.interp.frame.inJITFlag, valueOf(frame+"::RUNNING_IN_JIT")),

		// Only a debug build has these numbers, in its reader as in its snapshots.
		take(&l.snapshot.trackedWords, ifMember(snapshots+"pcOpcode_", 5), ifMember(snapshots+"reader_", 0)),

		byName(frameTypeEnum, l.frames.renumber),
		byName("js::SrcNoteType", l.notes.renumber),
		byName("JSOp", l.snapshot.renumberCalls),
		byName("js::jit::RInstruction::Opcode", l.snapshot.renumberRecovers),
	}
	if l.frames.chained {
		fields = append(fields, take(&l.frames.argcShift,
			valueOf("js::jit::FrameDescriptor::NumActualArgsShift"), valueOf("js::jit::NUMACTUALARGS_SHIFT")))
	}
	if l.snapshot.modeBits != 0 {
		fields = append(fields,
			take(&l.snapshot.funCallMode, valueOf("js::jit::ResumeMode::InlinedFunCall")),
			take(&l.snapshot.accessorMode, valueOf("js::jit::ResumeMode::InlinedAccessor")))
	}
	return append(fields, l.values.dwarfFields()...)
}

func (l *valueLayout) dwarfFields() []dwarfField {
	const (
		baseline = "js::jit::BaselineFrame"
		flags    = "js::ImmutableScriptFlagsEnum::"
		formals  = "js::FunctionScope::RuntimeData"
		older    = "js::FunctionScope::Data."
	)
	return []dwarfField{
		take(&l.object.prototype, offsetOf("js::BaseShape.proto_"), offsetOf("js::ObjectGroup.proto_")),
		take(&l.object.shape, offsetOf("js::NativeObject.shape_"), offsetOf("js::NativeObject.header_")),
		take(&l.object.slots, offsetOf("js::NativeObject.slots_")),
		take(&l.object.fixedSlots, sizeOf("js::NativeObject")),
		take(&l.object.shapeFlags, offsetOf("js::Shape.immutableFlags")),
		take(&l.object.fixedCountShift, valueOf("js::Shape::FIXED_SLOTS_SHIFT"), valueOf("JS::shadow::Shape::FIXED_SLOTS_SHIFT")),

		take(&l.scope.scriptFlags, offsetOf("js::BaseScript.immutableFlags_")),
		take(&l.scope.privateData, offsetOf("js::BaseScript.data_")),
		take(&l.scope.things, sizeOf("js::PrivateScriptData")),
		take(&l.scope.main, offsetOf("js::ImmutableScriptData.mainOffset")),
		take(&l.scope.bodyScope, offsetOf("js::ImmutableScriptData.bodyScopeIndex")),
		take(&l.scope.data, offsetOf("js::Scope.data_"), offsetOf("js::Scope.header_")),
		take(&l.scope.function, offsetOf(formals+".canonicalFunction"), offsetOf(older+"canonicalFunction")),
		take(&l.scope.defaults, offsetOf(formals+".slotInfo.flags"), offsetOf(older+"hasParameterExprs")),
		take(&l.scope.positional, offsetOf(formals+".slotInfo.nonPositionalFormalStart"), offsetOf(older+"nonPositionalFormalStart")),
		take(&l.scope.count, offsetOf(formals+".length"), offsetOf(older+"length")),
		take(&l.scope.names, sizeOf(formals), offsetOf(older+"trailingNames")),

		take(&l.baseline.flags, offsetOf(baseline+".flags_")),
		take(&l.baseline.hasArguments, valueOf(baseline+"::HAS_ARGS_OBJ")),
		take(&l.baseline.environment, offsetOf(baseline+".envChain_")),
		take(&l.baseline.argumentsObject, offsetOf(baseline+".argsObj_")),
		take(&l.interpLocals, sizeOf(interpFrameClass)),

		take(&l.restFlag, valueOf(flags+"HasRest")),
		take(&l.argumentsFlag, valueOf(flags+"NeedsArgsObj"), valueOf(flags+"ArgumentsHasVarBinding")),
		take(&l.constructing, valueOf("JS_IS_CONSTRUCTING")),
		take(&l.optimizedOut, valueOf("JS_OPTIMIZED_OUT")),
		take(&l.uninitialized, valueOf("JS_UNINITIALIZED_LEXICAL")),
	}
}

func stringFlag(name string) []dwarfSource {
	return []dwarfSource{valueOf("JSString::" + name), valueOf("js::StringFlags::" + name), valueOf("JS::shadow::String::" + name)}
}
