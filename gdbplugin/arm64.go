package main

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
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

// losesWay reports whether gdb's own unwinders would find a wrong caller for a
// native frame at pc. Without a mask gdb leaves signatures in return addresses,
// and without call frame information it reads no more than a prologue.
func (s *session) losesWay(pc target.Addr) bool {
	if !s.arch.SignsReturns || s.isBlind() {
		return s.isBlind()
	}
	module := s.engine().Space.Module(pc)
	if module == nil || !module.HasCode(pc) {
		return false
	}
	entry, err := module.FrameEntry(pc)
	if err != nil {
		return true
	}
	row, err := entry.Row(uint64(pc - module.Bias))
	return err == nil && row.ReturnSigned && !slices.Contains(s.registers, codeMaskRegister)
}

// isMisled reports whether the call frame information that gdb would use at pc may be wrong.
func (s *session) isMisled(pc target.Addr) bool {
	space := s.engine().Space
	module := space.Module(pc)
	return s.arch.HasLR && module != nil && unwind.Misleads(space, module, pc)
}
