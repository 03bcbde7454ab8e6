package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

func asARM64(file []byte) []byte {
	const machineOffset = 18
	binary.LittleEndian.PutUint16(file[machineOffset:], uint16(elf.EM_AARCH64))
	return file
}

// A kernel is how an arm64 one was built, and so how it lays out a process.
type kernel struct {
	addressBits int
	pageSize    uint64
	hasMaskNote bool
}

const (
	// As linkers have it on arm64, data lies far beyond the code, and at another offset.
	dataAddr, dataOffset = 0x4f000, 0xf000
	vdsoAddr             = 0x20000
	threadPointer        = 0x7654_3210
)

// core returns a process whose program lies high up, with the vDSO in its gap.
func (k kernel) core(t *testing.T) (p *Process, base target.Addr) {
	code := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Filesz: page, Memsz: page}
	data := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Off: dataOffset, Vaddr: dataAddr, Filesz: 8, Memsz: 8}
	image := func(size int, loads ...elf.Prog64) []byte {
		start := asARM64(encode(elfHeader(elf.ET_DYN, len(loads)), loads))
		return slices.Concat(start, make([]byte, size-len(start)))
	}
	file := image(dataOffset+page, code, data)
	path := write(t, filepath.Join(t.TempDir(), "program"), file)

	start := uint64(1)<<k.addressBits - 1<<20
	b := &builder{regions: []region{{start, file[:page]}, {start + vdsoAddr, image(page, code)}}}
	b.addThread(7, 11)
	b.notes = append(b.notes, note("LINUX", noteThreadPointer, encode(uint64(threadPointer)))...)
	if k.hasMaskNote {
		mask := uint64(1)<<55 - 1<<k.addressBits
		b.notes = append(b.notes, note("LINUX", noteSignatureMasks, encode(mask, mask))...)
	}
	b.add(noteAuxv, encode([]uint64{auxEntry, start, auxPageSize, k.pageSize, auxVDSO, start + vdsoAddr}))
	dataStart := start + dataAddr&^(k.pageSize-1)
	files := encode([]uint64{2, k.pageSize, start, start + k.pageSize, 0, dataStart, dataStart + k.pageSize, dataOffset / k.pageSize})
	b.add(noteFile, append(files, bytes.Repeat([]byte(path+"\x00"), 2)...))
	return openBytes(t, asARM64(b.bytes()), Options{}), target.Addr(start)
}

func TestARM64Kernels(t *testing.T) {
	for _, k := range []kernel{
		{39, 4 << 10, true}, {39, 4 << 10, false}, {47, 16 << 10, false}, {48, 4 << 10, true},
		{48, 4 << 10, false}, {52, 64 << 10, true}, {52, 64 << 10, false},
	} {
		p, base := k.core(t)
		if pointer, _ := p.Threads()[0].Regs.Get(target.TPIDR); pointer != threadPointer {
			t.Errorf("%+v: the thread pointer is %v", k, pointer)
		}
		space := object.NewSpace(p)
		defer space.Close()
		program, vdso := space.Module(base), space.Module(base+vdsoAddr)
		if len(space.Modules()) != 2 || program == nil || space.Module(base+dataAddr) != program ||
			vdso == nil || vdso.Path != target.VDSO || space.Module(base+vdsoAddr+page) != nil {
			t.Fatalf("%+v: wrong modules among %+v", k, p.mappings)
		}
		ret, signature := base+0x100, target.Addr(1)<<55-1<<k.addressBits
		for word, want := range map[target.Addr]target.Addr{
			ret: ret, ret | signature: ret, ret | 1<<k.addressBits: ret,
			0x4141414141414141: 0x4141414141414141, ret&^(1<<(k.addressBits-1)) | signature: ret&^(1<<(k.addressBits-1)) | signature,
		} {
			if got := unwind.StripSignature(space, word); got != want {
				t.Errorf("%+v: %v leads to %v, want %v", k, word, got, want)
			}
		}
	}
}
