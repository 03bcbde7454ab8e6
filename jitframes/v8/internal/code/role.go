package code

import (
	"strings"
)

// A Role is a way in which a builtin departs from the rule that code which
// makes a call has a frame, and that the frame is its own.
type Role uint8

const (
	Ordinary Role = iota
	// NeedsNoFrame is called from code that may have no frame.
	NeedsNoFrame
	// BuildsCaller pops its return address, and pushes a frame for its caller.
	BuildsCaller
	// BorrowsFrame may run in a script function's frame, as that returns or catches.
	BorrowsFrame
	// ResumesFrame goes on with a script function's frame in other code.
	ResumesFrame
	Interprets
	HandlesBytecode
	Deoptimises
	EntersV8
)

// SharesFrame reports whether a builtin may be jumped to with a script function's frame at fp.
func (r Role) SharesFrame() bool { return r == BorrowsFrame || r == ResumesFrame }

func roleOf(builtin string) Role {
	switch builtin {
	case "InterpreterEntryTrampoline", "InterpreterEntryTrampolineForProfiling":
		return Interprets
	case "BaselineOutOfLinePrologue", "WasmLiftoffFrameSetup":
		return BuildsCaller
	case "BaselineLeaveFrame", "BaselineOutOfLinePrologueDeopt", "WasmCEntry":
		return BorrowsFrame
	case "JSEntry", "JSConstructEntry", "JSRunMicrotasksEntry":
		return EntersV8
	}
	for _, family := range builtinFamilies {
		if strings.Contains(builtin, family.infix) {
			return family.role
		}
	}
	if strings.HasSuffix(builtin, "Handler") {
		return HandlesBytecode
	}
	return Ordinary
}

var builtinFamilies = []struct {
	infix string
	role  Role
}{
	{"CEntry_", BorrowsFrame},
	{"RecordWrite", NeedsNoFrame},
	{"Barrier", NeedsNoFrame},
	{"DoubleToI", NeedsNoFrame},
	{"OnStackReplacement", ResumesFrame},
	{"InterpreterEnterAt", ResumesFrame},
	{"DeoptimizationEntry_", Deoptimises},
}

// CalleeRole is the role of what the direct call before a return address called.
func (b *Builtins) CalleeRole(returnAddress addr) Role {
	callee, _ := b.Instructions.CallBefore(returnAddress)
	return b.RoleAt(callee)
}

// RoleAt is the role of the builtin to which a call of pc leads. WebAssembly calls through tables of jumps.
func (b *Builtins) RoleAt(pc addr) Role {
	found, ok := b.At(pc)
	if ok {
		return found.Role
	}
	if to, jumps := b.Instructions.JumpAt(pc); jumps {
		found, _ = b.At(to)
	}
	return found.Role
}
