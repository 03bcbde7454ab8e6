package main

import (
	"cmp"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// threadDir is that of the thread that asks. It holds even after the main thread has exited,
// which empties the process's own.
const threadDir target.ProcDir = "/proc/thread-self"

// A program is the process that the helper works for, as a target.Process. It does not stand
// still, so memory that another thread unmaps is a failed read.
type program struct {
	request *request
	files   files
	// maps stays open, since it can be read again after a chroot has put /proc out of reach.
	maps *os.File
}

func (*program) Arch() *target.Arch { return target.Host }

func (*program) ReadAt(p []byte, addr target.Addr) error {
	for part := range slices.Chunk(p, maxBody) {
		if _, _, err := want(wantMemory, uint64(addr), uint64(len(part)), nil, part); err != nil {
			return err
		}
		addr += maxBody
	}
	return nil
}

// dir has the program's id in it, as a child opens the files when the program has no free descriptor.
func (p *program) dir() target.ProcDir {
	if p.files.procDir == "" {
		dir, _ := target.RealPath("/proc/self")
		p.files.procDir = target.ProcDir(dir)
	}
	return cmp.Or(p.files.procDir, "/proc/self")
}

func readMappings(maps *os.File) []target.Mapping {
	text, err := io.ReadAll(io.NewSectionReader(maps, 0, math.MaxInt64))
	if err != nil {
		return nil
	}
	return target.ParseMappings(text)
}

// Mappings opens the list anew, since under qemu-user it is a snapshot. threadDir's is the emulator's own there.
func (p *program) Mappings() ([]target.Mapping, error) {
	for _, dir := range []target.ProcDir{p.dir(), threadDir} {
		descriptor, err := wantDescriptor(string(dir)+"/maps", unix.O_RDONLY)
		if err != nil {
			continue
		}
		maps := os.NewFile(uintptr(descriptor), "maps")
		if mappings := readMappings(maps); len(mappings) > 0 {
			p.maps.Close()
			p.maps = maps
			return mappings, nil
		}
		maps.Close()
	}
	if mappings := readMappings(p.maps); len(mappings) > 0 {
		return mappings, nil
	}
	return loadedMappings(target.NewMemory(p.ReadAt), p.request)
}

func (p *program) Files(path string, mapping *target.Mapping) []string {
	// It may be data, whose locks the program would lose by closing a descriptor of it.
	if mapping != nil && p.ReadAt(make([]byte, 1), mapping.Start) != nil {
		return nil
	}
	if !strings.HasPrefix(path, "/") {
		return []string{path}
	}
	files := threadDir.Files(path, mapping)
	// The kernel gives paths from the helper's root, which the program may since have left.
	if root, err := target.RealPath("/"); err == nil && root != "/" && strings.HasPrefix(path, root+"/") {
		files = append(files, path[len(root):])
	}
	return files
}

func (p *program) Identity() target.Identity {
	id := p.dir().Identity()
	id.Loader, id.Heap = p.request.loader, p.request.heapEnd-1
	return id
}
