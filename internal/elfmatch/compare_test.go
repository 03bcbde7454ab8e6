package elfmatch

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	page = target.PageSize
	base = 0x7000_0000
	// A library has a page each of headers, code and data. Its last page, with the notes, lies further on in memory.
	codeAt, dataAt, notesAt, notesAddr = page, 2 * page, 3 * page, 9 * page
)

var librarySegments = []elf.Prog64{
	{Type: uint32(elf.PT_LOAD), Filesz: page, Memsz: page},
	{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_X), Off: codeAt, Vaddr: codeAt, Filesz: page, Memsz: page},
	{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_W), Off: dataAt, Vaddr: dataAt, Filesz: page, Memsz: page},
	{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_W), Off: notesAt, Vaddr: notesAddr, Filesz: page, Memsz: page},
	{Type: uint32(elf.PT_GNU_RELRO), Off: dataAt, Vaddr: dataAt, Filesz: page, Memsz: page},
	{Type: uint32(elf.PT_NOTE), Off: notesAt, Vaddr: notesAddr, Filesz: 20},
}

// library returns a file with pointers to functions of a size, with bias added to them.
func library(id string, code byte, functions, size int, bias uint64) []byte {
	data := make([]byte, 4*page)
	header := elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1}, Phoff: headerSize, Phnum: uint16(len(librarySegments))}
	_, _ = binary.Encode(data, binary.LittleEndian, header)
	_, _ = binary.Encode(data[headerSize:], binary.LittleEndian, librarySegments)
	copy(data[codeAt:], bytes.Repeat([]byte{code}, page))
	for i := range functions {
		binary.LittleEndian.PutUint64(data[dataAt+8*i:], bias+uint64(codeAt+i*size))
	}
	copy(data[notesAt:], "\x04\x00\x00\x00\x04\x00\x00\x00\x03\x00\x00\x00GNU\x00"+id)
	return data
}

// holding returns a process that holds the pages of a library which have these offsets.
func holding(loaded []byte, offsets ...uint64) Process {
	return Process{
		Held: func(addr target.Addr, size int) []byte {
			for _, load := range librarySegments[:4] {
				if skip := uint64(addr) - base - load.Vaddr; skip < page && slices.Contains(offsets, load.Off) {
					return loaded[load.Off+skip:][:size]
				}
			}
			return nil
		},
		Mapping: func(target.Addr) (target.Mapping, bool) { return target.Mapping{}, false },
	}
}

func fileOf(data []byte) File {
	file := File{Read: func(offset, size uint64) []byte {
		rest := data[min(offset, uint64(len(data))):]
		return rest[:min(size, uint64(len(rest)))]
	}}
	file.Header, _ = ReadHeader(func(offset uint64, size int) ([]byte, error) { return file.Read(offset, uint64(size)), nil })
	return file
}

func TestCompare(t *testing.T) {
	many, few := library("aaaa", 'c', 40, 16, base), library("aaaa", 'c', 3, 16, base)
	patched := slices.Clone(few)
	patched[codeAt] = 0xcc
	for name, test := range map[string]struct {
		file    []byte
		process Process
		want    Verdict
	}{
		"same id":         {library("aaaa", 'c', 3, 16, 0), holding(few, notesAt), Same},
		"other id":        {library("bbbb", 'c', 40, 16, 0), holding(many, 0, codeAt, dataAt, notesAt), Different},
		"same code":       {library("aaaa", 'c', 3, 16, 0), holding(few, codeAt), Same},
		"other code":      {library("aaaa", 'd', 3, 16, 0), holding(few, codeAt), Different},
		"a breakpoint":    {library("aaaa", 'c', 3, 16, 0), holding(patched, codeAt), Unverified},
		"many pointers":   {library("aaaa", 'c', 40, 16, 0), holding(many, dataAt), Same},
		"moved functions": {library("aaaa", 'c', 40, 32, 0), holding(many, dataAt), Different},
		"few pointers":    {library("aaaa", 'c', 3, 16, 0), holding(few, 0, dataAt), Unverified},
		"nothing held":    {library("aaaa", 'c', 40, 16, 0), holding(many), Unverified},
	} {
		if got := Compare(fileOf(test.file), test.process, target.Mapping{Start: base}); got != test.want {
			t.Errorf("%s: got verdict %d, want %d", name, got, test.want)
		}
	}
}

// withDamagedHeaders must neither panic nor hang, nor trust a file without evidence.
func withDamagedHeaders(t *testing.T, headers []byte) {
	data := library("bbbb", 'd', 40, 32, 0)
	copy(data[:page], headers)
	if fileOf(data).Header == nil {
		return
	}
	if Compare(fileOf(data), holding(data), target.Mapping{Start: base}) == Same {
		t.Error("a process that holds nothing vouches for a file")
	}
	process := holding(data, 0, codeAt, dataAt)
	Compare(fileOf(data), process, target.Mapping{Start: base})
	MovedStarts([]target.Mapping{{Start: base, End: base + dataAt}, {Start: base + dataAt, End: base + notesAt, Offset: dataAt, Path: "/a"}}, process.Held)
	StrayBuildID(headers)
}

func TestDamagedHeaders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		headers := library("aaaa", 'c', 0, 0, 0)[:headerSize+56*len(librarySegments)]
		for range 1 + random.IntN(8) {
			headers[random.IntN(len(headers))] = byte(random.Uint32())
		}
		withDamagedHeaders(t, headers)
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add(library("aaaa", 'c', 0, 0, 0)[:512])
	f.Fuzz(withDamagedHeaders)
}
