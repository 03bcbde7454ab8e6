package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A tlsLayout is thread-local storage on one architecture. The program's block lies
// beside the thread pointer, as the ABI says. The C library has a record for each
// thread there too, which leads to a vector of all blocks by module id.
type tlsLayout struct {
	// headerSize bytes at the pointer come before the blocks, and the thread's record lies
	// below it. Without any, the record is at the pointer and the blocks lie below.
	headerSize uint64
	// Where the address of the vector lies, from the pointer.
	glibcVector, muslVector int64
	// muslValues finds, in the code of musl's pthread_getspecific, where the address of a
	// thread's values lies. No symbol says that, and it has changed between releases.
	muslValues func(code []byte) (offset int64, ok bool)
}

var tlsLayouts = map[*target.Arch]tlsLayout{
	target.AMD64: {glibcVector: 8, muslVector: 8, muslValues: func(code []byte) (int64, bool) {
		_, rest, _ := bytes.Cut(code, []byte{0x48, 0x8b, 0x80}) // mov OFFSET(%rax), %rax
		c := decode.At(rest, 0)
		return c.Int(4), !c.Failed()
	}},
	target.ARM64: {headerSize: 16, glibcVector: 0, muslVector: -8, muslValues: func(code []byte) (int64, bool) {
		for c := decode.At(code, 0); c.More(); {
			if word := uint32(c.Uint(4)); word&0xffe00c00 == 0xf8400000 { // ldur Xt, [Xn, #OFFSET]
				return int64(int32(word<<11) >> 23), true
			}
		}
		return 0, false
	}},
}

const (
	debugFirstLink = 8  // r_debug.r_map
	linkDynamic    = 16 // link_map.l_ld
	linkNext       = 24

	// An entry of glibc's vector, of its table of keys and of a thread's values has two words.
	glibcEntrySize    = 16
	glibcUnallocated  = ^target.Addr(0)
	glibcKeysPerBlock = 32
	glibcMaxKeys      = 1024
	muslMaxKeys       = 128
)

// ErrNoBlock means that a thread has not yet used a library's thread-local variables.
var ErrNoBlock = errors.New("the thread has not used the library's thread-local variables")

// A libcReader reads the C library's records of one thread.
type libcReader struct {
	*target.Reader
	tlsLayout
	space   *Space
	pointer target.Addr
}

func (s *Space) libcReader(pointer target.Addr) libcReader {
	return libcReader{s.Mem.Reader(), tlsLayouts[s.Arch], s, pointer}
}

// libcSymbols remembers look-ups for one version of the modules. Each
// searches the program's whole table first, and one thread may need many.
type libcSymbols struct {
	version int
	found   map[string]ownedSymbol
}

type ownedSymbol struct {
	Symbol
	owner *Module
}

func (s *Space) libcSymbol(name string) (Symbol, *Module) {
	if s.libc.found == nil || s.libc.version != s.version {
		s.libc = libcSymbols{s.version, map[string]ownedSymbol{}}
	}
	found, known := s.libc.found[name]
	if !known {
		found.Symbol, found.owner = s.Lookup(name)
		s.libc.found[name] = found
	}
	return found.Symbol, found.owner
}

func (r libcReader) glibcSymbol(name string) target.Addr {
	symbol, owner := r.space.libcSymbol(name)
	if owner == nil {
		r.Failf("the C library is not musl, and lacks glibc's %s", name)
	}
	return symbol.Addr
}

// glibcField returns an offset from the descriptions that glibc has for debuggers: bits, count and offset.
func (r libcReader) glibcField(name string) target.Addr {
	return target.Addr(r.U32(r.glibcSymbol("_thread_db_"+name) + 8))
}

// findLink returns a module's record in the dynamic linker's list, and shows visit those before it.
func (r libcReader) findLink(m *Module, debug target.Addr, visit func(dynamic target.Addr)) target.Addr {
	link := r.Word(debug + debugFirstLink)
	for n := 0; r.Err() == nil && !m.Contains(r.Word(link+linkDynamic)); n++ {
		visit(r.Word(link + linkDynamic))
		if link = r.Word(link + linkNext); link == 0 || n == limits.Modules {
			r.Failf("%s is not on the dynamic linker's list", m.Path)
		}
	}
	return link
}

