// Package elfmatch reads ELF headers, from a file or from memory, and tells whether
// a file is the one that a process loaded. debug/elf reads only whole files.
//
// Everything is looked for by address. patchelf and BOLT move the build id and the
// program headers to segments of their own, whose addresses and file offsets differ.
package elfmatch

import (
	"bytes"
	"debug/elf"

	"github.com/jitbt/jitbt/internal/target"
)

// A Verdict is what a comparison shows. A higher one is more in the file's favour.
type Verdict int

const (
	// Different means that the file is not the one that was loaded.
	Different Verdict = iota
	// Unverified means that nothing differs, but that the process holds too little to tell.
	Unverified
	// Same means that the build id, the code or many pointers into the code agree.
	Same
)

const (
	headerSize = 64 // of an elf.Header64
	// sampledPages is how many pages of each read-only segment are compared.
	sampledPages = 16
	// Breakpoints, probes and text relocations change at most one byte in so many of a page.
	patchedShare = 8
)

// A Dump is a process that holds only a part of its memory. Reads of the rest may be
// served from files on this machine, and so prove nothing about those files.
type Dump interface {
	Holds(addr target.Addr) bool
}

// A File is a candidate on this machine.
type File struct {
	*Header
	// Read returns as much of a range as the file has, or nothing.
	Read func(offset, size uint64) []byte
}

// A Process is what a file is compared with.
type Process struct {
	// Held returns a range that lies within one page, or nothing if the process lacks it.
	Held    func(addr target.Addr, size int) []byte
	Mapping func(addr target.Addr) (target.Mapping, bool)
}

// read returns as much of the start of a range as the process holds. The caller bounds size.
func (p Process) read(addr target.Addr, size uint64) (data []byte) {
	for size > 0 {
		part := p.Held(addr, int(min(size, uint64(target.PageSize-addr%target.PageSize))))
		if len(part) == 0 {
			break
		}
		data, addr, size = append(data, part...), addr+target.Addr(len(part)), size-uint64(len(part))
	}
	return data
}

type comparison struct {
	File
	process Process
	bias    target.Addr
}

// Compare compares a file with the module whose lowest mapping is first.
func Compare(file File, process Process, first target.Mapping) Verdict {
	c := comparison{File: file, process: process, bias: file.Bias(first.Start)}
	if len(c.Loads) == 0 || elf.Type(file.Type) == elf.ET_EXEC && c.bias != 0 {
		return Different
	}
	for _, idIn := range []func([]byte, uint64) []byte{BuildID, goBuildID} {
		if verdict := c.compareID(idIn); verdict != Unverified {
			return verdict
		}
	}
	if !c.fitsMappings(first.Path) || !c.hasSameDynamic() {
		return Different
	}
	verdict := c.compareReadOnly()
	if verdict == Unverified {
		verdict = c.comparePointers()
	}
	// A file that differs in its sections alone may be stripped, or be built from other source.
	if held, stored := c.both(c.Loads[0].Vaddr-c.Loads[0].Off, 0, headerSize); !bytes.Equal(held, stored) {
		verdict = min(verdict, Unverified)
	}
	return verdict
}

// both returns the start of a range as the process and as the file have it, equally long.
func (c *comparison) both(addr, offset, size uint64) (held, stored []byte) {
	held = c.process.read(c.bias+target.Addr(addr), size)
	stored = c.Read(offset, uint64(len(held)))
	return held[:len(stored)], stored
}

func (c *comparison) compareID(idIn func(notes []byte, align uint64) []byte) Verdict {
	for _, segment := range c.Segments {
		if elf.ProgType(segment.Type) != elf.PT_NOTE {
			continue
		}
		size := min(segment.Filesz, target.PageSize)
		id := idIn(c.Read(segment.Off, size), segment.Align)
		if id == nil {
			continue
		}
		held := c.process.read(c.bias+c.noteAddress(segment), size)
		if bytes.Equal(id, idIn(held, segment.Align)) {
			return Same
		}
		if uint64(len(held)) == size {
			return Different
		}
	}
	return Unverified
}

// fitsMappings reports whether both ends of each segment are mapped from where the file has them.
func (c *comparison) fitsMappings(path string) bool {
	for _, load := range c.Loads {
		for _, skip := range []uint64{0, load.Filesz - 1} {
			addr := c.bias + target.Addr(load.Vaddr+skip)
			mapping, ok := c.process.Mapping(addr)
			if ok && load.Filesz > 0 && mapping.Path == path && mapping.Offset+uint64(addr-mapping.Start) != load.Off+skip {
				return false
			}
		}
	}
	return true
}

// compareReadOnly samples the segments that loading leaves as they are. Only the code can confirm a file.
func (c *comparison) compareReadOnly() Verdict {
	hasCode, isWhole := false, true
	for _, load := range c.Loads {
		if HasFlag(&load, elf.PF_W) {
			continue
		}
		isCode := HasFlag(&load, elf.PF_X)
		hasCode = hasCode || isCode
		stride := (load.Filesz/target.PageSize/sampledPages + 1) * target.PageSize
		for i, skip := 0, uint64(0); i < sampledPages && skip < load.Filesz; i, skip = i+1, skip+stride {
			size := min(load.Filesz-skip, target.PageSize)
			held, stored := c.both(load.Vaddr+skip, load.Off+skip, size)
			isWhole = isWhole && (!isCode || uint64(len(held)) == size)
			isFirst := load.Off+skip == 0
			changed := changedBytes(held, stored, isFirst)
			if changed > target.PageSize/patchedShare || changed > 0 && isFirst && !isCode {
				return Different
			}
			isWhole = isWhole && changed == 0
		}
	}
	if hasCode && isWhole {
		return Same
	}
	return Unverified
}

// changedBytes passes over the fields of an ELF header that describe sections, which strip changes.
func changedBytes(held, stored []byte, hasHeader bool) (changed int) {
	const shoff, flags, shentsize = 40, 48, 58
	if bytes.Equal(held, stored) {
		return 0
	}
	for i := range stored {
		ofSections := hasHeader && (shoff <= i && i < flags || shentsize <= i && i < headerSize)
		if held[i] != stored[i] && !ofSections {
			changed++
		}
	}
	return changed
}
