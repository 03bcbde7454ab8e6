package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
)

// host holds the shim's callbacks.
type host struct {
	read              func(p []byte, addr target.Addr) bool
	query, queryFiles func() []byte
}

// An inferior is gdb's process as a target.Process: live, remote or a core.
type inferior struct {
	host  host
	arch  *target.Arch
	facts facts
	// coreMappings last until gdb's files change. Asking again for each thread would be quadratic.
	coreMappings []target.Mapping
	// core is our own reading of gdb's core, for the files that gdb lacks; see openCore.
	core   *core.Process
	finder *object.Finder
	// headless is core where gdb cannot read that; see openHeadless.
	headless *core.Process
	// misplaced means that gdb has left the program of such a core where it was linked.
	misplaced bool
}

var errUnreadable = errors.New("gdb cannot access that memory")

func (i *inferior) Arch() *target.Arch { return i.arch }

func (i *inferior) ReadAt(p []byte, addr target.Addr) error {
	if i.headless != nil {
		return i.headless.ReadAt(p, addr)
	}
	// gdb gives zeros for a file that it lacks.
	if i.core != nil && i.core.ReadOmitted(p, addr) {
		return nil
	}
	if len(p) > 0 && !i.host.read(p, addr) {
		return errUnreadable
	}
	return nil
}

func (i *inferior) mainDir() string { return "/proc/" + strconv.Itoa(i.facts.PID) }

// procDir returns a folder that shows the address space, which the main thread's
// does not once that thread has exited.
func (i *inferior) procDir() target.ProcDir {
	if _, err := os.Readlink(i.mainDir() + "/exe"); errors.Is(err, fs.ErrNotExist) {
		threads, _ := os.ReadDir(i.mainDir() + "/task")
		for _, thread := range threads {
			if _, err := os.Readlink("/proc/" + thread.Name() + "/exe"); err == nil {
				return target.ProcDir("/proc/" + thread.Name())
			}
		}
	}
	return target.ProcDir(i.mainDir())
}

func (i *inferior) Identity() target.Identity {
	if i.facts.PID == 0 {
		return target.Identity{PID: i.facts.ForeignPID}
	}
	identity := target.ProcDir(i.mainDir()).Identity()
	identity.Dir = i.procDir()
	return identity
}

func (i *inferior) Mappings() ([]target.Mapping, error) {
	if i.coreMappings != nil {
		return i.coreMappings, nil
	}
	// A pid stays good for as long as the shim keeps the session.
	if i.facts.PID == 0 {
		if err := json.Unmarshal(i.host.query(), &i.facts); err != nil {
			return nil, errors.New("gdb did not describe the process")
		}
	}
	if i.facts.PID != 0 {
		return i.procDir().Mappings()
	}
	if i.core == nil {
		i.core = i.openCore()
	}
	if i.openHeadless(); i.headless != nil {
		var err error
		i.coreMappings, err = i.headless.Mappings()
		return i.coreMappings, err
	}
	mappings := i.facts.mappings()
	if i.facts.Segments != "" {
		i.coreMappings = mappings
	}
	if mappings == nil {
		mappings = i.facts.presumedMappings()
	}
	if mappings == nil {
		return nil, errors.New("gdb cannot list them for this target")
	}
	return mappings, nil
}

func (i *inferior) Files(path string, mapping *target.Mapping) []string {
	if i.facts.PID != 0 {
		return i.procDir().Files(path, mapping)
	}
	if i.headless != nil {
		return i.headless.Files(path, mapping)
	}
	var files []string
	if mapping != nil && mapping.Contains(i.facts.auxv("AT_PHDR")) {
		files = append(files, string(i.facts.Executable))
	}
	for _, objfile := range texts(i.facts.Objfiles) {
		if filepath.Base(objfile) == filepath.Base(path) {
			files = append(files, objfile)
		}
	}
	files = append(files, string(i.facts.Sysroot)+path, path)
	if i.core != nil {
		files = append(files, i.core.Files(path, mapping)...)
	}
	return files
}
