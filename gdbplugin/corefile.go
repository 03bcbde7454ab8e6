package main

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
)

// openCore reads gdb's core as the command does, so that both find the same mappings and files.
func (i *inferior) openCore(finder *object.Finder) (err error) {
	// This word selects no section, and leaves only the headings.
	heading := regexp.MustCompile("(?m)^Core file: `(.*)', file type").FindStringSubmatch(i.host.output("maint info sections NONE"))
	if heading == nil {
		return errors.New("gdb does not say which file its core is")
	}
	// gdb may have found files by its own means, such as solib-search-path.
	known := object.FinderAmong(i.gdbFiles().paths)
	find := func(id []byte, name string) iter.Seq[string] {
		if files := slices.Collect(known.Executables(id, name)); files != nil {
			return slices.Values(files)
		}
		return finder.Executables(id, name)
	}
	path := openedByGDB(heading[1])
	if i.core, err = core.Open(path, core.Options{Exe: i.gdbFiles().program, Sysroot: i.sysroot, Find: find}); err != nil {
		i.core, err = core.Open(path, core.Options{Find: find}) // gdb lets either be one that does not exist
	}
	if i.listsNoFiles = err == nil && parseMappings(i.host.output("info proc mappings")) == nil; i.listsNoFiles {
		entry, found := findNumber(`Entry point: `+hexColumn, i.host.output("info files"))
		i.misplaced = found && entry != i.auxv("AT_ENTRY")
	}
	return err
}

// openedByGDB returns the way to a file that gdb holds open, which may since have been removed or replaced.
func openedByGDB(path string) string {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if name, _ := os.Readlink(link); name == localPath(path)+" (deleted)" {
			return link
		}
	}
	return path
}

// Holds implements elfmatch.Dump, since gdb fills in from files what a core lacks.
func (i *inferior) Holds(addr target.Addr) bool { return i.core == nil || i.core.Holds(addr) }
