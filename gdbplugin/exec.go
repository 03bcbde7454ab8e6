package main

import (
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// maxExecs keeps a long session from growing.
const maxExecs = 1024

// noteExec reports whether a process on this machine has just made an exec, for which
// gdb has no event, and if so notes what the last program left in its side files.
func (s *settings) noteExec(pid int) bool {
	dir := target.ProcDir("/proc/" + strconv.Itoa(pid))
	if !dir.IsStarting() {
		return false
	}
	s.SideFiles.Execs = slices.Insert(s.SideFiles.Execs, 0, sidefile.NoteExec(dir.Identity()))
	s.SideFiles.Execs = s.SideFiles.Execs[:min(len(s.SideFiles.Execs), maxExecs)]
	return true
}
