package v8

import (
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// Registers of V8's calling conventions.
const (
	functionRegister       = target.RDI
	wasmInstanceRegister   = target.RSI
	bytecodeOffsetRegister = target.R9
	dispatchTableRegister  = target.R15
)

// A role is a way in which a builtin departs from the rule that code which
// makes a call has a frame, and that the frame is its own.
type role uint8

const (
	ordinary role = iota
	// needsNoFrame is called from code that may have no frame.
	needsNoFrame
	// buildsCaller pops its return address, and pushes a frame for its caller.
	buildsCaller
	// borrowsFrame may run in a script function's frame, as that returns or catches.
	borrowsFrame
	// resumesFrame goes on with a script function's frame in other code.
	resumesFrame
	interprets
	handlesBytecode
	deoptimises
	entersV8
)

// sharesFrame reports whether a builtin may be jumped to with a script function's frame at rbp.
func (r role) sharesFrame() bool { return r == borrowsFrame || r == resumesFrame }

func roleOf(builtin string) role {
	switch builtin {
	case "":
		return ordinary
	case "InterpreterEntryTrampoline", "InterpreterEntryTrampolineForProfiling":
		return interprets
	case "BaselineOutOfLinePrologue", "WasmLiftoffFrameSetup":
		return buildsCaller
	case "BaselineLeaveFrame", "BaselineOutOfLinePrologueDeopt", "WasmCEntry":
		return borrowsFrame
	case "JSEntry", "JSConstructEntry", "JSRunMicrotasksEntry":
		return entersV8
	}
	for _, family := range builtinFamilies {
		if strings.Contains(builtin, family.infix) {
			return family.role
		}
	}
	if strings.HasSuffix(builtin, "Handler") {
		return handlesBytecode
	}
	return ordinary
}

var builtinFamilies = []struct {
	infix string
	role  role
}{
	{"CEntry_", borrowsFrame},
	{"RecordWrite", needsNoFrame},
	{"Barrier", needsNoFrame},
	{"DoubleToI", needsNoFrame},
	{"OnStackReplacement", resumesFrame},
	{"InterpreterEnterAt", resumesFrame},
	{"DeoptimizationEntry_", deoptimises},
}

// A deoptimiserLayout leads from a Deoptimizer to its copy of the optimised frame.
type deoptimiserLayout struct {
	// input is the field that points to a FrameDescription, which starts with
	// the frame's size and has its words at content.
	input, content addr
}

var deoptimiserLayouts = map[version]deoptimiserLayout{
	node20: {0x48, 0x148},
	node22: {0x48, 0x148},
	node24: {0x50, 0x1c8},
	node26: {0x50, 0x1c8},
}
