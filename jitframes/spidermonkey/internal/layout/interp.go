package layout

// Interp describes the activations and frames of the C++ interpreter.
type Interp struct {
	// Any Activation has these. Kind is a byte, zero for the interpreter's.
	Context, Previous, Kind Field
	// An InterpreterActivation has its registers, and last its outermost frame.
	SP, PC, Current, Entry Field

	// An InterpreterFrame has these.
	Flags, Argc                   Field // u32
	Script, Env, ArgsObject, Argv Field
	Caller, CallerPC              Field
	ArgsObjectFlag, InJITFlag     Field
}

func (r rows) addInterp() {
	const activation, frame = "js::InterpreterActivation.", interpFrameClass
	t, l := r.column.Of, &r.Interp
	r.offset(&l.Context, t(0), activation+"cx_")
	r.offset(&l.Previous, t(16), activation+"prev_")
	r.offset(&l.Kind, t(108, 108, 108, 108, 65), activation+"kind_")
	r.offset(&l.SP, t(112, 112, 112, 112, 72), activation+"regs_.sp")
	r.offset(&l.PC, t(120, 120, 120, 120, 80), activation+"regs_.pc")
	r.offset(&l.Current, t(128, 128, 128, 128, 88), activation+"regs_.fp_")
	r.offset(&l.Entry, t(136, 136, 136, 136, 96), activation+"entryFrame_")

	r.offset(&l.Flags, t(0), frame+".flags_")
	r.offset(&l.Argc, t(4), frame+".nactual_")
	r.offset(&l.Script, t(8), frame+".script_")
	r.offset(&l.Env, t(16), frame+".envChain_")
	r.offset(&l.ArgsObject, t(32), frame+".argsObj_")
	r.offset(&l.Caller, t(40), frame+".prev_")
	r.offset(&l.CallerPC, t(48), frame+".prevpc_")
	r.offset(&l.Argv, t(80, 72, 72, 72, 72), frame+".argv_")
	r.constant(&l.ArgsObjectFlag, t(0x8), frame+"::HAS_ARGS_OBJ")
	r.constant(&l.InJITFlag, t(0x100), frame+"::RUNNING_IN_JIT")
}
