package ghc

import (
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/target"
)

// A convention is how GHC uses one architecture.
type convention struct {
	// The STG machine's registers, and the one in which a C function returns a pointer.
	regSp, regHp, regSpLim, regBase, regResult target.Reg

	// stgRunStages are StgRun's instructions, cut wherever the layout of its frame changes.
	stgRunStages []stgRunStage
	// stgRunSize is the distance from Haskell's machine sp to StgRun's return address.
	stgRunSize target.Addr
	// stgRunSaves lists the registers that StgRun saves, which lie just below that address.
	stgRunSaves []target.Reg

	// adjustorCode is what the runtime generates to make a C function pointer of a Haskell function.
	adjustorCode string
	// justStored reports whether the instructions before pc have stored a value at a place.
	justStored func(mem *target.Memory, pc, value target.Addr, place isa.Operand) bool
}

type stgRunStage struct {
	code string
	// size is the distance from the machine's sp to the return address.
	size  target.Addr
	saved bool
}

var conventions = map[*target.Arch]convention{target.AMD64: x64Convention}

const (
	x64SaveArea   = 0x30
	x64StgRunSize = x64SaveArea + 0x4000
)

var x64Convention = convention{
	regSp: target.RBP, regHp: target.R12, regSpLim: target.R15, regBase: target.R13, regResult: target.RAX,
	stgRunStages: []stgRunStage{
		// Make the save area, reserve the rest, and save.
		{"\x48\x83\xec\x30", 0, false},
		{"\x48\x89\xe0\x48\x81\xec\x00\x40\x00\x00", x64SaveArea, false},
		{"\x48\x89\x18\x48\x89\x68\x08\x4c\x89\x60\x10\x4c\x89\x68\x18\x4c\x89\x70\x20\x4c\x89\x78\x28", x64StgRunSize, false},
		// Jump to Haskell code, which comes back to the next instruction.
		{"\x49\x89\xf5\x48\x89\xf8\xff\xe0" + "\x48\x89\xd8\x48\x81\xc4\x00\x40\x00\x00", x64StgRunSize, true},
		// Restore, and return.
		{"\x48\x8b\x1c\x24\x48\x8b\x6c\x24\x08\x4c\x8b\x64\x24\x10\x4c\x8b\x6c\x24\x18\x4c\x8b\x74\x24\x20\x4c\x8b\x7c\x24\x28\x48\x83\xc4\x30", x64SaveArea, true},
		{"\xc3", 0, false},
	},
	stgRunSize:  x64StgRunSize,
	stgRunSaves: []target.Reg{target.RBX, target.RBP, target.R12, target.R13, target.R14, target.R15},
	// It moves each argument up a register, adds one, and jumps.
	adjustorCode: "\x4d\x89\xc1\x49\x89\xc8\x48\x89\xd1\x48\x89\xf2\x48\x89\xfe" +
		"\x48\x8b\x3d\x0a\x00\x00\x00" + "\xff\x25\x0c\x00\x00\x00",
	justStored: x64.JustStored,
}

func (c *convention) stgRunCode() (code []byte) {
	for _, stage := range c.stgRunStages {
		code = append(code, stage.code...)
	}
	return code
}
