package main

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// gdb opens a library by its path, which may since be gone or hold another build,
// and it misplaces a program that was started through the loader. It then takes
// stack data for frames, or shows the other build's names.

// fileProblems says, for each module that gdb cannot be left with, what is wrong.
// sections is the output of "info files".
func (files *gdbFiles) fileProblems(space *object.Space, sections string) map[*object.Module]string {
	byID, byName := map[string][]objfile{}, map[string][]objfile{}
	for _, file := range files.Objfiles {
		byID[file.BuildID] = append(byID[file.BuildID], file)
		for _, name := range []string{string(file.Name), file.path()} {
			byName[filepath.Base(name)] = append(byName[filepath.Base(name)], file)
		}
	}
	text, hasText := findNumber(`(?m)`+hexColumn+` - \S+ is \.text$`, sections) // the program's
	problems := map[*object.Module]string{}
	for _, module := range space.Modules() {
		id, namesakes := hex.EncodeToString(module.BuildID()), byName[filepath.Base(module.Path)]
		right := byID[id]
		if id == "" {
			right = slices.DeleteFunc(slices.Concat(right, namesakes), func(file objfile) bool { return !file.isFileOf(module) })
		}
		// Libraries are where the loader's list has them.
		isPlaced := func(file objfile) bool {
			return !slices.Equal(file.Name, files.Program) || !hasText || module.Contains(text)
		}
		switch {
		case module.Path == target.VDSO || slices.ContainsFunc(right, isPlaced):
		case len(right) > 0:
			problems[module] = "has it at the wrong address"
		case len(namesakes) > 0:
			problems[module] = "has another build of it"
		default:
			problems[module] = "has not loaded it"
		}
	}
	return problems
}

// isFileOf is for a module without a build id, of which only our file has been compared with the process.
func (f objfile) isFileOf(module *object.Module) bool {
	if module.File() == nil || module.FileErr() != nil {
		return false
	}
	if f.path() == "" {
		return filepath.Base(string(f.Name)) == filepath.Base(module.Path)
	}
	theirs, err := os.Stat(f.path())
	ours, ourErr := os.Stat(module.File().Path)
	return err == nil && ourErr == nil && os.SameFile(theirs, ours)
}

// wrongFiles is empty for a program that has no runtime or generated code, which is left as it is in stock gdb.
func (s *session) wrongFiles() map[*object.Module]string {
	e := s.engine()
	if s.fileProblems != nil && s.problemsAt == e.Space.Version() {
		return s.fileProblems
	}
	if s.gdbMisplacedProgram() || !e.HasRuntime() && !e.Space.HasGeneratedCode() {
		return nil
	}
	s.fileProblems, s.problemsAt = s.inferior.gdbFiles().fileProblems(e.Space, s.host.output("info files")), e.Space.Version()
	return s.fileProblems
}

// lacksFile reports whether gdb has no right file for the code at pc. If so the user is told.
func (s *session) lacksFile(pc target.Addr) bool {
	module := s.engine().Space.ModuleOfCode(pc)
	if module == nil {
		return false
	}
	problem := s.wrongFiles()[module]
	if problem != "" {
		s.notify(fmt.Sprintf("%s: gdb %s, so its frames are jitbt's, and have no variables", report.Escape(module.Path), problem))
	}
	return problem != ""
}

// stackLacksFile reports whether that is so for any frame of the selected thread.
func (s *session) stackLacksFile() bool {
	if len(s.wrongFiles()) == 0 {
		return false
	}
	for walk := s.engine().Walker.Start(s.stack.top, true); walk.Next(); {
		if s.lacksFile(walk.Frame().LookupPC()) {
			return true
		}
	}
	return false
}
