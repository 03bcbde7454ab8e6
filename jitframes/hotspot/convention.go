package hotspot

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/target"
)

// A convention is how HotSpot uses the registers and the stack of one architecture.
type convention struct {
	// thread holds the JavaThread in all generated code.
	thread target.Reg
	// The interpreter is entered with the Method and the caller's sp. Once the frame
	// is built, bcp points to the bytecode being run.
	method, senderSP, bcp target.Reg
	// exceptionPC tells a handler where an exception arose, and trapRequest an uncommon trap its reason.
	exceptionPC, trapRequest target.Reg
	// enterSpecial stores these in a new ContinuationEntry.
	continuation, parentEntry target.Reg

	// fpNumber is the JVM's number for fp. argumentRegisters counts those in which Java passes integers and references.
	fpNumber          uint64
	argumentRegisters int

	// Offsets from an interpreted frame's fp. localsSlot points to its first argument, which is its highest word.
	senderSPSlot, methodSlot, localsSlot, bcpSlot int64
	// Offsets from the call stub's fp, to its JavaCallWrapper and to its caller's registers.
	callWrapperSlot int64
	callStubSaves   []machine.Slot

	// pushSize is the length of the instruction with which a stub saves its caller's fp.
	pushSize addr
	// leafCall is how C2 calls what cannot reach a safepoint. postCallNop starts the
	// marker that is part of each other call from JDK 21 on.
	leafCall, postCallNop string
	// isPoll matches the instruction that faults when the thread must stop.
	isPoll func(mem *target.Memory, pc addr) bool
	// exitAt reports whether the interpreter has begun to take a frame down at pc.
	exitAt func(mem *target.Memory, pc addr) (x64.Exit, bool)
}

var conventions = map[*target.Arch]*convention{
	target.AMD64: {
		thread: target.R15, method: target.RBX, senderSP: target.R13, bcp: target.R13,
		exceptionPC: target.RDX, trapRequest: target.RSI, continuation: target.RSI, parentEntry: target.RAX,
		fpNumber: 10, argumentRegisters: 6,
		senderSPSlot: -8, methodSlot: -24, localsSlot: -56, bcpSlot: -64, callWrapperSlot: -48,
		callStubSaves: []machine.Slot{
			{Reg: target.RBX, Offset: -56}, {Reg: target.R12, Offset: -64}, {Reg: target.R13, Offset: -72},
			{Reg: target.R14, Offset: -80}, {Reg: target.R15, Offset: -88},
		},
		pushSize: 1, leafCall: "\x41\xff\xd2" /* call r10 */, postCallNop: "\x0f\x1f\x84\x00",
		isPoll: isX64Poll, exitAt: x64.ExitAt,
	},
}

// isX64Poll matches "test eax, [reg]".
func isX64Poll(mem *target.Memory, pc addr) bool {
	const highRegister, test, registerBits, direct = 0x41, 0x85, 0x38, 0xc0
	code := bytes.TrimPrefix(mem.Reader().Bytes(pc, 3), []byte{highRegister})
	return len(code) >= 2 && code[0] == test && code[1]&registerBits == 0 && code[1] < direct
}
