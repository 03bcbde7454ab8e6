package target

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"runtime"
	"slices"
)

// WordSize is the size of an address. Every supported architecture is 64-bit
// and little-endian.
const WordSize = 8

// StackAlignment is what every supported calling convention asks of sp at a call.
const StackAlignment = 16

// An Arch is everything that the engine knows about one kind of CPU.
type Arch struct {
	Name    string
	GDBName string // as gdb's "show architecture" has it
	Machine elf.Machine

	// Names holds gdb's name of each register, indexed by Reg.
	Names []string
	// Aliases holds other names by which programmers know a register.
	Aliases    map[string]Reg
	PC, SP, FP Reg
	// LR is where a call puts its return address, if HasLR. Otherwise it pushes it.
	LR    Reg
	HasLR bool
	// SignsReturns means that a return address may have a signature in its high bits.
	SignsReturns bool
	// TLS is the thread pointer.
	TLS Reg
	// FlagsName is gdb's name of the flags register. That has no Reg, since no caller has it.
	FlagsName string
	flags     flagsRegister
	// Preserved registers hold the same value after a call as before it.
	Preserved RegSet
	// RedZone is how far below sp a function that calls nothing may keep data.
	RedZone Addr
	// PageSizes lists those that a kernel may use.
	PageSizes []Addr
	// kernelSlots holds, by Reg, each register's word in the kernel's user_regs_struct.
	kernelSlots []int
}

// The x86-64 registers, by DWARF number.
const (
	RAX Reg = iota
	RDX
	RCX
	RBX
	RSI
	RDI
	RBP
	RSP
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	RIP
	FSBase // DWARF's number for it is 58, but no CFI describes it
)

// AMD64 is x86-64 with the System V calling convention.
var AMD64 = &Arch{
	Name:    "x86-64",
	GDBName: "i386:x86-64",
	Machine: elf.EM_X86_64,
	Names: []string{
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip", "fs_base",
	},
	PC: RIP, SP: RSP, FP: RBP, TLS: FSBase,
	FlagsName: "eflags", flags: flagsRegister{bits: [4]int{6, 7, 11, 0}, kernelSlot: 18},
	Preserved: SetOf(RBX, RBP, R12, R13, R14, R15, FSBase),
	RedZone:   128,
	PageSizes: []Addr{4 << 10},
	kernelSlots: []int{
		R15: 0, R14: 1, R13: 2, R12: 3, RBP: 4, RBX: 5, R11: 6, R10: 7, R9: 8, R8: 9,
		RAX: 10, RCX: 11, RDX: 12, RSI: 13, RDI: 14, RIP: 16, RSP: 19, FSBase: 21,
	},
}

// The arm64 registers, by DWARF number. Those between have no constant: x7 is X0 + 7.
const (
	X0    Reg = 0
	X19   Reg = 19
	X29   Reg = 29
	X30   Reg = 30
	XSP   Reg = 31
	XPC   Reg = 32
	TPIDR Reg = 33 // it has no DWARF number in use
)

// ARM64 is AArch64 with the AAPCS64 calling convention.
var ARM64 = &Arch{
	Name:    "arm64",
	GDBName: "aarch64",
	Machine: elf.EM_AARCH64,
	Names: []string{
		"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
		"x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30",
		"sp", "pc", "tpidr",
	},
	Aliases: map[string]Reg{"lr": X30},
	PC:      XPC, SP: XSP, FP: X29, TLS: TPIDR,
	LR: X30, HasLR: true, SignsReturns: true,
	FlagsName: "cpsr", flags: flagsRegister{bits: [4]int{30, 31, 28, 29}, inverted: FlagBorrow, kernelSlot: 33},
	Preserved: SetOf(19, 20, 21, 22, 23, 24, 25, 26, 27, 28, X29, TPIDR),
	PageSizes: []Addr{4 << 10, 16 << 10, 64 << 10},
	// The thread pointer is not among these, but in a register set of its own.
	kernelSlots: []int{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
		17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
	},
}

// Arches lists the supported architectures.
var Arches = []*Arch{AMD64, ARM64}

// Host is the architecture on which jitbt itself runs.
var Host = cmp.Or(map[string]*Arch{"arm64": ARM64}[runtime.GOARCH], AMD64)

// FindArch returns the first supported architecture that matches, or nil.
func FindArch(match func(*Arch) bool) *Arch {
	if i := slices.IndexFunc(Arches, match); i >= 0 {
		return Arches[i]
	}
	return nil
}

// ArchOf returns the supported architecture of an ELF machine, or nil.
func ArchOf(machine elf.Machine) *Arch {
	return FindArch(func(a *Arch) bool { return a.Machine == machine })
}

// CalleeSaved lists the Preserved registers that a function may save and use.
func (a *Arch) CalleeSaved() RegSet { return a.Preserved &^ SetOf(a.TLS) }

// FromDWARF returns the register that has a DWARF number, if it is one that we track.
func (a *Arch) FromDWARF(number uint16) (Reg, bool) {
	return Reg(number), number < uint16(a.TLS)
}

// KernelRegisters decodes the general registers as the kernel gives them, in a
// core or through ptrace. Those that gregs is too short to hold stay unknown.
func (a *Arch) KernelRegisters(gregs []byte) Registers {
	var regs Registers
	for reg, slot := range a.kernelSlots {
		if slot < len(gregs)/WordSize {
			regs.Set(Reg(reg), Addr(binary.LittleEndian.Uint64(gregs[slot*WordSize:])))
		}
	}
	if slot := a.flags.kernelSlot; slot < len(gregs)/WordSize {
		regs.Flags = a.DecodeFlags(Addr(binary.LittleEndian.Uint64(gregs[slot*WordSize:])))
	}
	return regs
}
