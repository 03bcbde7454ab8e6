package v8

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// The slots of a frame, from its fp, that are alike on every architecture.
const (
	callerFPSlot, returnSlot, receiverSlot = 0, 8, 16
	markerSlot                             = -8
	functionSlot, argumentCountSlot        = -16, -24 // of a script frame; the count includes the receiver
	wasmInstanceSlot                       = -16
	// exitSPSlot is where an exit frame keeps the sp with which it calls native code.
	exitSPSlot = -16
	// The caller of a builtin that is written in C++ pushes these below the receiver.
	// The count is a Smi that includes those words and the receiver.
	exitCalleeSlot, exitCountSlot = 24, 32
)

// A convention is how V8 uses one architecture.
type convention struct {
	// These hold a callee's JSFunction and WebAssembly instance, and the interpreter's state.
	function, wasmInstance, bytecodeOffset, dispatchTable target.Reg
	// root points into the isolate wherever V8's code runs.
	root target.Reg

	// entrySaved has the C caller's registers in an Entry frame, and entryExitSlot the exit frame before it.
	entrySaved    []machine.Slot
	entryExitSlot int64
	// A compiled regular expression is a C function. regexpSlot has the expression, or later V8's data about it.
	regexpSaved []machine.Slot
	regexpKept  target.RegSet
	regexpSlot  int64

	// deoptExitSize is that of one call of the deoptimiser, and maxCallSize that of a call through a register.
	deoptExitSize int
	maxCallSize   addr
	// Builtins give offsets from root away, as the 32 bits that follow these bytes. JSEntry pushes the last
	// exit frame and stores its handler. JSPI loads the active stack, and goes on with afterActiveStack.
	pushExit, storeHandler, loadActiveStack, afterActiveStack string
	// storeToRoot returns how many bytes come before such an offset, if code starts with a store of any register there.
	storeToRoot func(code []byte) int
}

var conventions = map[*target.Arch]*convention{
	target.AMD64: {
		function: target.RDI, wasmInstance: target.RSI, bytecodeOffset: target.R9, dispatchTable: target.R15, root: target.R13,
		entrySaved: []machine.Slot{
			{Reg: target.R12, Offset: -24}, {Reg: target.R13, Offset: -32}, {Reg: target.R14, Offset: -40},
			{Reg: target.R15, Offset: -48}, {Reg: target.RBX, Offset: -56},
		},
		entryExitSlot: -64,
		// It pushes rbx after its marker and six arguments. Some versions use r12 too.
		regexpSaved: []machine.Slot{{Reg: target.RBX, Offset: -64}},
		regexpKept:  target.SetOf(target.R13, target.R14, target.R15),
		regexpSlot:  32,

		deoptExitSize:    4, // call [r13+disp8]
		maxCallSize:      3,
		pushExit:         "\x41\xff\xb5", // push [r13+offset]
		storeHandler:     "\x49\x89\xa5", // mov [r13+offset], rsp
		loadActiveStack:  "\x49\x8b\x85", // mov rax, [r13+offset]
		afterActiveStack: "\x4c\x8b\xcd", // mov r9, rbp
		storeToRoot: func(code []byte) int {
			if len(code) > 2 && code[0]&^4 == 0x49 && code[1] == 0x89 && code[2]&^0x38 == 0x85 {
				return 3
			}
			return 0
		},
	},
}
