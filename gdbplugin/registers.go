package main

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// gdbRegisters lists the registers that gdb has for a target. On arm64 they
// depend on the CPU, the kernel and the stub.
type gdbRegisters []string

const (
	codeMaskRegister = "pauth_cmask"
	// qemu's stub has the thread pointer under its name in the manual.
	qemuTLSRegister = "TPIDR_EL0"
)

// names returns gdb's names for the registers that we track, and then for the flags.
func (g gdbRegisters) names(arch *target.Arch) []string {
	names := slices.Clone(arch.Names)
	if !slices.Contains(g, names[arch.TLS]) && slices.Contains(g, qemuTLSRegister) {
		names[arch.TLS] = qemuTLSRegister
	}
	return append(names, arch.FlagsName)
}

// setRegister notes the value of the register that has an index in names.
func setRegister(arch *target.Arch, regs *target.Registers, index int, value target.Addr) {
	if index < len(arch.Names) {
		regs.Set(target.Reg(index), value)
	} else {
		regs.Flags = arch.DecodeFlags(value)
	}
}

// x64LowHalves has gdb's names for the low 32 bits of the registers that calls preserve.
var x64LowHalves = map[target.Reg]string{
	target.RBX: "ebx", target.RBP: "ebp", target.R12: "r12d", target.R13: "r13d", target.R14: "r14d", target.R15: "r15d",
}

// lowHalves gives such a name, or none, for each register that we track. gdb asks
// an unwinder for a part of a register, and does not work it out from the whole.
func lowHalves(arch *target.Arch) []string {
	halves := make([]string, len(arch.Names))
	for reg := range arch.Preserved.All() {
		if arch == target.AMD64 {
			halves[reg] = x64LowHalves[reg]
		} else if number, ok := strings.CutPrefix(arch.Names[reg], "x"); ok {
			halves[reg] = "w" + number
		}
	}
	return halves
}

// constants lists those that are the same in every frame, and without which gdb
// cannot go on beyond a frame of ours.
func (g gdbRegisters) constants() []string {
	wanted := []string{"pauth_dmask", codeMaskRegister, "vg", "svg"}
	return slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(g, name) })
}
