package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
)

// An inferior is gdb's process as a target.Process: live, remote or a core.
type inferior struct {
	gdbProcess
	host    host
	arch    *target.Arch
	sysroot string
	// files and auxvText are asked for when first needed; files again when they have changed.
	files    *gdbFiles
	auxvText string
	// lastMappings stand in for those of a remote process while gdb cannot be asked.
	lastMappings []target.Mapping
	// core is our own reading of gdb's core, and coreErr why there is none.
	core    *core.Process
	coreErr error
	// listsNoFiles is so of qemu's cores. gdb gives zeros for their files' headers, so the core alone is used.
	listsNoFiles bool
	// misplaced means that gdb has left the program of such a core where it was linked.
	misplaced bool
}

func (s *session) openInferior(debug object.DebugOptions) target.Process {
	i := &inferior{gdbProcess: s.host.process(), host: s.host, arch: s.arch, sysroot: debug.Sysroot}
	if s.inferior = i; i.Connection == "core" {
		i.coreErr = i.openCore(debug.Finder)
	}
	if i.listsNoFiles {
		return i.core
	}
	return i
}

var errUnreadable = errors.New("gdb cannot access that memory")

func (i *inferior) Arch() *target.Arch { return i.arch }

func (i *inferior) ReadAt(p []byte, addr target.Addr) error {
	// gdb gives zeros for a file that it lacks.
	if i.core != nil && i.core.ReadOmitted(p, addr) {
		return nil
	}
	if len(p) > 0 && !i.host.read(p, addr) {
		return errUnreadable
	}
	return nil
}

// Dump is for target.DumpOf.
func (i *inferior) Dump() target.Dump {
	if i.core == nil {
		return nil
	}
	return i.core
}

func (i *inferior) mainDir() string { return "/proc/" + strconv.Itoa(i.PID) }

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
	if !i.isLocal() {
		return target.Identity{PID: i.PID}
	}
	identity := target.ProcDir(i.mainDir()).Identity()
	identity.Dir = i.procDir()
	return identity
}

// User says whose process a core's or a remote one is, for target.UsersOf. The auxiliary vector has the one at the last exec.
func (i *inferior) User() (uint32, bool) {
	if i.core != nil {
		return i.core.User()
	}
	user, found := findNumber(`AT_EUID .* (\d+)`, i.host.output("info auxv"))
	return uint32(user), found && i.coreErr == nil
}

// auxv returns an entry of the auxiliary vector, or zero.
func (i *inferior) auxv(name string) target.Addr {
	if i.auxvText == "" {
		i.auxvText = i.host.output("info auxv")
	}
	value, _ := findNumber(name+` .* `+hexColumn, i.auxvText)
	return value
}

func (i *inferior) gdbFiles() *gdbFiles {
	if i.files == nil {
		i.files = i.host.files()
	}
	return i.files
}

func (i *inferior) Mappings() ([]target.Mapping, error) {
	switch {
	case i.isLocal():
		return i.procDir().Mappings()
	case i.core != nil:
		return i.core.Mappings()
	case i.coreErr != nil:
		return nil, i.coreErr
	}
	mappings := parseMappings(i.host.output("info proc mappings"))
	if mappings == nil && i.host.commandsAreWaiting() {
		mappings = i.lastMappings
	}
	if mappings == nil {
		mappings = presumedMappings(i.host.output("info files"), i.gdbFiles().program)
	}
	if mappings == nil {
		return nil, errors.New("gdb cannot list them for this target")
	}
	i.lastMappings = mappings
	return mappings, nil
}

func (i *inferior) Files(path string, mapping *target.Mapping) (files []string) {
	if i.isLocal() {
		return i.procDir().Files(path, mapping)
	}
	if mapping != nil && mapping.Contains(i.auxv("AT_PHDR")) {
		files = append(files, i.gdbFiles().program)
	}
	for _, file := range i.gdbFiles().paths {
		if filepath.Base(file) == filepath.Base(path) {
			files = append(files, file)
		}
	}
	files = append(files, i.sysroot+path, path)
	if i.core != nil {
		files = append(files, i.core.Files(path, mapping)...)
	}
	return files
}
