package target

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/jitbt/jitbt/internal/limits"
)

const (
	// PageSize is the unit in which memory is fetched and cached.
	PageSize = 4096
	// maxCachedPages bounds the cache at 16 MiB. A walk moves through a stack
	// once, so starting again when it is full costs little.
	maxCachedPages = 4096
	recentPages    = 64
)

// A ReadError says which address could not be read, and why.
type ReadError struct {
	Addr  Addr
	cause error
}

func (e *ReadError) Error() string { return fmt.Sprintf("cannot read %v: %v", e.Addr, e.cause) }
func (e *ReadError) Unwrap() error { return e.cause }

type page = [PageSize]byte

// Memory reads a process through a page cache. It is not safe for concurrent use.
type Memory struct {
	read func([]byte, Addr) error
	// pages holds nil for a page that cannot be read whole.
	pages map[Addr]*page
	// recent spares most reads the map look-up.
	recent [recentPages]struct {
		base Addr
		data *page
	}
	generation uint64
	// rehearsal is nil unless one is under way, or the last change of generation has ended one.
	rehearsal *rehearsal
	// earlier holds the pages that Steady has seen, spare is one that is not in use, and scratch is Steady's.
	earlier map[Addr]*page
	spare   *page
	scratch []byte

	// Mapped tells a read fault from an address that never was memory. It may be nil.
	Mapped func(Addr) bool
	// fault is the first since tracking last began.
	fault error
}

// NewMemory returns a cache in front of read, which is a Process's ReadAt.
func NewMemory(read func([]byte, Addr) error) *Memory {
	return &Memory{read: read, pages: map[Addr]*page{}}
}

// MemoryOf returns a memory that holds nothing but data, at an address.
func MemoryOf(data []byte, start Addr) *Memory {
	return NewMemory(func(into []byte, addr Addr) error {
		_, err := bytes.NewReader(data).ReadAt(into, int64(addr-start))
		return err
	})
}

// Invalidate drops everything cached, as the target may have changed.
func (m *Memory) Invalidate() {
	m.dropPages()
	m.generation++
}

// Generation changes with each Invalidate. What was derived from memory holds
// only as long as this does.
func (m *Memory) Generation() uint64 { return m.generation }

func (m *Memory) dropPages() {
	m.rehearsal = nil
	clear(m.pages)
	clear(m.recent[:])
}

func (m *Memory) page(base Addr) *page {
	if m.rehearsal != nil {
		m.rehearsal.note(base)
	}
	slot := &m.recent[base/PageSize%recentPages]
	if slot.data != nil && slot.base == base {
		return slot.data
	}
	data, seen := m.pages[base]
	if !seen {
		if len(m.pages) >= maxCachedPages && (m.rehearsal == nil || len(m.pages) >= m.rehearsal.maxPages) {
			m.dropPages()
		}
		data = m.fetch(base)
		m.pages[base] = data
	}
	slot.base, slot.data = base, data
	return data
}

// fetch reads a page. Most are the same from one sample to the next, and need no new memory.
func (m *Memory) fetch(base Addr) *page {
	if m.spare == nil {
		m.spare = new(page)
	}
	data := m.spare
	if m.read(data[:], base) != nil {
		return nil
	}
	if same := m.earlier[base]; same != nil && *same == *data {
		return same
	}
	m.spare = nil
	return data
}

// Bytes returns size bytes at addr. The caller must not change them.
func (m *Memory) Bytes(addr Addr, size int) ([]byte, error) {
	if size < 0 || size > limits.Read || addr+Addr(size) < addr {
		return nil, &ReadError{addr, fmt.Errorf("a size of %d bytes is out of range", size)}
	}
	offset := int(addr % PageSize)
	if offset+size <= PageSize {
		if data := m.page(addr - Addr(offset)); data != nil {
			return data[offset : offset+size : offset+size], nil
		}
	} else if size <= PageSize {
		base := addr - Addr(offset)
		if low, high := m.page(base), m.page(base+PageSize); low != nil && high != nil {
			return append(low[offset:], high[:offset+size-PageSize]...), nil
		}
	}
	// Large reads bypass the cache, and a cut core may hold only part of a page.
	if m.rehearsal != nil {
		m.rehearsal.note(uncached)
	}
	if err := limits.Afford(size); err != nil {
		return nil, &ReadError{addr, err}
	}
	data := make([]byte, size)
	if err := m.read(data, addr); err != nil {
		err = &ReadError{addr, err}
		if m.fault == nil && m.Mapped != nil && m.Mapped(addr) {
			m.fault = err
		}
		return nil, err
	}
	return data, nil
}

// TrackReadFaults runs work, and returns its first read fault: a failure to read memory
// that the process has, as when a core lacks it. A failed read must not count as a mismatch.
// The walk tracks all that a runtime does and doubts the calls, so a runtime needs
// this only where it would otherwise take a wrong turn.
func (m *Memory) TrackReadFaults(work func()) error {
	fault := m.Probe(work)
	m.NoteFault(fault)
	return fault
}

// Probe is TrackReadFaults for work whose faults cost nothing, or are reported in
// full by its caller. Whoever is tracking does not hear of them.
func (m *Memory) Probe(work func()) error {
	outer := m.fault
	m.fault = nil
	defer func() { m.fault = outer }()
	work()
	return m.fault
}

// HasFaulted reports whether the work that is being tracked has met a read fault so far.
func (m *Memory) HasFaulted() bool { return m.fault != nil }

// ProbeWord is Word within a Probe.
func (m *Memory) ProbeWord(addr Addr) (Addr, error) {
	outer := m.fault
	word, err := m.Word(addr)
	m.fault = outer
	return word, err
}

// NoteFault counts a fault again, for work that uses a result which met it earlier. It may be nil.
func (m *Memory) NoteFault(fault error) {
	if m.fault == nil {
		m.fault = fault
	}
}

// Uint reads an unsigned integer of 1 to 8 bytes.
func (m *Memory) Uint(addr Addr, size int) (uint64, error) {
	data, err := m.Bytes(addr, size)
	if len(data) == 4 {
		return uint64(binary.LittleEndian.Uint32(data)), nil
	}
	var word [WordSize]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:]), err
}

// Word reads an address.
func (m *Memory) Word(addr Addr) (Addr, error) {
	data, err := m.Bytes(addr, WordSize)
	if err != nil {
		return 0, err
	}
	return Addr(binary.LittleEndian.Uint64(data)), nil
}
