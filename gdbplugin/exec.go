package main

import (
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// maxLeftovers keeps a long session from growing.
const maxLeftovers = 1024

// noteExec reports whether a process on this machine has just made an exec, for which
// gdb has no event, and if so notes what the last program left in its side files.
func (s *settings) noteExec(pid int) bool {
	dir := target.ProcDir("/proc/" + strconv.Itoa(pid))
	if !dir.IsStarting() {
		return false
	}
	// They are told apart by file, so those of all inferiors can share a list.
	s.SideFiles.Leftovers = append(sidefile.Leftovers(dir.Identity()), s.SideFiles.Leftovers...)
	s.SideFiles.Leftovers = s.SideFiles.Leftovers[:min(len(s.SideFiles.Leftovers), maxLeftovers)]
	return true
}
