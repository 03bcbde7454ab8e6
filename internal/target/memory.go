package target

import (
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

	// Mapped tells memory that has been lost from an address that never was any. It may be nil.
	Mapped func(Addr) bool
	// watches counts the calls of Losing that are under way, and lost is the innermost's result.
	watches int
	lost    error
}

// NewMemory returns a cache in front of read, which is a Process's ReadAt.
func NewMemory(read func([]byte, Addr) error) *Memory {
	return &Memory{read: read, pages: map[Addr]*page{}}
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
		data = new(page)
		if m.read(data[:], base) != nil {
			data = nil
		}
		m.pages[base] = data
	}
	slot.base, slot.data = base, data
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
		if m.watches > 0 && m.lost == nil && m.Mapped != nil && m.Mapped(addr) {
			m.Lose(err)
		}
		return nil, err
	}
	return data, nil
}

// Losing runs work, and returns its first failure to read memory that the process
// has. It is for work that tests what a word is, and so takes a failed read for a
// no. A failure is given only to the innermost call.
func (m *Memory) Losing(work func()) error {
	outer := m.lost
	m.watches, m.lost = m.watches+1, nil
	defer func() { m.watches, m.lost = m.watches-1, outer }()
	work()
	return m.lost
}

// Lose passes a result of Losing on to the call of Losing that is now the innermost, if any.
func (m *Memory) Lose(lost error) {
	if m.watches > 0 && m.lost == nil {
		m.lost = lost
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
