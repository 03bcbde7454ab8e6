package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
)

// host holds the shim's callbacks.
type host struct {
	read  func(p []byte, addr target.Addr) bool
	query func() []byte
}

// An inferior is gdb's process as a target.Process: live, remote or a core.
type inferior struct {
	host  host
	arch  *target.Arch
	facts facts
	// headless stands in for gdb where that cannot read a core; see openHeadless.
	headless  *core.Process
	misplaced bool
}

// facts is the shim's answer to a query.
type facts struct {
	// PID is set for a live process on this machine, which we ask directly.
	PID int
	// ForeignPID is the id of any other process: a core's, or a remote one.
	ForeignPID int
	// Mappings, Sections and Auxv hold the output of "info proc mappings", and
	// for a core of "maint info sections" and "info auxv".
	Mappings, Sections, Auxv rawText
	Sysroot, Executable      rawText
	// Files holds the output of "info files", where gdb has no mappings.
	Files rawText
	// Objfiles holds the real paths of the files that gdb has found.
	Objfiles []rawText
}

var errUnreadable = errors.New("gdb cannot access that memory")

func (i *inferior) Arch() *target.Arch { return i.arch }

func (i *inferior) ReadAt(p []byte, addr target.Addr) error {
	if i.headless != nil {
		return i.headless.ReadAt(p, addr)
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
	// A pid stays good for as long as the shim keeps the session.
	if i.facts.PID == 0 {
		if err := json.Unmarshal(i.host.query(), &i.facts); err != nil {
			return nil, errors.New("gdb did not describe the process")
		}
	}
	if i.facts.PID != 0 {
		return i.procDir().Mappings()
	}
	if i.openHeadless(); i.headless != nil {
		return i.headless.Mappings()
	}
	mappings := i.facts.mappings()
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
	return append(files, string(i.facts.Sysroot)+path, path)
}

const hexColumn = `(0x[0-9a-f]+)`

// These are compiled on demand, to keep loading quick.
const (
	// start, end, size, offset, permissions (not for a core), name
	mappingLine = `^ *` + hexColumn + ` +` + hexColumn + ` +\S+ +` + hexColumn + `(?: +([-r][-w][-x][ps]))? *(.*)$`
	// start, end and flags of one of a core's segments
	sectionLine = hexColumn + `->` + hexColumn + ` at \S+ load\w+ (.*)`
)

func (f *facts) mappings() []target.Mapping {
	var mappings []target.Mapping
	pattern := regexp.MustCompile(mappingLine)
	for line := range strings.SplitSeq(strings.TrimSpace(string(f.Mappings)), "\n") {
		if m := pattern.FindStringSubmatch(line); m != nil {
			mappings = append(mappings, target.ParseMapping(m[1], m[2], m[3], m[4], m[5]))
		} else if n := len(mappings); n > 0 && mappings[n-1].Path != "" && len(mappings[n-1].Path) < unix.PathMax {
			mappings[n-1].Path += "\n" + strings.TrimRight(line, " ") // a name that holds a newline
		}
	}
	var segments []target.Mapping
	for _, m := range regexp.MustCompile(sectionLine).FindAllStringSubmatch(string(f.Sections), -1) {
		segment := target.ParseMapping(m[1], m[2], "0", "", "")
		segment.Executable = slices.Contains(strings.Fields(m[3]), "CODE")
		segments = append(segments, segment)
	}
	if segments == nil {
		return mappings
	}
	markRemappedCode(mappings, segments)
	return target.CoreMappings(mappings, segments, f.auxv("AT_SYSINFO_EHDR"))
}

// auxv returns an entry of the auxiliary vector, or zero.
func (f *facts) auxv(name string) target.Addr {
	if m := regexp.MustCompile(name + ` .* ` + hexColumn).FindStringSubmatch(string(f.Auxv)); m != nil {
		return parseAddr(m[1])
	}
	return 0
}

func parseAddr(text string) target.Addr {
	value, _ := strconv.ParseUint(text, 0, 64)
	return target.Addr(value)
}
