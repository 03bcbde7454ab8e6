package layout

import "github.com/jitbt/jitbt/internal/layout"

// compiled describes bytecode, Code objects, and what optimised code keeps about itself.
type compiled struct {
	Bytecode struct{ Bytes, Positions, InInterpreterData Field }
	// PositionFlags is how many flags an entry of a position table has. A probe fills it if no table does.
	PositionFlags Field
	Code          struct{ Stream, Start, Size, Flags, Data, Positions, KindMask Field }
	CodeKind      struct{ Baseline, Maglev, Turbofan, Builtin, Regexp, JSToWasm Field }
	// Deopt has indexes in the deoptimisation data. Exits holds the offset of the code's calls
	// of the deoptimiser. Wrapped is the field of the wrapper that may stand for Function.
	Deopt struct{ InlinedCount, Literals, Function, Inlining, Exits, Entries, Wrapped Field }
	// Safepoints has offsets in the header of a safepoint table.
	Safepoints struct{ Count, Widths, TurbofanEntries, MaglevEntries Field }
	Opcodes    []Opcode
}

func (l *Layout) addCode() {
	t := l.table
	l.add(&l.Bytecode.Bytes, "BytecodeArray.data")
	// The position table came third until the array got a wrapper, which it now follows.
	l.add(&l.Bytecode.Positions, "BytecodeArray.source_position_table", l.after("BytecodeArray.wrapper", l.SlotSize), l.orChecked(32))
	l.add(&l.Bytecode.InInterpreterData, "InterpreterData.bytecode_array", l.orChecked(8))
	l.add(&l.PositionFlags, "SourcePositionTable.flag_bits", t.Of(1, 1, 1, 2))

	l.add(&l.Code.Stream, "Code.instruction_stream", t.Of(32))
	l.add(&l.Code.Start, "Code.instruction_start", t.Of(40))
	l.add(&l.Code.Flags, "Code.flags", t.Of(48, none, none, none))
	l.add(&l.Code.Size, "Code.instruction_size", t.Of(56, none, none, none))
	l.add(&l.Code.Data, "Code.deoptimization_data", l.orChecked(8))
	l.add(&l.Code.Positions, "Code.source_position_table", l.orChecked(16))
	l.add(&l.Code.KindMask, "CodeKindFieldMask")
	l.add(&l.CodeKind.Baseline, "CodeKindBaseline")
	l.add(&l.CodeKind.Maglev, "CodeKindMaglev", l.after("CodeKindBaseline", 1))
	l.add(&l.CodeKind.Turbofan, "CodeKindTurbofan", l.after("CodeKindBaseline", 2))
	l.add(&l.CodeKind.Builtin, "CodeKindBuiltin", t.Of(2, 2, 2, 3))
	l.add(&l.CodeKind.Regexp, "CodeKindRegExp", t.Of(3, 3, 3, 4))
	l.add(&l.CodeKind.JSToWasm, "CodeKindJSToWasm", t.Of(7, 7, 7, 8))

	const data = "DeoptimizationData"
	l.add(&l.Deopt.InlinedCount, data+"InlinedFunctionCountIndex")
	l.add(&l.Deopt.Literals, data+"LiteralArrayIndex")
	l.add(&l.Deopt.Function, data+"SharedFunctionInfoIndex", l.meta.get(data+"WrappedSharedFunctionInfoIndex"))
	l.add(&l.Deopt.Inlining, data+"InliningPositionsIndex")
	l.add(&l.Deopt.Exits, data+"DeoptExitStartIndex", t.Of(8, 8, 9, 9))
	l.add(&l.Deopt.Entries, data+"FirstDeoptEntryIndex", t.Of(11, 11, 12, 12))
	l.add(&l.Deopt.Wrapped, "SharedFunctionInfoWrapper.shared_info", l.orChecked(8))
	l.add(&l.Safepoints.Count, "SafepointTable.length", t.Of(0, 0, 4, 4))
	l.add(&l.Safepoints.Widths, "SafepointTable.entry_configuration", t.Of(4, 4, 8, 8))
	l.add(&l.Safepoints.TurbofanEntries, "SafepointTable.header_size", t.Of(8, 8, 12, 12))
	l.add(&l.Safepoints.MaglevEntries, "MaglevSafepointTable.header_size", t.Of(16))
	l.Opcodes = opcodes(t)
}

