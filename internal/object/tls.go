package object

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// A tlsLayout is glibc's thread-local storage on one architecture. The blocks of the
// program and of the libraries that it starts with lie beside the thread pointer.
// Others are on the heap, listed by module id in the thread's vector.
type tlsLayout struct {
	vector target.Addr // tcbhead_t.dtv
	// headerSize bytes at the pointer come before the blocks. Without any, those lie below it.
	headerSize uint64
}

var tlsLayouts = map[*target.Arch]tlsLayout{
	target.AMD64: {vector: 8},
	target.ARM64: {vector: 0, headerSize: 16},
}

const (
	vectorEntrySize = 16 // entry -1 holds the vector's length
	unallocated     = ^target.Addr(0)

	debugFirstLink = 8  // r_debug.r_map
	linkDynamic    = 16 // link_map.l_ld
	linkNext       = 24
	maxLinks       = 1 << 14

	// A _thread_db_ symbol describes a field: its bits, count and offset.
	describedOffset = 8
)

// ErrNoBlock means that a thread has not yet used a library's thread-local variables.
var ErrNoBlock = errors.New("the thread has not used the library's thread-local variables")

// ThreadBlock returns the address of the module's thread-local variables in
// the thread that has a thread pointer.
func (m *Module) ThreadBlock(pointer target.Addr) (target.Addr, error) {
	segment := m.header.Find(elf.PT_TLS)
	if segment == nil {
		return 0, fmt.Errorf("%s has no thread-local variables", m.Path)
	}
	layout, alignMask := tlsLayouts[m.space.Arch], max(segment.Align, 1)-1
	if m.isProgram() && layout.headerSize > 0 {
		return pointer + target.Addr(layout.headerSize+(segment.Vaddr-layout.headerSize)&alignMask), nil
	}
	if m.isProgram() {
		padding := -(segment.Vaddr + segment.Memsz) & alignMask
		return pointer - target.Addr(segment.Memsz+padding), nil
	}

	r := m.space.Mem.Reader()
	glibc := func(name string) target.Addr {
		symbol, owner := m.space.Lookup(name)
		if owner == nil {
			r.Failf("a library's thread-local variables can be found only with glibc's %s", name)
		}
		return symbol.Addr
	}
	link := r.Word(glibc("_r_debug") + debugFirstLink)
	for n := 0; r.Err() == nil && !m.Contains(r.Word(link+linkDynamic)); n++ {
		if link = r.Word(link + linkNext); link == 0 || n == maxLinks {
			r.Failf("%s is not on the dynamic linker's list", m.Path)
		}
	}
	field := func(name string) target.Addr {
		return r.Word(link + target.Addr(r.U32(glibc(name)+describedOffset)))
	}
	// Zero and negative offsets mark a block on the heap.
	if offset := field("_thread_db_link_map_l_tls_offset"); int64(offset) > 0 {
		if layout.headerSize > 0 {
			return pointer + offset, nil
		}
		return pointer - offset, nil
	}
	id, vector := field("_thread_db_link_map_l_tls_modid"), r.Word(pointer+layout.vector)
	var block target.Addr
	if id <= r.Word(vector-vectorEntrySize) {
		block = r.Word(vector + id*vectorEntrySize)
	}
	if r.Err() == nil && (block == 0 || block == unallocated) {
		return 0, ErrNoBlock
	}
	return block, r.Err()
}
