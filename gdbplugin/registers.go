package main

import (
	"slices"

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

// names returns gdb's names for the registers that we track.
func (g gdbRegisters) names(arch *target.Arch) []string {
	names := slices.Clone(arch.Names)
	if !slices.Contains(g, names[arch.TLS]) && slices.Contains(g, qemuTLSRegister) {
		names[arch.TLS] = qemuTLSRegister
	}
	return names
}

// constants lists those that are the same in every frame, and without which gdb
// cannot go on beyond a frame of ours.
func (g gdbRegisters) constants() []string {
	wanted := []string{"pauth_dmask", codeMaskRegister, "vg", "svg"}
	return slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(g, name) })
}
