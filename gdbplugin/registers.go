package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// A gdbArchitecture is that of gdb's newest frame.
type gdbArchitecture struct {
	// arch is nil if it is not supported, and err then says so.
	arch      *target.Arch
	err       error
	registers gdbRegisters
}

// useArchitecture returns the registers that the shim is to send, or nil if the architecture is not supported.
func (s *session) useArchitecture(name string, registers gdbRegisters) any {
	s.forgetProcess()
	// The name also carries the disassembly flavour.
	arch := target.FindArch(func(a *target.Arch) bool { return a.GDBName == strings.TrimSuffix(name, ":intel") })
	if s.architecture = (gdbArchitecture{arch, nil, registers}); arch == nil {
		s.architecture.err = fmt.Errorf("the %s architecture is not supported", name)
		s.notify(s.architecture.err.Error())
		return nil
	}
	return map[string]any{
		"names": registers.names(arch), "halves": lowHalves(arch), "constants": registers.constants(),
		"pc": arch.PC, "sp": arch.SP,
	}
}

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

// unpack takes values in the order of names. Bit i of known says whether value i is.
func unpack[Word ~uint64](arch *target.Arch, known Word, values []Word) (regs target.Registers) {
	for reg := range target.RegSet(known).All() {
		if int(reg) < len(arch.Names) {
			regs.Set(reg, target.Addr(values[reg]))
		} else {
			regs.Flags = arch.DecodeFlags(target.Addr(values[reg]))
		}
	}
	return regs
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
