package object

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
)

// A splitSearch finds the files to which -gsplit-dwarf moved a module's DWARF entries.
type splitSearch struct {
	owner  *File
	source *File // has the skeletons: the owner or its debug file

	pack         *File // the .dwp file
	searchedPack bool
	size         int // of the source and all that was opened
}

// knownPaths lists the paths by which the module and its debug file are known.
func (s *splitSearch) knownPaths() (paths []string) {
	if module := s.owner.module; module != nil {
		paths = append(paths, module.Path)
	}
	for _, file := range []*File{s.owner, s.source} {
		paths = append(paths, file.Path, filepath.Join(realDir(file.Path), filepath.Base(file.Path)))
	}
	return slices.Compact(paths)
}

func (s *splitSearch) find(directory, name string, holds func(debuginfo.Sections) bool) {
	f := s.owner
	if !s.searchedPack {
		s.searchedPack = true
		var paths []string
		for _, path := range s.knownPaths() {
			paths = append(paths, path+".dwp", strings.TrimSuffix(path, ".debug")+".dwp")
		}
		s.pack = s.keep(f.openFirst(slices.Compact(paths), func(file *File) bool { return file.findSection(".debug_cu_index") != nil }))
	}
	if s.pack != nil && holds(s.pack.sectionPrefix) {
		return
	}
	written := name
	if !filepath.IsAbs(name) {
		written = filepath.Join(directory, name)
	}
	var paths []string
	if filepath.IsAbs(written) {
		paths = append(paths, written)
	}
	for _, path := range s.knownPaths() {
		home := filepath.Dir(path)
		paths = append(paths, filepath.Join(home, written), filepath.Join(home, name), filepath.Join(home, filepath.Base(name)))
	}
	if s.keep(f.openFirst(slices.Compact(paths), func(file *File) bool { return file.offerUnits(holds) })) != nil {
		return
	}
	if s.pack != nil {
		f.debug.err = cmp.Or(f.debug.err, fmt.Errorf("%s lacks this build's %q", s.pack.Path, name))
	}
	f.debug.err = cmp.Or(f.debug.err, fmt.Errorf("%s needs %q or a .dwp file for its lines, and neither is on this machine", s.source.Path, written))
}

// keep has a file closed with the module, and lets the reader keep more for it.
func (s *splitSearch) keep(file *File) *File {
	if file != nil {
		s.owner.debug.split = append(s.owner.debug.split, file)
		s.size += len(file.data)
		s.owner.debug.info.Limit(limits.DWARFRatio*s.size + limits.DWARFExcess)
	}
	return file
}

// offerUnits tries each section of entries in a .dwo file, since gcc gives every type unit its own.
func (f *File) offerUnits(holds func(debuginfo.Sections) bool) bool {
	const entries = ".debug_info.dwo"
	sections := f.allSections()
	for i := range slices.Backward(sections) {
		if sections[i].name != entries {
			continue
		}
		unpacker := f.newUnpacker(&sections[i])
		if holds(func(name string, size int) []byte {
			if name == entries {
				return unpacker.prefix(size)
			}
			return f.sectionPrefix(name, size)
		}) {
			return true
		}
	}
	return false
}
