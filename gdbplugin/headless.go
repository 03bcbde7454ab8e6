package main

import (
	"regexp"

	"github.com/jitbt/jitbt/internal/target/core"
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
