package main

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Native frames are left to gdb, but for the cases in this file.

// gdbMisplacedProgram reports whether gdb has no file in its place, and so can neither unwind
// nor name any frame. It does not move a program whose header it cannot check.
func (s *session) gdbMisplacedProgram() bool { return s.inferior != nil && s.inferior.misplaced }

// gdbWouldMisunwind reports whether gdb's own unwinders would find a wrong caller for a
// native frame at pc. Without a mask gdb leaves signatures in return addresses,
// and without call frame information it reads no more than a prologue.
func (s *session) gdbWouldMisunwind(pc target.Addr) bool {
	if s.gdbMisplacedProgram() || s.lacksFile(pc) {
		return true
	}
	if !s.arch.SignsReturns {
		return false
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
	hasMask := slices.Contains(s.architecture.registers, codeMaskRegister) && (s.inferior.core == nil || s.inferior.core.SignatureMask() != 0)
	return err == nil && row.ReturnSigned && !hasMask
}

// hasWrongCFI reports whether the call frame information that gdb would use at pc may be wrong.
func (s *session) hasWrongCFI(pc target.Addr) bool {
	space := s.engine().Space
	module := space.Module(pc)
	return s.arch.HasLR && module != nil && unwind.HasWrongCFI(space, module, pc)
}
