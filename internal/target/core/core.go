// Package core reads a dead process from an ELF core file, as written by the
// Linux kernel, by gdb's gcore or by qemu-user.
//
// A core has a PT_LOAD segment for each run of memory, and notes that list the
// threads and the mapped files. Memory that a file could give back is usually
// left out, except for the first page of each ELF file, which holds its build
// id. The kernel writes the notes first and gcore writes them last, so what is
// left of a core that was cut short depends on its writer. Where the list of files
// is missing, the dynamic linker's stands in for it (linkmap.go), and where the
// first pages are too, the files on this machine do (no_headers.go).
package core

import (
	"debug/elf"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// Options says where to look for the process's files. All are optional.
type Options struct {
	// Exe is the program, if it is not where the core says.
	Exe string
	// Sysroot is a folder that stands for the root of the process's machine.
	Sysroot string
	// Find yields further files that may have a build id, for one that is in none of the usual places.
	Find func(buildID []byte, path string) iter.Seq[string]
	// Progress is told how far the unpacking of a compressed core has come.
	Progress target.Progress
}

// A Process is the program that a core holds. It is not safe for concurrent use.
type Process struct {
	options Options
	folder  string // that holds the core
	core    *source
	written time.Time
	arch    *target.Arch

	notes    notes
	segments []elf.Prog64 // the PT_LOADs, ascending
	files    []fileMapping
	mappings []target.Mapping
	// dataFiles holds by path the mappings of each file that is not ELF.
	dataFiles map[string]*dataFile
	images    int // how many are ELF
	imagesErr error
	// placed holds by their start the images that come from files; see place.
	placed   map[target.Addr]*image
	unplaced int
	// program is the executable's image; nil if the core does not say which that is.
	program  *image
	warnings []string
}

// Open reads a core, which may be compressed with zstd, xz, lz4 or gzip.
func Open(path string, options Options) (*Process, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if isFolder(path) {
		return nil, fmt.Errorf("%s: not a core: it is a folder", path)
	}
	core, err := openSource(path)
	if err != nil {
		return nil, err
	}
	p := &Process{options: options, folder: filepath.Dir(path), core: core}
	if err := p.load(); err != nil {
		p.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *Process) load() error {
	p.written = p.core.modified()
	if err := p.unpack(); err != nil {
		return err
	}
	return p.parse()
}

func (o Options) check() error {
	if o.Exe != "" {
		file, err := target.OpenRegular(o.Exe)
		if err != nil {
			return fmt.Errorf("cannot use the executable: %w", err)
		}
		file.Close()
	}
	if o.Sysroot != "" && !isFolder(o.Sysroot) {
		return fmt.Errorf("the sysroot %s is not a folder", o.Sysroot)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (p *Process) parse() error {
	header, arch, err := readCoreHeader(p.core)
	if err != nil {
		return err
	}
	p.arch = arch
	// Each writer makes one segment of notes, and more could overlap without end.
	if segment := header.Find(elf.PT_NOTE); segment != nil {
		if err := p.notes.read(arch, p.core.part(segment.Off, segment.Filesz)); err != nil {
			return err
		}
	}
	if size := fileSize(header); size > p.core.size {
		cut := fmt.Sprintf("the core is cut short: it has %d of its %d bytes", p.core.size, size)
		if len(p.notes.threads) == 0 {
			return fmt.Errorf("%s, and every thread's registers were in the missing part", cut)
		}
		p.warnf("%s", cut)
	}
	if len(p.notes.threads) == 0 {
		return errors.New("the core lists no threads")
	}
	p.segments = sortedLoads(header)
	if err := p.layOut(); err != nil {
		return err
	}
	p.checkBuildIDs()
	p.checkProgram()
	return nil
}

func (p *Process) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// Close closes the core and the files that were read in its place.
func (p *Process) Close() {
	for _, file := range p.files {
		file.image.file.close()
	}
	for _, im := range p.placed {
		im.file.close()
	}
	for _, data := range p.dataFiles {
		data.file.close()
	}
	p.core.close()
	p.segments, p.files = nil, nil
}

// Arch returns the process's architecture.
func (p *Process) Arch() *target.Arch { return p.arch }

// Mappings lists the address space in ascending order.
func (p *Process) Mappings() ([]target.Mapping, error) { return p.mappings, nil }

// Threads lists the threads, the one that took the signal first. A core keeps
// the name of the main thread only.
func (p *Process) Threads() []target.Thread {
	threads := slices.Clone(p.notes.threads)
	for i := range threads {
		if threads[i].ID == p.notes.pid {
			threads[i].Name = p.notes.name
		}
	}
	return threads
}

// PID returns the id that the process had, or zero if the core lacks it.
func (p *Process) PID() int { return p.notes.pid }

// Identity says which process this was, for target.IdentityOf.
func (p *Process) Identity() target.Identity { return target.Identity{PID: p.notes.pid} }

// User says whose process this was, for target.UsersOf.
func (p *Process) User() (uint32, bool) { return p.notes.user, p.notes.pid != 0 }

// SignatureMask implements target.Signer.
func (p *Process) SignatureMask() target.Addr { return p.notes.signatureMask }

// Signal returns the signal that ended the process. It is nil for a core taken
// of a running one.
func (p *Process) Signal() *Signal { return p.notes.signal }

// Command returns the start of the command line: a core keeps 79 bytes.
func (p *Process) Command() string { return p.notes.command }

// Warnings lists what is amiss with the core or its executable, a line each.
func (p *Process) Warnings() []string { return p.warnings }
