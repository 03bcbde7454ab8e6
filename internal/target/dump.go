package target

import "time"

// A Dump is a core. It tells a runtime that has files of its own kind what it must take from them.
type Dump interface {
	// Holds reports whether the core itself has the byte at addr.
	Holds(addr Addr) bool
	// Written is when the core's file was last changed. It is never before the process's end.
	Written() time.Time
}

// DumpOf returns the core that a process is read from, or nil.
func DumpOf(process Process) Dump {
	if known, ok := process.(interface{ Dump() Dump }); ok {
		return known.Dump()
	}
	return nil
}
