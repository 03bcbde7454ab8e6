package target

import (
	"maps"
	"slices"
)

// Long work on a live process is done twice, to keep its pause short. A rehearsal
// runs while the process does, and fills the cache. In the pause, Reload fetches
// the same pages in bulk, and what was read from those that have not changed
// need not be read again.

const (
	// pagesAtOnce fit in a CPU's cache.
	pagesAtOnce = 64
	// uncached stands in a footprint for a read that did not go through the cache. No page starts there.
	uncached Addr = 1
)

type rehearsal struct {
	maxPages int
	// read lists the pages of all footprints. The open one starts at from, which is negative if there is none.
	read []Addr
	from int
	// changed is nil until Reload.
	changed map[Addr]bool
}

func (r *rehearsal) note(base Addr) {
	if r.from >= 0 && (len(r.read) == r.from || r.read[len(r.read)-1] != base) {
		r.read = append(r.read, base)
	}
}

// A Footprint says which pages a part of a rehearsal has read.
type Footprint struct {
	of       *rehearsal
	from, to int
}

// Rehearse starts a rehearsal, for which the cache may grow to size bytes.
func (m *Memory) Rehearse(size int) {
	m.Invalidate()
	m.rehearsal = &rehearsal{maxPages: size / PageSize, from: -1}
}

// Rehearsing reports whether a rehearsal is under way.
func (m *Memory) Rehearsing() bool { return m.rehearsal != nil && m.rehearsal.changed == nil }

// Footprint runs work in a rehearsal. Values that it takes from a Cache leave no trace.
func (m *Memory) Footprint(work func()) Footprint {
	r := m.rehearsal
	from := len(r.read)
	r.from = from
	work()
	r.from = -1
	return Footprint{r, from, len(r.read)}
}

// Unchanged reports whether Reload has found a footprint's pages as they were.
func (m *Memory) Unchanged(f Footprint) bool {
	r := m.rehearsal
	return r != nil && r == f.of && r.changed != nil && !slices.ContainsFunc(r.read[f.from:f.to], func(base Addr) bool { return r.changed[base] })
}

// A PageReader is a Process that can read many pages at once.
type PageReader interface {
	// ReadPages fills data with the pages at bases, and returns how many it has read before the first failure.
	ReadPages(data []byte, bases []Addr) int
}

// Reload is Invalidate at the end of a rehearsal.
func (m *Memory) Reload(process PageReader) {
	if !m.Rehearsing() {
		m.Invalidate()
		return
	}
	changed, fresh := map[Addr]bool{uncached: true}, make([]byte, pagesAtOnce*PageSize)
	for bases := slices.Sorted(maps.Keys(m.pages)); len(bases) > 0; {
		some := bases[:min(len(bases), pagesAtOnce)]
		// What could not be read is not tried again, as that might wait for a thread that is stopped.
		if lost := slices.IndexFunc(some, func(base Addr) bool { return m.pages[base] == nil }); lost >= 0 {
			some = some[:lost]
		}
		n := process.ReadPages(fresh, some)
		for i, base := range some[:n] {
			if now := (*page)(fresh[i*PageSize:]); *now != *m.pages[base] {
				m.pages[base], changed[base] = new(*now), true
			}
		}
		if n == 0 {
			delete(m.pages, bases[0])
			changed[bases[0]], n = true, 1
		}
		bases = bases[n:]
	}
	clear(m.recent[:])
	m.rehearsal.changed = changed
	m.generation++
}
