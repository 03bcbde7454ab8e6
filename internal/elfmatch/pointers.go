package elfmatch

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// Even a core without ELF headers holds the data that the dynamic linker wrote to. Its
// pointers say where the functions of the loaded build began.
const (
	relaSize         = 24
	reservedGOTSlots = 3

	maxDynamicSize = 64 << 10
	maxDataSize    = 256 << 10 // searched for pointers, in all
	maxRelocations = 16 << 10

	// So many distinct pointers confirm a file, and so many changed ones can refute it.
	minAgreeing, minChanged = 32, 4
	// A program itself changes at most one pointer in so many.
	changedShare = 8
)

func wordAt(words []byte, index int) uint64 {
	return binary.LittleEndian.Uint64(words[index*target.WordSize:])
}

// SameDynamic compares dynamic sections of equal length, which hold the places and sizes
// of much of a file. The linker adds the bias to some entries, and fills in one.
func SameDynamic(held, stored []byte, bias target.Addr) bool {
	for i := 0; (i+2)*target.WordSize <= len(held); i += 2 {
		tag, moved := wordAt(stored, i), target.Addr(wordAt(held, i+1)-wordAt(stored, i+1))
		if tag != wordAt(held, i) || moved != 0 && moved != bias && elf.DynTag(tag) != elf.DT_DEBUG {
			return false
		}
	}
	return true
}

// first returns the first segment of a type, or an empty one.
func (c *comparison) first(kind elf.ProgType) elf.Prog64 {
	return *cmp.Or(c.Find(kind), new(elf.Prog64))
}

func (c *comparison) hasSameDynamic() bool {
	dynamic := c.first(elf.PT_DYNAMIC)
	held, stored := c.both(dynamic.Vaddr, dynamic.Off, min(dynamic.Filesz, maxDynamicSize))
	return SameDynamic(held, stored, c.bias)
}

// DynamicValues returns the entries of a dynamic section.
func DynamicValues(section []byte) map[elf.DynTag]uint64 {
	values := map[elf.DynTag]uint64{}
	for c := decode.At(section, 0); ; {
		tag, value := elf.DynTag(c.Uint(8)), c.Uint(8)
		if tag == elf.DT_NULL || c.Failed() {
			return values
		}
		values[tag] = value
	}
}

func (c *comparison) loadAt(addr uint64) (elf.Prog64, bool) {
	for _, load := range c.Loads {
		if addr-load.Vaddr < load.Filesz {
			return load, true
		}
	}
	return elf.Prog64{}, false
}

func (c *comparison) isCode(addr uint64) bool {
	load, _ := c.loadAt(addr)
	return HasFlag(&load, elf.PF_X)
}

// codePointers returns, by their link-time addresses, the file's words that point into its code.
func (c *comparison) codePointers() map[uint64]uint64 {
	dynamic := c.first(elf.PT_DYNAMIC)
	pointers, values := map[uint64]uint64{}, DynamicValues(c.Read(dynamic.Off, min(dynamic.Filesz, maxDynamicSize)))
	unsearched := uint64(maxDataSize)
	for _, load := range c.Loads {
		if skip := -load.Vaddr % target.WordSize; HasFlag(&load, elf.PF_W) && skip < load.Filesz {
			data := c.Read(load.Off+skip, min(load.Filesz-skip, unsearched))
			unsearched -= uint64(len(data))
			for i := range len(data) / target.WordSize {
				// Binding replaces the slots of the procedure linkage table.
				addr := load.Vaddr + skip + uint64(i)*target.WordSize
				isSlot := (addr-values[elf.DT_PLTGOT])/target.WordSize < reservedGOTSlots+values[elf.DT_PLTRELSZ]/relaSize
				if word := wordAt(data, i); word != 0 && !isSlot && c.isCode(word) {
					pointers[addr] = word
				}
			}
		}
	}
	// lld leaves a pointer zero, and has its value only in the relocation.
	relative := uint64(elf.R_X86_64_RELATIVE)
	if elf.Machine(c.Machine) == elf.EM_AARCH64 {
		relative = uint64(elf.R_AARCH64_RELATIVE)
	}
	if load, ok := c.loadAt(values[elf.DT_RELA]); ok {
		table := c.Read(load.Off+values[elf.DT_RELA]-load.Vaddr, min(values[elf.DT_RELASZ], maxRelocations*relaSize))
		for entry := range slices.Chunk(table, relaSize) {
			if len(entry) == relaSize && wordAt(entry, 1) == relative && c.isCode(wordAt(entry, 2)) {
				pointers[wordAt(entry, 0)] = wordAt(entry, 2)
			}
		}
	}
	return pointers
}

// comparePointers counts a pointer as changed only if it still leads into the module's
// code. Others were bound to another module, or were numbers that looked like pointers.
func (c *comparison) comparePointers() Verdict {
	relro, pages := c.first(elf.PT_GNU_RELRO), map[target.Addr][]byte{}
	agreeing := map[uint64]bool{}
	var constants, changedConstants, changed int
	for addr, want := range c.codePointers() {
		at := c.bias + target.Addr(addr)
		start, skip := at&^(target.PageSize-1), int(at%target.PageSize)
		page, seen := pages[start]
		if !seen {
			page = c.process.Held(start, target.PageSize)
			pages[start] = page
		}
		if skip+target.WordSize > len(page) {
			continue
		}
		got, isConstant := wordAt(page[skip:], 0)-uint64(c.bias), addr-relro.Vaddr < relro.Memsz
		if !c.isCode(got) {
			continue
		}
		if isConstant {
			constants++
		}
		if got == want {
			agreeing[want] = true
		} else if changed++; isConstant {
			changedConstants++
		}
	}
	switch {
	case changedConstants >= minChanged && changedConstants*changedShare > constants && constants >= minAgreeing:
		return Different
	case changedConstants == 0 && len(agreeing) >= minAgreeing && changed*changedShare <= len(agreeing):
		return Same
	}
	return Unverified
}
