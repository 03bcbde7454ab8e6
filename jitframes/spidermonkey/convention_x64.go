package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
)

// conventions has a table for each architecture whose frames can be walked.
var conventions = map[*target.Arch]*jitcode.Convention{target.AMD64: &x64}

var x64 = jitcode.Convention{
	Arch:     target.AMD64,
	Bytecode: target.R14, BailoutInfo: target.R9, TailCallReturn: target.R10, TailCallFP: target.R11,

	// The base holds where to store the result.
	EntrySaved:       []target.Reg{target.R15, target.R14, target.R13, target.R12, target.RBX, target.RBP},
	EntrySavedOffset: 8, EntryFPOffset: 48, EntryReturnOffset: 56,

	TrapSize: 2, WasmPrologue: 3, PushFPSize: 1, ToggleSize: 5,

	Return: []byte{0xc3}, PopFP: []byte{0x5d}, PopSP: []byte{0x5c},

	EnterFrame:    []byte{0x55, 0x48, 0x8b, 0xec},             // push rbp; mov rbp, rsp
	LinkFrame:     []byte{0x55, 0x48, 0x89, 0xe5},             // the same
	DisabledJump:  []byte{0x3d},                               // cmp eax, N
	CallIC:        []byte{0xff, 0x17},                         // call [rdi]
	FarJump:       []byte{0xff, 0x25, 0x02, 0x00, 0x00, 0x00}, // jmp [rip+2]
	LoadIonScript: []byte{0x90, 0x90, 0x90, 0x49, 0xbb},       // padding; mov r11, N
	TakeBailoutSP: []byte{0x49, 0x8b, 0x21, 0x49, 0x8b},       // mov rsp, [r9]; another load
	AlignSP:       []byte{0x48, 0x83, 0xe4, 0xf0},             // and rsp, -16
	EntryReturn:   []byte{0x41, 0x5e, 0x49, 0xc1, 0xee, 0x08}, // pop r14; shr r14, 8: the descriptor's size
	// pop r15, r14, r13, r12, rbx, rbp; ret
	EntryEpilogue: []byte{0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5b, 0x5d, 0xc3},
}
