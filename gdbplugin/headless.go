package main

import (
	"regexp"

	"github.com/jitbt/jitbt/internal/target"
)

const entryLine = `Entry point: ` + hexColumn

// Holds implements elfmatch.Dump, since gdb fills in from files what a core lacks.
func (i *inferior) Holds(addr target.Addr) bool { return i.core == nil || i.core.Holds(addr) }

// openHeadless reads the core itself if that lists no files, as qemu's do. gdb
// then gives zeros for their headers.
func (i *inferior) openHeadless() {
	if i.headless != nil || i.facts.Files == "" {
		return
	}
	i.headless = i.core
	if entry := regexp.MustCompile(entryLine).FindStringSubmatch(string(i.facts.Files)); entry != nil && i.headless != nil {
		i.misplaced = parseAddr(entry[1]) != i.facts.auxv("AT_ENTRY")
	}
}