// ThreadBlock returns the address of the module's thread-local variables in the thread
// that has a thread pointer. For a library it searches symbols, so keep the result for a stop.
func (m *Module) ThreadBlock(pointer target.Addr) (target.Addr, error) {
	segment := m.header.Find(elf.PT_TLS)
	if segment == nil {
		return 0, fmt.Errorf("%s has no thread-local variables", m.Path)
	}
	r, alignMask := m.space.libcReader(pointer), max(segment.Align, 1)-1
	var block target.Addr
	if m.isProgram() && r.headerSize > 0 {
		block = pointer + target.Addr(r.headerSize+(segment.Vaddr-r.headerSize)&alignMask)
	} else if m.isProgram() {
		padding := -(segment.Vaddr + segment.Memsz) & alignMask
		block = pointer - target.Addr(segment.Memsz+padding)
	} else if debug, musl := m.space.Lookup("_dl_debug_addr"); musl != nil {
		block = r.muslBlock(m, r.Word(debug.Addr))
	} else {
		block = r.glibcBlock(m)
	}
	if block == 0 || block == glibcUnallocated {
		r.Fail(ErrNoBlock)
	}
	return block, r.Err()
}

// ThreadBlockSize returns how many bytes the module's thread-local variables take.
func (m *Module) ThreadBlockSize() target.Addr {
	if segment := m.header.Find(elf.PT_TLS); segment != nil {
		return target.Addr(segment.Memsz)
	}
	return 0
}

func (r libcReader) glibcBlock(m *Module) target.Addr {
	link := r.findLink(m, r.glibcSymbol("_r_debug"), func(target.Addr) {})
	// Zero and negative offsets mark a block on the heap. Others lie beside the program's.
	switch offset := r.Word(link + r.glibcField("link_map_l_tls_offset")); {
	case int64(offset) > 0 && r.headerSize > 0:
		return r.pointer + offset
	case int64(offset) > 0:
		return r.pointer - offset
	}
	id, vector := r.Word(link+r.glibcField("link_map_l_tls_modid")), r.Word(r.pointer+target.Addr(r.glibcVector))
	if length := r.Word(vector - glibcEntrySize); id > length {
		return 0
	}
	return r.Word(vector + id*glibcEntrySize)
}

// muslBlock counts its way to the module's id. musl numbers from 1 the modules that have
// thread-local variables, in the order of its list, and never unloads one.
func (r libcReader) muslBlock(m *Module, debug target.Addr) target.Addr {
	id := target.Addr(1)
	r.findLink(m, debug, func(dynamic target.Addr) {
		if earlier := r.space.Module(dynamic); earlier == nil || earlier.header.Segments == nil {
			r.Failf("the headers of the module at %v are missing, so the module id of %s is unknown", dynamic, m.Path)
		} else if segment := earlier.header.Find(elf.PT_TLS); segment != nil && segment.Memsz > 0 {
			id++
		}
	})
	vector := r.Word(r.pointer + target.Addr(r.muslVector))
	if length := r.Word(vector); id > length {
		return 0
	}
	return r.Word(vector + id*target.WordSize)
}

// ThreadSpecific returns what pthread_getspecific would in the thread that has a thread
// pointer: zero if the key is unset or deleted. It searches symbols, so keep the result for a stop.
func (s *Space) ThreadSpecific(pointer target.Addr, key uint32) (target.Addr, error) {
	r := s.libcReader(pointer)
	// Only musl has one function under both names.
	if get, libc := s.libcSymbol("tss_get"); libc != nil {
		if alias, _ := libc.Lookup("pthread_getspecific"); alias.Addr == get.Addr {
			return r.muslSpecific(get, target.Addr(key)), r.Err()
		}
	}
	return r.glibcSpecific(target.Addr(key)), r.Err()
}

func (r libcReader) muslSpecific(get Symbol, key target.Addr) target.Addr {
	const maxCodeSize = 64
	offset, ok := r.muslValues(r.Bytes(get.Addr, int(min(get.Size, maxCodeSize))))
	if !ok {
		r.Failf("musl's pthread_getspecific has instructions that are not supported")
	} else if key >= muslMaxKeys {
		r.Failf("musl has no pthread key %d", uint64(key))
	}
	if values := r.Word(r.pointer + target.Addr(offset)); values != 0 {
		return r.Word(values + key*target.WordSize)
	}
	return 0
}

func (r libcReader) glibcSpecific(key target.Addr) target.Addr {
	if key >= glibcMaxKeys {
		r.Failf("glibc has no pthread key %d", uint64(key))
	}
	thread := r.pointer
	if r.headerSize > 0 {
		thread -= target.Addr(r.U32(r.glibcSymbol("_thread_db_sizeof_pthread")))
	}
	block := r.Word(thread + r.glibcField("pthread_specific") + key/glibcKeysPerBlock*target.WordSize)
	// A value and its key both open with a count, which deleting the key raises in the key alone.
	entry := block + key%glibcKeysPerBlock*glibcEntrySize
	if block == 0 || r.Word(entry) != r.Word(r.glibcSymbol("__pthread_keys")+key*glibcEntrySize) {
		return 0
	}
	return r.Word(entry + target.WordSize)
}
