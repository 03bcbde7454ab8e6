package main

import (
	"regexp"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	coreFileLine = "(?m)^Core file: `(.*)', file type"
	entryLine    = `Entry point: ` + hexColumn
)

// openHeadless reads the core itself if that lists no files, as qemu's do. gdb
// then gives zeros for their headers.
func (i *inferior) openHeadless() {
	path := regexp.MustCompile(coreFileLine).FindStringSubmatch(string(i.facts.Sections))
	if i.headless != nil || path == nil || i.facts.Files == "" {
		return
	}
	i.headless, _ = core.Open(path[1], core.Options{Exe: string(i.facts.Executable), Sysroot: string(i.facts.Sysroot)})
	if entry := regexp.MustCompile(entryLine).FindStringSubmatch(string(i.facts.Files)); entry != nil && i.headless != nil {
		i.misplaced = parseAddr(entry[1]) != i.facts.auxv("AT_ENTRY")
	}
}

// isBlind reports whether gdb has no file in its place, and so can neither unwind
// nor name any frame. It does not move a program whose header it cannot check.
func (s *session) isBlind() bool { return s.inferior != nil && s.inferior.misplaced }

// nativeCalls names a frame for a gdb that is blind.
func (s *session) nativeCalls(frame *unwind.Frame) []unwind.Call {
	return s.opened.Resolve([]target.Addr{frame.LookupPC() + 1}).Frames[0].Calls
}
