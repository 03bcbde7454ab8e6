package main

import (
	"iter"
	"regexp"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/core"
)

const coreFileLine = "(?m)^Core file: `(.*)', file type"

// openCore reads gdb's core as the command does, so that both find the same files.
// It returns nil for any other target.
func (i *inferior) openCore() *core.Process {
	path := regexp.MustCompile(coreFileLine).FindStringSubmatch(string(i.facts.Sections))
	if path == nil {
		return nil
	}
	// gdb may have found files by its own means, such as solib-search-path.
	known := object.FinderAmong(texts(i.facts.Objfiles))
	find := func(id []byte, name string) iter.Seq[string] {
		return func(yield func(string) bool) {
			for _, finder := range []*object.Finder{known, i.finder} {
				for file := range finder.Executables(id, name) {
					if !yield(file) {
						return
					}
				}
			}
		}
	}
	// Without it, gdb's view of the core still serves.
	dump, _ := core.Open(path[1], core.Options{Exe: string(i.facts.Executable), Sysroot: string(i.facts.Sysroot), Find: find})
	return dump
}

func (i *inferior) close() {
	if i.core != nil {
		i.core.Close()
	}
}

// useFolders has the files of later inferiors looked for below these folders too.
func (s *session) useFolders(folders []string) {
	var err error
	if s.settings.Debug.Finder, err = object.NewFinder(folders, s.settings.Debug); err != nil {
		s.notices = append(s.notices, report.Escape(err.Error()))
		s.useFolders(nil)
	}
}
