package process

import (
	"sort"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// The engine reserves 2044 MiB for code, and maps pages of it as it needs them.
const minReservation = 1 << 30

// MaxCodeSize is far above what one compilation yields.
const MaxCodeSize = 32 << 20

// Mappings is the AddressSpace of a real target.
type Mappings struct {
	Space  *object.Space
	Engine *object.Module
	// reserved says, by the start of a mapping, whether it is part of the reservation.
	reserved target.Cache[addr, bool]
}

func (p *Mappings) IsMapped(at addr) bool {
	_, ok := p.Space.Mapping(at)
	return ok
}

func (p *Mappings) InEngine(at addr) bool { return p.Engine.Contains(at) }

func (p *Mappings) IsExecutable(at addr) bool { return p.Space.IsGenerated(at) }

func (p *Mappings) CodeFloor(at addr) (addr, bool) {
	if !p.IsExecutable(at) && !p.MayBePatched(at) {
		return 0, false
	}
	// The pages that are being patched may be any part of a block.
	start, _ := p.extent(at, func(m target.Mapping) bool { return m.Executable || p.isWritableCode(m) })
	return start, true
}

// MayBePatched reports whether an address may be in code that is writable, and so not executable.
func (p *Mappings) MayBePatched(at addr) bool {
	mapping, ok := p.Space.Mapping(at)
	return ok && p.isWritableCode(mapping)
}

// isWritableCode also holds for data that adjoins the reservation, so only a block proves code.
func (p *Mappings) isWritableCode(m target.Mapping) bool {
	isData := m.Path == "" && !m.Executable && !m.Reserved && !m.Inaccessible && !m.Presumed
	return isData && m.End-m.Start <= MaxCodeSize && p.InReservation(m.Start)
}

// InReservation reports whether an address is in the memory that is reserved for code.
func (p *Mappings) InReservation(at addr) bool {
	mapping, ok := p.Space.Mapping(at)
	return ok && p.reserved.Get(p.Space.Mem, mapping.Start, func() bool {
		start, end := p.extent(at, func(m target.Mapping) bool { return m.Path == "" })
		return end-start >= minReservation
	})
}

// extent returns the bounds of the run of adjoining mappings around at that are
// all alike.
func (p *Mappings) extent(at addr, alike func(target.Mapping) bool) (start, end addr) {
	all := p.Space.Mappings()
	low := sort.Search(len(all), func(i int) bool { return all[i].End > at })
	if low == len(all) || !all[low].Contains(at) || !alike(all[low]) {
		return at, at
	}
	high := low
	for low > 0 && all[low-1].End == all[low].Start && alike(all[low-1]) {
		low--
	}
	for high+1 < len(all) && all[high+1].Start == all[high].End && alike(all[high+1]) {
		high++
	}
	return all[low].Start, all[high].End
}
