package clr

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// A running process has its assemblies in memory. A core leaves most of them to their files, which have no build id.

var errOtherBuild = errors.New("it is not the build that was loaded")

// files keeps those open that are in use at this stop.
type files struct {
	generation uint64
	list       []*os.File
}

// An openFile is good until the process runs.
type openFile struct {
	*os.File
	fs.FileInfo
}

// useFirst offers each of the paths that exists to use, until that accepts one. It says why the first was
// refused, and is fs.ErrNotExist if there was none.
func (p *Process) useFirst(paths []string, use func(path string, file openFile) error) error {
	if p.files.generation != p.mem.Generation() {
		for _, file := range p.files.list {
			file.Close()
		}
		p.files = files{generation: p.mem.Generation()}
	}
	problem := fs.ErrNotExist
	for _, path := range paths {
		file, err := target.OpenRegular(path)
		if err == nil {
			var info fs.FileInfo
			if info, err = file.Stat(); err == nil {
				err = use(path, openFile{file, info})
			}
			if err == nil {
				p.files.list = append(p.files.list, file)
				return nil
			}
			file.Close()
		}
		if problem == fs.ErrNotExist && !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return problem
}

func (p *Process) pathAt(base addr) string {
	mapping, _ := p.space.Mapping(base)
	return mapping.Path
}

// A placement says how the runtime has loaded an image.
type placement struct {
	base addr
	// mapped is as in assembly.Image.
	mapped bool
}

// A standIn is the file that was taken for an image.
type standIn struct {
	path string
	// isNewer means that it was written after the core, and that its header could not be compared.
	isNewer bool
}

// viewOf returns memory in which an image can be read. In a core, the first file that passes check fills
// the image's gaps. check is told whether the core has the same header, which then settles the matter.
func (p *Process) viewOf(at placement, check func(file *target.Memory, hasSameHeader bool) error) (*target.Memory, standIn) {
	mapping, _ := p.space.Mapping(at.base)
	if p.dump == nil || mapping.Path == "" {
		return p.mem, standIn{}
	}
	var fill func([]byte, addr) error
	var used standIn
	problem := p.useFirst(p.placesOf(&mapping), func(path string, file openFile) error {
		// An app that is published as one file has its assemblies within the program.
		offset := int64(mapping.Offset) + int64(at.base-mapping.Start)
		read := imageReader(io.NewSectionReader(file, offset, file.Size()-offset), at)
		contents := target.NewMemory(read)
		isSame, err := p.compareHeaders(contents, at)
		if err == nil {
			err = check(contents, isSame)
		}
		// A copy has a time of its own. But a file in the process's own place has most likely been built again.
		isNewer := !isSame && path == mapping.Path && file.ModTime().After(p.dump.Written().Add(clockTick))
		if err == nil && isNewer && !at.mapped {
			err = errNewer
		}
		if err == nil {
			fill, used = read, standIn{path, isNewer}
		}
		return err
	})
	if problem == fs.ErrNotExist {
		problem = fmt.Errorf("not in the core, and %s is not on this machine", mapping.Path)
	} else if problem != nil {
		problem = fmt.Errorf("not in the core, and %s is not used: %w", mapping.Path, problem)
	}
	return target.NewMemory(func(data []byte, start addr) error { return p.readFilled(data, start, mapping.Path, fill, problem) }), used
}

// clockTick is how coarse the times of files may be.
const clockTick = 10 * time.Millisecond

var errNewer = errors.New("it was written after the core (if it is the same build, copy it beside the core)")

// placesOf lists where an image's file may be. The framework's assemblies are usually copied together with the runtime.
func (p *Process) placesOf(mapping *target.Mapping) []string {
	paths := p.space.Process.Files(mapping.Path, nil)
	if host := p.host.File(); host != nil && mapping.Path == p.host.Path {
		paths = append(paths, host.Path)
	} else if host != nil && filepath.Dir(mapping.Path) == filepath.Dir(p.host.Path) {
		paths = append(paths, filepath.Join(filepath.Dir(host.Path), filepath.Base(mapping.Path)))
	}
	return paths
}

// compareHeaders fails if the core has another header than the file.
func (p *Process) compareHeaders(file *target.Memory, at placement) (isSame bool, err error) {
	if !p.dump.Holds(at.base) {
		return false, nil
	}
	r, theirs := p.mem.Reader(), file.Reader()
	loaded, stored := assembly.ReadImage(r, at.base, at.mapped), assembly.ReadImage(theirs, at.base, at.mapped)
	if r.Err() == nil && (theirs.Err() != nil || loaded.Header != stored.Header || loaded.Size != stored.Size) {
		return false, errOtherBuild
	}
	return r.Err() == nil, nil
}

// readFilled reads a core page by page. It takes what that leaves to the file at path from fill, since gdb would
// take it from any file of that name. If there is no fill, problem says why.
func (p *Process) readFilled(data []byte, at addr, path string, fill func([]byte, addr) error, problem error) (err error) {
	for len(data) > 0 && err == nil {
		part := data[:min(len(data), int(target.PageSize-at%target.PageSize))]
		switch {
		case p.dump.Holds(at) || p.pathAt(at) != path || p.space.Module(at) != nil:
			err = p.space.Process.ReadAt(part, at)
		case fill == nil:
			err = problem
		default:
			err = fill(part, at)
		}
		data, at = data[len(part):], at+addr(len(part))
	}
	return err
}

// imageReader reads a file as if it were loaded. What lies between the sections is zero.
func imageReader(file *io.SectionReader, at placement) func([]byte, addr) error {
	flat := assembly.FileMemory(file, file.Size())
	layout := assembly.ReadImage(flat.Reader(), 0, false)
	return func(data []byte, start addr) error {
		for offset := start - at.base; len(data) > 0; {
			stored, size := offset, len(data)
			if at.mapped {
				if offset >= addr(layout.Size) {
					return io.ErrUnexpectedEOF
				}
				// Sections start at multiples of this.
				const alignment = 512
				found, left := layout.FileOffset(uint32(offset))
				if stored, size = addr(found), min(size, int(left)); left == 0 {
					size = min(len(data), int(alignment-offset%alignment))
					clear(data[:size])
					data, offset = data[size:], offset+addr(size)
					continue
				}
			}
			contents, err := flat.Bytes(stored, size)
			if err != nil {
				return errors.Unwrap(err)
			}
			copy(data, contents)
			data, offset = data[size:], offset+addr(size)
		}
		return nil
	}
}
