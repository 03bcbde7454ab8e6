package faults

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

// Damage is what is wrong with a process during one walk.
type damage struct {
	Patches []patch
	Regs    map[target.Reg]target.Addr
	Unknown target.RegSet
	// Holes cannot be read. Nor can anything after LastRead reads, unless that is zero.
	Holes    []span
	LastRead int
}

type patch struct {
	Addr  target.Addr
	Bytes []byte
}

func (p patch) String() string { return fmt.Sprintf("%v=%x", p.Addr, p.Bytes) }

func (h *damage) fails(read span, number int) bool {
	return h.LastRead > 0 && number > h.LastRead || slices.ContainsFunc(h.Holes, read.overlaps)
}

// changesValues reports whether anything that can be read is wrong.
func (h *damage) changesValues() bool { return len(h.Patches) > 0 || len(h.Regs) > 0 || h.Unknown != 0 }

// dependsOnLayout reports whether the reads that fail depend on which objects share a page.
func (h *damage) dependsOnLayout() bool {
	return h.LastRead > 0 || slices.ContainsFunc(h.Holes, func(hole span) bool { return hole.Size == target.PageSize })
}

// A damager makes up damage to what a clean walk has read.
type damager struct {
	*rand.Rand
	*readings
	stop *sampler.Snapshot
	// reads is how many reach the process in a clean walk.
	reads int
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (v *damager) damage() (h damage) {
	const mostBits = 4 // up to 16 faults at once, and usually few
	count := 1 + v.IntN(1<<v.IntN(mostBits+1))
	switch kind := v.IntN(20); {
	case kind < 5:
		for range 1 + count/4 {
			h.Holes = append(h.Holes, v.hole())
		}
	case kind < 6:
		h.LastRead = 1 + v.IntN(v.reads)
	case kind < 8:
		v.damageRegisters(&h)
	default:
		for range count {
			h.Patches = append(h.Patches, v.patch())
		}
		if kind == 8 {
			h.Holes = []span{v.hole()}
		}
	}
	return h
}

func (v *damager) field() span { return v.fieldOf(pick(v.Rand, v.bySite)) }

// fieldOf returns up to a word of what was read at a site.
func (v *damager) fieldOf(site []span) span {
	read := pick(v.Rand, site)
	if read.Size <= target.WordSize {
		return read
	}
	// Headers come first, and matter most.
	size, offset := 1<<v.IntN(4), v.IntN(1+v.IntN(read.Size))
	return span{read.Addr + target.Addr(offset-offset%size), size}
}

func (v *damager) hole() span {
	field := v.field()
	if v.IntN(2) == 0 {
		return span{field.Addr - field.Addr%target.PageSize, target.PageSize}
	}
	return field
}

func (v *damager) value(field span) target.Addr {
	var word [target.WordSize]byte
	_ = v.stop.ReadAt(word[:field.Size], field.Addr) // what cannot be read is zero
	return target.Addr(binary.LittleEndian.Uint64(word[:]))
}

func (v *damager) patch() patch {
	site := pick(v.Rand, v.bySite)
	field := v.fieldOf(site)
	return patch{field.Addr, binary.LittleEndian.AppendUint64(nil, uint64(v.wrong(site, field, v.value(field))))[:field.Size]}
}

// wrong returns another value for a field, often one that could be believed.
func (v *damager) wrong(site []span, field span, old target.Addr) target.Addr {
	const tagBits, boxBits, smiShift = 7, 0x1ffff << 47, 32
	bits := 8 * field.Size
	// An object begins a little below its field, and a pointer to it keeps its tags.
	pointerNear := func(addr target.Addr) target.Addr {
		return (addr-target.Addr(target.WordSize*v.IntN(1+v.IntN(12))))&^tagBits | old&(tagBits|boxBits)
	}
	switch v.IntN(12) {
	case 0:
		return 0
	case 1:
		return ^target.Addr(v.IntN(2))
	case 2:
		return 1<<(bits-1) - target.Addr(v.IntN(2))
	case 3:
		return 1<<v.IntN(bits) - target.Addr(v.IntN(2))
	case 4:
		return old ^ 1<<v.IntN(bits)
	case 5:
		return old.Add(int64(v.IntN(9)-4) << pick(v.Rand, []int{0, 3, smiShift}))
	case 6:
		return target.Addr(v.Uint64())
	case 7:
		return target.Addr(v.Uint32()>>v.IntN(16)) << pick(v.Rand, []int{0, smiShift % bits})
	case 8:
		return pointerNear(field.Addr)
	case 9:
		return pointerNear(v.field().Addr)
	case 10:
		// The same field of another object ties a list into a loop.
		return v.value(v.fieldOf(site))
	}
	return v.value(v.field())
}

func (v *damager) damageRegisters(h *damage) {
	arch, all := target.AMD64, slices.Sorted(maps.Keys(v.stop.Regs))
	h.Regs = map[target.Reg]target.Addr{}
	for range 1 + v.IntN(3) {
		reg := pick(v.Rand, []target.Reg{arch.PC, arch.PC, arch.SP, arch.FP, pick(v.Rand, all), pick(v.Rand, all)})
		switch old := v.stop.Regs[reg]; v.IntN(6) {
		case 0:
			h.Unknown |= target.SetOf(reg)
		case 1, 2:
			h.Regs[reg] = old.Add(int64(v.IntN(512) - 256))
		default:
			h.Regs[reg] = v.wrong(pick(v.Rand, v.bySite), span{old, target.WordSize}, old)
		}
	}
}
