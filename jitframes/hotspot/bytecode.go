package hotspot

import (
	"bytes"
	"slices"
)

// callOpcodes are the five invokes, the breakpoint that may hide one, and the two into which the JVM rewrites them.
var callOpcodes = []byte{0xb6, 0xb7, 0xb8, 0xb9, 0xba, 0xca, 0xe3, 0xe9}

// lastKnownBytecodes is the newest JDK that is known to number its own bytecodes so.
const lastKnownBytecodes = 25

// mayCall reports whether a method may have had a call inlined into it. An operand
// that looks like a call counts too, which errs on the safe side.
func (r *runtime) mayCall(m *method) bool {
	in := r.reader()
	code := in.Bytes(m.bytecode.start, int(m.bytecode.end-m.bytecode.start))
	return r.major > lastKnownBytecodes || in.Err() != nil || len(code) == 0 ||
		slices.ContainsFunc(callOpcodes, func(opcode byte) bool { return bytes.IndexByte(code, opcode) >= 0 })
}
