package target

import (
	"errors"
	"testing"
)

// pages is a process whose readable pages are each filled with one byte.
type pages map[Addr]byte

func (p pages) read(data []byte, addr Addr) error {
	for i := range data {
		fill, mapped := p[(addr+Addr(i))&^(PageSize-1)]
		if data[i] = fill; !mapped {
			return errors.New("not mapped")
		}
	}
	return nil
}

func (p pages) ReadPages(data []byte, bases []Addr) (n int) {
	for n < len(bases) && p.read(data[n*PageSize:][:PageSize], bases[n]) == nil {
		n++
	}
	return n
}

func TestReloadTellsWhatHasChanged(t *testing.T) {
	const steady, other, changing, going, coming = 1 * PageSize, 2 * PageSize, 3 * PageSize, 5 * PageSize, 7 * PageSize
	process := pages{steady: 1, other: 2, changing: 3, going: 5}
	m := NewMemory(process.read)
	m.Rehearse(1 << 20)
	read := func(addr Addr, size int) Footprint { return m.Footprint(func() { m.Bytes(addr, size) }) }
	stays := map[Footprint]bool{
		read(steady, 8): true, read(other-4, 8): true,
		read(changing-4, 8): false, read(going, 8): false, read(coming, 8): false, read(steady, 2*PageSize): false,
	}
	process[changing], process[coming] = 4, 7
	delete(process, going)
	m.Reload(process)
	for footprint, want := range stays {
		if m.Unchanged(footprint) != want {
			t.Errorf("the footprint %v: want %v", m.rehearsal.read[footprint.from:footprint.to], want)
		}
	}
	for base, want := range map[Addr]uint64{steady: 1, changing: 4, going: 0, coming: 7} {
		if got, err := m.Uint(base, 1); got != want || (err != nil) != (want == 0) {
			t.Errorf("at %v: got %d, %v, want %d", base, got, err, want)
		}
	}
	m.Invalidate()
	for footprint := range stays {
		if m.Unchanged(footprint) {
			t.Error("a footprint outlasts the pause")
		}
	}
}

func TestFromCacheSeesOnlyThePause(t *testing.T) {
	const fetched, other = 1 * PageSize, 2 * PageSize
	process := pages{fetched: 1, other: 2}
	m := NewMemory(process.read)
	m.Rehearse(1 << 20)
	m.Bytes(fetched, 1)
	process[fetched] = 3
	if m.Reload(process); !m.Reloaded() {
		t.Fatal("the cache does not count as reloaded")
	}
	process[fetched] = 4
	m.FromCache(func() {
		if got, err := m.Uint(fetched, 1); got != 3 || err != nil {
			t.Errorf("got %d, %v, want what the pause saw", got, err)
		}
		if got, err := m.Uint(other, 1); !errors.Is(err, errNotFetched) {
			t.Errorf("got %d, %v from a process that has run on", got, err)
		}
	})
	if got, err := m.Uint(other, 1); got != 2 {
		t.Errorf("afterwards: got %d, %v", got, err)
	}
}
