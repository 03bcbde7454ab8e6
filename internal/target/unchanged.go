package target

import (
	"bytes"
	"slices"
)

// An uncachedRead is one that did not go through the pages of the cache.
type uncachedRead struct {
	addr Addr
	data []byte
}

// Steady runs work just after an Invalidate, and reports whether all that has been
// read since is still the same. Then it would come out the same again, which is slower to
// find out. fixed names addresses whose reads give a copy, and so cannot change.
func (m *Memory) Steady(process PageReader, fixed func(Addr) bool, work func()) bool {
	var uncached []uncachedRead
	read, generation, reads := m.read, m.generation, 0
	defer func() { m.read = read }()
	m.read = func(data []byte, addr Addr) error {
		err := read(data, addr)
		reads++
		if err == nil && (len(data) != PageSize || addr%PageSize != 0) {
			uncached = append(uncached, uncachedRead{addr, data})
		}
		return err
	}
	work()
	if m.generation != generation || len(m.pages)+reads > maxCachedPages {
		return false // the cache may have lost some
	}
	if m.scratch == nil {
		m.scratch, m.earlier = make([]byte, pagesAtOnce*PageSize), map[Addr]*page{}
	} else if len(m.earlier) > maxCachedPages/4 {
		clear(m.earlier)
	}
	var bases []Addr
	for base, data := range m.pages {
		m.earlier[base] = data
		if data != nil && !fixed(base) && !fixed(base+PageSize-1) {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	for some := range slices.Chunk(bases, pagesAtOnce) {
		if process.ReadPages(m.scratch, some) != len(some) {
			return false
		}
		for i, base := range some {
			if *(*page)(m.scratch[i*PageSize:]) != *m.pages[base] {
				return false
			}
		}
	}
	for _, earlier := range uncached {
		now := m.scratch[:min(len(earlier.data), len(m.scratch))]
		if read(now, earlier.addr) != nil || !bytes.Equal(now, earlier.data) {
			return false
		}
	}
	return true
}
