package spidermonkey

// interpLayout describes the activations and frames of the C++ interpreter.
type interpLayout struct {
	activation activationLayout
	frame      interpFrameLayout
}

// activationLayout describes InterpreterActivation, in vm/Activation.h.
type activationLayout struct {
	context, previous addr // shared with the JIT's activations
	kind              addr // a byte, zero for the interpreter; at offset zero if not known
	sp, pc, current   addr // its InterpreterRegs
	entry             addr // the outermost frame, and the last field that is read
}

// interpFrameLayout describes InterpreterFrame, in vm/Stack.h.
type interpFrameLayout struct {
	flags, argc             addr // u32
	script, env, argsObject addr
	previous, previousPC    addr
	argv                    addr

	argsObjectFlag, inJITFlag uint32
}

var (
	activation78  = activationLayout{context: 0, previous: 16, kind: 108, sp: 112, pc: 120, current: 128, entry: 136}
	activation153 = activationLayout{context: 0, previous: 16, kind: 65, sp: 72, pc: 80, current: 88, entry: 96}

	interpFrame78 = interpFrameLayout{
		flags: 0, argc: 4, script: 8, env: 16, argsObject: 32, previous: 40, previousPC: 48, argv: 80,
		argsObjectFlag: 0x8, inJITFlag: 0x100,
	}
	interpFrame102 = interpFrameLayout{
		flags: 0, argc: 4, script: 8, env: 16, argsObject: 32, previous: 40, previousPC: 48, argv: 72,
		argsObjectFlag: 0x8, inJITFlag: 0x100,
	}

	interp78  = interpLayout{activation78, interpFrame78}
	interp102 = interpLayout{activation78, interpFrame102}
	interp115 = interp102
	interp140 = interp102
	interp153 = interpLayout{activation153, interpFrame102}
)

// candidates lists the layouts to try. A version whose own is not known may share
// that of a neighbour.
func (l interpLayout) candidates() []interpLayout {
	if l == (interpLayout{}) {
		newer := interp153
		newer.activation.kind = 0 // one of several flags that share a word, and they move
		return []interpLayout{newer, interp140}
	}
	return []interpLayout{l}
}
