package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// settings hold what the user has set and loaded, from one inferior to the next.
type settings struct {
	engine.Options
	// search lists the folders below which files are looked for by build id.
	search []string
	// loaded holds the side files that the user has loaded. A PID of zero stands for the process to come.
	loaded map[processID]sidefile.Files
}

func (s *session) engineOptions() engine.Options {
	options, loaded := s.settings.Options, s.settings.sideFilesOf(s.process)
	options.SideFiles.PerfMaps, options.SideFiles.Jitdumps = loaded.PerfMaps, loaded.Jitdumps
	// gdb may show them whatever its setting is, as for "bt -frame-arguments all".
	options.Values = true
	options.Debug, options.NoGuess = s.debug, s.host.parameter("jitbt guess") == ""
	finder, err := object.NewFinder(s.settings.search, s.debug)
	if err != nil {
		s.notify(report.Escape(err.Error()))
		finder, _ = object.NewFinder(nil, s.debug)
	}
	options.Debug.Finder = finder
	return options
}

// debugOptions says where gdb's settings have debug files looked for.
func (h host) debugOptions() object.DebugOptions {
	// An empty list of folders is not a nil one, which stands for the default.
	dirs := slices.DeleteFunc(strings.Split(h.parameter("debug-file-directory"), ":"), func(dir string) bool { return dir == "" })
	options := object.DebugOptions{Sysroot: localPath(h.parameter("sysroot")), Dirs: dirs}
	if h.parameter("debuginfod enabled") == "on" {
		options.Servers = strings.Fields(h.parameter("debuginfod urls"))
	}
	return options
}

// details is by gdb's "print frame-arguments". With "scalars" gdb prints what a char * points to.
var details = map[string]report.Detail{
	"all": report.Values, "scalars": report.Values, "none": report.ArgumentNames, "presence": report.ArgumentPresence,
}

// readDetail finds how much of the program's data gdb shows. gdb has no event for a change.
func (s *session) readDetail() { s.detail = details[s.host.parameter("print frame-arguments")] }

// sideFilesOf returns a process's own, which include those that were loaded before it began.
func (s *settings) sideFilesOf(process processID) sidefile.Files {
	toCome := processID{Number: process.Number}
	if files, found := s.loaded[toCome]; found {
		delete(s.loaded, toCome)
		s.loaded[process] = files
	}
	return s.loaded[process]
}

// noteExit drops a process's side files. The next process may have the same id, as the cores from a container do.
func (s *settings) noteExit(inferior int) {
	maps.DeleteFunc(s.loaded, func(p processID, _ sidefile.Files) bool { return p.Number == inferior && p.PID != 0 })
}

// loadSideFile adds a perf map, or else a jitdump, to those of a process.
func (s *settings) loadSideFile(process processID, path string, isPerfMap bool) error {
	added, files := sidefile.Files{Jitdumps: []string{path}}, s.sideFilesOf(process)
	if isPerfMap {
		added = sidefile.Files{PerfMaps: []string{path}}
	}
	if err := added.Check(); err != nil {
		return err
	}
	s.loaded[process] = sidefile.Files{PerfMaps: append(files.PerfMaps, added.PerfMaps...), Jitdumps: append(files.Jitdumps, added.Jitdumps...)}
	return nil
}

// maxExecs keeps a long session from growing.
const maxExecs = 1024

// noteExec finds whether a process on this machine has just made an exec, for which gdb has no event.
// If so it drops the loaded side files, and notes what the last program left in the others.
func (s *settings) noteExec(process processID) {
	if dir := target.ProcDir("/proc/" + strconv.Itoa(process.PID)); dir.IsStarting() {
		s.SideFiles.Execs = slices.Insert(s.SideFiles.Execs, 0, sidefile.NoteExec(dir.Identity()))
		s.SideFiles.Execs = s.SideFiles.Execs[:min(len(s.SideFiles.Execs), maxExecs)]
		delete(s.loaded, process)
	}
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
