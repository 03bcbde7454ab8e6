package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/target"
)

// maxPresumedSegments is the most mappings that make up a module without a header.
const maxPresumedSegments = 16

var errNotInCore = errors.New("not in the core")

// holds reports whether a read of addr gives the process's own memory, and not a file's bytes.
func (s *Space) holds(addr target.Addr) bool {
	dump, ok := s.Process.(elfmatch.Dump)
	return !ok || dump.Holds(addr)
}

// readAt reads the process, but not what gdb would fill in from another build of a module.
func (s *Space) readAt(p []byte, addr target.Addr) error {
	for at := addr; s.sawOtherBuild && at-addr < target.Addr(len(p)); at = nextPage(at) {
		if m := s.Module(at); m != nil && m.replaced && m.fileErr != nil && !s.holds(at) {
			return fmt.Errorf("%w, and %w", errNotInCore, m.fileErr)
		}
	}
	return s.Process.ReadAt(p, addr)
}

func nextPage(addr target.Addr) target.Addr { return addr&^(target.PageSize-1) + target.PageSize }

// readHeld reads only the process's own memory.
func (s *Space) readHeld(addr target.Addr, size int) ([]byte, error) {
	for at := addr; at-addr < target.Addr(size); at = nextPage(at) {
		if !s.holds(at) {
			return nil, errNotInCore
		}
	}
	return s.Mem.Bytes(addr, size)
}

func (s *Space) held(addr target.Addr, size int) []byte {
	data, _ := s.readHeld(addr, size)
	return data
}

// withMovedStarts lists the mappings, and those that modules had before their first segment was moved.
func (s *Space) withMovedStarts() []target.Mapping {
	moved := elfmatch.MovedStarts(s.mappings, s.held)
	if moved == nil {
		return s.mappings
	}
	all := append(moved, s.mappings...)
	slices.SortStableFunc(all, func(a, b target.Mapping) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

// laterMappings lists the mappings from the module's first on.
func (m *Module) laterMappings() []target.Mapping {
	all := m.space.mappings
	return all[sort.Search(len(all), func(i int) bool { return all[i].End > m.Start }):]
}

// loadedHeader reads the module's header from the process.
func (m *Module) loadedHeader() (*elfmatch.Header, error) {
	h, err := elfmatch.ReadHeader(func(offset uint64, size int) ([]byte, error) {
		addr := m.Start + target.Addr(offset)
		if later := m.laterMappings(); !m.mapping.Contains(addr) && len(later) > 0 && later[0].Path == m.Path {
			addr = elfmatch.AddressOf(offset, later)
		}
		return m.space.readHeld(addr, size)
	})
	if err == nil {
		h.ReadBuildID(m.Start, m.space.held)
	}
	return h, err
}

// headerFromFile stands in for a header that the process lacks. Only the process can say what build id it had.
func (m *Module) headerFromFile(file *File) *elfmatch.Header {
	h := *file.header
	h.ReadBuildID(m.Start, m.space.held)
	return &h
}

// headerFromMappings stands in for a header that neither the process nor a file gives, so that
// the module's code does not pass for generated. It is nil unless the mappings look like loading's.
func (m *Module) headerFromMappings() *elfmatch.Header {
	h := &elfmatch.Header{BuildID: elfmatch.StrayBuildID(m.space.held(m.Start, target.PageSize))}
	h.Machine = uint16(m.space.Arch.Machine)
	hasCode, hasData := false, false
	for _, mapping := range m.laterMappings() {
		if mapping.Path != m.Path && mapping.Path != "" || len(h.Loads) == maxPresumedSegments {
			break
		}
		if mapping.Path == "" {
			continue
		}
		size := uint64(mapping.End - mapping.Start)
		load := elf.Prog64{Off: mapping.Offset, Vaddr: uint64(mapping.Start - m.Start), Filesz: size, Memsz: size}
		if mapping.Executable {
			load.Flags = uint32(elf.PF_X)
		}
		hasCode, hasData = hasCode || mapping.Executable, hasData || !mapping.Executable && m.space.holds(mapping.Start)
		h.Loads = append(h.Loads, load)
	}
	// A JIT may map its code from a memfd.
	if !hasCode || !hasData || strings.HasPrefix(m.Path, "/memfd:") || m.mapping.NamesPE() {
		return nil
	}
	return h
}

// accepts reports whether file may be the one that was loaded, and notes how sure that is.
func (m *Module) accepts(file *File) bool {
	if h := m.header; h != nil && h.BuildID != nil {
		return bytes.Equal(h.BuildID, file.header.BuildID)
	} else if h != nil && (h.Entry != file.header.Entry || !slices.Equal(h.Loads, file.header.Loads)) {
		return false
	}
	if m.header != nil && file.Path != m.Path && target.IsMappedFile(file.Path) {
		m.unverified = false
		return true
	}
	verdict := elfmatch.Compare(elfmatch.File{
		Header: file.header,
		Read: func(offset, size uint64) []byte {
			data, _ := file.read(offset, int(size))
			return data
		},
	}, elfmatch.Process{Held: m.space.held, Mapping: m.space.Mapping}, m.mapping)
	m.unverified = verdict == elfmatch.Unverified
	return verdict != elfmatch.Different
}

// Unverified reports whether the process holds too little to tell the module's file
// from another build. It is false until File is asked.
func (m *Module) Unverified() bool { return m.unverified }
