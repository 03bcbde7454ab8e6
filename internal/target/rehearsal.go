package target

import (
	"errors"
	"runtime"
	"slices"
	"sync"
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

// Reloaded reports whether the cache has all that was read in a rehearsal and since, as of the Reload.
func (m *Memory) Reloaded() bool { return m.rehearsal != nil && m.rehearsal.changed != nil }

var errNotFetched = errors.New("it was not fetched while the process was paused")

// FromCache runs work on the memory of a pause that has ended. A page that is not in the cache
// cannot be read. Only a read of more than a page, which is never cached, goes to the process.
func (m *Memory) FromCache(work func()) {
	read := m.read
	defer func() { m.read = read }()
	m.read = func(data []byte, addr Addr) error {
		if len(data) <= PageSize {
			return errNotFetched
		}
		return read(data, addr)
	}
	work()
}

// Footprint runs work, and notes what it reads if a rehearsal is under way. Values that it takes from a Cache leave no trace.
func (m *Memory) Footprint(work func()) Footprint {
	if !m.Rehearsing() {
		work()
		return Footprint{}
	}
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
	// ReadPages fills data with the pages at bases, and returns how many it has read before the first
	// failure. Several goroutines may call it at once.
	ReadPages(data []byte, bases []Addr) int
}

// Reload is Invalidate at the end of a rehearsal. It uses all CPUs, as the process needs none.
func (m *Memory) Reload(process PageReader) {
	if !m.Rehearsing() {
		m.Invalidate()
		return
	}
	changed := map[Addr]bool{uncached: true}
	bases := make([]Addr, 0, len(m.pages))
	for base, data := range m.pages {
		if data != nil {
			bases = append(bases, base)
		} else {
			// It is not tried again here, as that might wait for a thread that is stopped.
			changed[base] = true
			delete(m.pages, base)
		}
	}
	slices.Sort(bases)
	parts := slices.Collect(slices.Chunk(bases, max(pagesAtOnce, len(bases)/runtime.GOMAXPROCS(0)+1)))
	changes := make([]map[Addr]*page, len(parts))
	var workers sync.WaitGroup
	for i, part := range parts {
		workers.Go(func() { changes[i] = m.changesAt(process, part) })
	}
	workers.Wait()
	for _, some := range changes {
		for base, data := range some {
			if m.pages[base], changed[base] = data, true; data == nil {
				delete(m.pages, base)
			}
		}
	}
	clear(m.recent[:])
	m.rehearsal.changed = changed
	m.generation++
}

// changesAt returns those of the cached pages at bases that differ now, with nil for one that cannot be read.
func (m *Memory) changesAt(process PageReader, bases []Addr) map[Addr]*page {
	changes, fresh := map[Addr]*page{}, make([]byte, pagesAtOnce*PageSize)
	for len(bases) > 0 {
		n := process.ReadPages(fresh, bases[:min(len(bases), pagesAtOnce)])
		for i, base := range bases[:n] {
			if now := (*page)(fresh[i*PageSize:]); *now != *m.pages[base] {
				changes[base] = new(*now)
			}
		}
		if n == 0 {
			changes[bases[0]], n = nil, 1
		}
		bases = bases[n:]
	}
	return changes
}
