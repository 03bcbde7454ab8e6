package main

import (
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

// settings hold what the user has set and loaded, from one inferior to the next.
type settings struct {
	engine.Options
	detail report.Detail
}

// details is by gdb's "print frame-arguments". With "scalars" gdb prints what a char * points to.
var details = map[string]report.Detail{
	"all": report.Values, "scalars": report.Values, "none": report.ArgumentNames, "presence": report.ArgumentPresence,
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
