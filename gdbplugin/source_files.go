package main

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/symfile"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gdb reads a script's file by itself, and trusts it as long as the executable is the same.
// But scripts are edited between runs, and replaced under a process that runs.

// sourceFile says where gdb is to look for a call's file, and whether the file there is other than what runs.
// By itself gdb knows neither the process's folder nor a Java package's.
func (s *session) sourceFile(call *unwind.Call) (source symfile.Source, isOutdated bool) {
	name, folder := listing.LocalPath(s.detail.Of(call).File), ""
	if file, err := s.sourcePath().Find(call); err == nil {
		if !filepath.IsAbs(name) && strings.HasSuffix(file.Path, "/"+name) {
			folder = strings.TrimSuffix(file.Path, "/"+name)
		}
		isOutdated = s.isOutdated(call, file)
		s.dropOldText(call.File, file.Changed, isOutdated)
	}
	return symfile.Source{Folder: s.printable(report.Escape(folder)), Name: s.printable(report.Escape(name))}, isOutdated
}

// pathForIDE gives a name by which an editor can open a call's file. A URL, or Java's bare name, will not do.
func (s *session) pathForIDE(call *unwind.Call) string {
	name := listing.LocalPath(call.File)
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return s.idePaths.Get(s.opened.Space.Mem, [2]string{name, call.Function}, func() string {
		if file, err := s.sourcePath().Find(call); err == nil && !file.IsNamesake {
			if path, err := filepath.EvalSymlinks(file.Path); err == nil {
				return path
			}
		}
		return name
	})
}

// followDirectories has files looked for again after the user's "directory".
func (s *session) followDirectories() {
	if now := s.host.parameter("directories"); s.symbols.sets != nil && now != s.symbols.directories {
		s.symbols.directories, s.pointed = now, place{}
		s.withdraw()
	}
}

func (s *session) isOutdated(call *unwind.Call, file *listing.File) bool {
	if call.Source == nil {
		return s.isNewerThanProcess(file)
	}
	if started := target.IdentityOf(s.inferior).Started; file.Changed.Before(started.Add(-startUncertainty)) && !file.IsNamesake {
		return false
	}
	return !s.onDisk.Get(s.engine().Space.Mem, call.Source, func() bool {
		running, err := s.textInMemory(call)
		if err != nil {
			return !s.isNewerThanProcess(file)
		}
		text, err := file.Read(unwind.MaxSource)
		return err != nil || listing.New(unwind.SourceText{Text: text}, true).Holds(running)
	})
}

func (s *session) isNewerThanProcess(file *listing.File) bool {
	started := target.IdentityOf(s.inferior).Started
	return !started.IsZero() && file.Modified.After(started.Add(startUncertainty))
}

// The kernel gives a process's start in ticks since it booted, and that moment in whole seconds.
const startUncertainty = time.Second

// dropOldText has gdb read a file again that has changed, unless the text that gdb has may be the better one.
func (s *session) dropOldText(name string, changed time.Time, isOutdated bool) {
	if s.sourceTimes == nil {
		s.sourceTimes = map[string]time.Time{}
	}
	before, isKnown := s.sourceTimes[name]
	if isKnown && (isOutdated || before.Equal(changed)) {
		return
	}
	if s.sourceTimes[name] = changed; isKnown {
		s.host.output("maintenance flush source-cache")
	}
}
