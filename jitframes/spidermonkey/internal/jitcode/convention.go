package jitcode

import "github.com/jitbt/jitbt/internal/target"

// A Convention is how the engine's generated code uses one architecture.
type Convention struct {
	Arch *target.Arch
	// Bytecode holds the Baseline Interpreter's place, and BailoutInfo the bailout tail's BaselineBailoutInfo.
	Bytecode, BailoutInfo target.Reg
	// A WebAssembly tail call moves its return address and its caller's frame pointer through these.
	TailCallReturn, TailCallFP target.Reg

	// The entry frame has these, at offsets from its base. Below the base lie the arguments.
	EntrySaved                                         []target.Reg
	EntrySavedOffset, EntryFPOffset, EntryReturnOffset addr

	TrapSize     addr // of the instruction by which WebAssembly traps
	WasmPrologue addr // bounds the pushes with which a WebAssembly function starts
	PushFPSize   addr // of the first instruction of EnterFrame and LinkFrame
	ToggleSize   addr // of a jump that the engine can disable

	// These sequences tell one kind of code from another. The engine's assembler always encodes them alike.
	Return, PopFP, PopSP  []byte
	EnterFrame, LinkFrame []byte // as older and later engines make a frame; they are equally long
	DisabledJump          []byte // a comparison, whose operand is the jump's distance
	CallIC                []byte // Baseline's call to the first stub of an inline cache
	FarJump               []byte // an entry of the table of jumps at the end of a block
	LoadIonScript         []byte // comes just before the address
	// The bailout tail copies frames between these two.
	TakeBailoutSP, AlignSP []byte
	// The entry trampoline has the first after its call, and ends with the second.
	EntryReturn, EntryEpilogue []byte
}
