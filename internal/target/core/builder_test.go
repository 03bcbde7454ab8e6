package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	page        = target.PageSize
	programBase = 0x400000
	stackBase   = 0x7000000
)

func encode(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func note(owner string, kind elf.NType, data []byte) []byte {
	pad := func(b []byte) []byte { return slices.Concat(b, make([]byte, -len(b)&3)) }
	return encode(uint32(len(owner)+1), uint32(len(data)), uint32(kind), pad([]byte(owner+"\x00")), pad(data))
}

func elfHeader(kind elf.Type, segments int) elf.Header64 {
	return elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1},
		Type:  uint16(kind), Machine: uint16(elf.EM_X86_64), Phoff: headerSize, Phnum: uint16(min(segments, manySegments)),
	}
}

// program returns an ELF file of three pages: headers, code and data.
func program(buildID string) []byte {
	load := func(n uint64, flags elf.ProgFlag) elf.Prog64 {
		return elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(flags), Off: n * page, Vaddr: n * page, Filesz: page, Memsz: page}
	}
	id := note("GNU", 3 /* NT_GNU_BUILD_ID */, []byte(buildID))
	start := encode(elfHeader(elf.ET_DYN, 4), load(0, elf.PF_R), load(1, elf.PF_R|elf.PF_X), load(2, elf.PF_R|elf.PF_W),
		elf.Prog64{Type: uint32(elf.PT_NOTE), Off: headerSize + 4*segmentSize, Filesz: uint64(len(id))}, id)
	return slices.Concat(start, make([]byte, page-len(start)), filled('c', page), filled('d', page))
}

func filled(b byte, size int) []byte { return bytes.Repeat([]byte{b}, size) }

type region struct {
	addr uint64
	data []byte
}

// A builder makes a core.
type builder struct {
	notes     []byte
	regions   []region
	notesLast bool
}

// crashed describes a process that runs program("one") from path. Its core
// holds the program's first page and two pages of stack.
func crashed(path string) *builder {
	b := &builder{regions: []region{{programBase, program("one")[:page]}, {stackBase, filled('s', 2*page)}}}
	b.addThread(7, 11)
	b.add(noteAuxv, encode([]uint64{auxEntry, programBase + page}))
	files := encode([]uint64{3, page})
	for n := range uint64(3) {
		files = append(files, encode([]uint64{programBase + n*page, programBase + (n+1)*page, n})...)
	}
	b.add(noteFile, append(files, bytes.Repeat([]byte(path+"\x00"), 3)...))
	return b
}

func (b *builder) add(kind elf.NType, data []byte) {
	b.notes = append(b.notes, note("CORE", kind, data)...)
}

func (b *builder) addThread(id int, signal byte) {
	status := make([]byte, 336)
	status[statusSignal] = signal
	binary.LittleEndian.PutUint32(status[statusThread:], uint32(id))
	b.add(elf.NT_PRSTATUS, status)
}

func (b *builder) bytes() []byte {
	segments := make([]elf.Prog64, 1+len(b.regions))
	var body []byte
	place := func(data []byte) uint64 {
		body = append(body, data...)
		return uint64(headerSize + len(segments)*segmentSize + len(body) - len(data))
	}
	segments[0] = elf.Prog64{Type: uint32(elf.PT_NOTE), Filesz: uint64(len(b.notes))}
	if !b.notesLast {
		segments[0].Off = place(b.notes)
	}
	for i, r := range b.regions {
		size := uint64(len(r.data))
		segments[1+i] = elf.Prog64{Type: uint32(elf.PT_LOAD), Off: place(r.data), Vaddr: r.addr, Filesz: size, Memsz: size}
	}
	if b.notesLast {
		segments[0].Off = place(b.notes)
	}
	return encode(elfHeader(elf.ET_CORE, len(segments)), segments, body)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

func open(t testing.TB, path string, options Options) *Process {
	t.Helper()
	p, err := Open(path, options)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func openBytes(t testing.TB, data []byte, options Options) *Process {
	t.Helper()
	return open(t, write(t, filepath.Join(t.TempDir(), "core"), data), options)
}

// inMemory returns a core that is still to be parsed.
func inMemory(data []byte) *Process {
	return &Process{core: &source{bytes.NewReader(data), uint64(len(data))}}
}

func (p *Process) bytes() []byte { return p.core.bytes(0, p.core.size) }

// read returns the text at addr, or why there is none.
func read(p *Process, addr target.Addr, size int) string {
	data := make([]byte, size)
	if err := p.ReadAt(data, addr); err != nil {
		return err.Error()
	}
	return string(data)
}
