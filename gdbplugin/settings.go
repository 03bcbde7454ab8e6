package main

import (
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// settings hold what the user has set and loaded, from one inferior to the next.
type settings struct {
	engine.Options
	// sideFilesPID is the process that the side files are about, once there is one.
	sideFilesPID int
}

// turnTo drops side files that are about another process, whose addresses they would misname.
func (s *settings) turnTo(pid int) {
	if s.sideFilesPID != 0 && s.sideFilesPID != pid {
		s.SideFiles = sidefile.Files{}
	}
	s.sideFilesPID = pid
}

// loadDescriptor adds a descriptor, ahead of the others and in place of an
// earlier reading of the same file.
func (s *settings) loadDescriptor(path string) error {
	loaded, err := descriptor.Load(path)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(s.Descriptors), func(old *descriptor.Descriptor) bool {
		return filepath.Clean(old.Path) == filepath.Clean(loaded.Path)
	})
	s.Descriptors = slices.Insert(others, 0, loaded)
	return nil
}

// loadSideFiles adds files for the process pid, or for the next one if that is zero.
func (s *settings) loadSideFiles(files sidefile.Files, pid int) error {
	if err := files.Check(); err != nil {
		return err
	}
	s.turnTo(pid)
	s.SideFiles.PerfMaps = append(s.SideFiles.PerfMaps, files.PerfMaps...)
	s.SideFiles.Jitdumps = append(s.SideFiles.Jitdumps, files.Jitdumps...)
	return nil
}