// Wasm describes the C++ objects behind WebAssembly code, for which V8 exports no constants.
type Wasm struct {
	// ToModule and ToScript lead from the tagged instance that a frame holds to the
	// NativeModule and the Script. Each offset is added, and a word is read.
	ToModule, ToScript []int64
	// A NativeModule has its code in a std::map by address, and in a std::vector until
	// V8 first looks one up. Functions is a vector in the WasmModule at Info.
	Module struct{ CodeTree, NewCode, WireBytes, Info, Functions Field }
	// A WasmCode has its tables end to end: protected instructions, relocations, positions
	// and inlined calls. KindMask picks the kind from the flags, which is zero for a function.
	Code struct{ Size, Tables, Index, Flags, KindMask, Protected, Relocations, Positions, Inlined Field }
	// InlinedSize is that of an inlined call's record.
	InlinedSize Field
}

func (l *Layout) addWasm() {
	w, t := &l.Wasm, l.table
	w.ToModule = layout.Pick(t, [][]int64{{0xcf, 0x17, 7, 0x18, 0}, {0x9f, 0x1f, 0x17, 7, 0x18, 0}, {0x107, 7, 0x18, 0}, {0xd7, 7, 0x18, 0}}...)
	w.ToScript = layout.Pick(t, [][]int64{{0xcf, 0x1f}, {0x9f, 0x1f, 0x1f}, {0x97, 0x1f, 0x1f}, {0x67, 0x1f, 0x1f}}...)
	l.add(&w.Module.CodeTree, "NativeModule.owned_code", t.Of(0x140, 0x198, 0x148, 0x140))
	l.add(&w.Module.NewCode, "NativeModule.new_owned_code", t.Of(0x160, 0x1b8, 0x168, 0x160))
	l.add(&w.Module.WireBytes, "NativeModule.wire_bytes", t.Of(0xc8, 0xc8, 0xf0, 0xe8))
	l.add(&w.Module.Info, "NativeModule.module", t.Of(0xb0, 0xb0, 0xd8, 0xd0))
	l.add(&w.Module.Functions, "WasmModule.functions", t.Of(0xd8, 0xf8, 0xc0, 0xa0))
	l.add(&w.Code.Tables, "WasmCode.meta_data", t.Of(0x10, 0x10, 0x18, 0x18))
	l.add(&w.Code.Size, "WasmCode.instructions_size", t.Of(0x18, 0x18, 0x20, 0x20))
	l.add(&w.Code.Relocations, "WasmCode.reloc_info_size", t.Of(0x1c, 0x1c, 0x24, 0x24))
	l.add(&w.Code.Positions, "WasmCode.source_positions_size", t.Of(0x20, 0x20, 0x28, 0x28))
	l.add(&w.Code.Inlined, "WasmCode.inlining_positions_size", t.Of(0x24, 0x24, 0x2c, 0x2c))
	l.add(&w.Code.Protected, "WasmCode.protected_instructions_size", t.Of(0x28, 0x28, 0x34, 0x34))
	l.add(&w.Code.Index, "WasmCode.index", t.Of(0x2c, 0x2c, 0x38, 0x38))
	l.add(&w.Code.Flags, "WasmCode.flags", t.Of(0x50, 0x50, 0x60, 0x78))
	l.add(&w.Code.KindMask, "WasmCode.kind_mask", t.Of(3, 3, 3, 7))
	l.add(&w.InlinedSize, "WasmCode.inlining_record_size", t.Of(12, 13, 13, 13))
}
