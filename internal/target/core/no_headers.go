package core

import (
	"bytes"
	"debug/elf"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/target"
)

// qemu-user's cores list no files, and leave out every run of code that starts
// with an ELF header. So the files on this machine have to give the layouts. The
// auxiliary vector says where the program lies, and the dynamic linker's list
// where the libraries do. What the core holds of a file must agree with it.

// lacksHeaders tells a core that never had the first pages from one that a cut has taken them from.
func (p *Process) lacksHeaders() bool { return p.notes.loader != 0 && !p.Holds(p.notes.loader) }

// placeProgram returns the image of a program whose first page the core lacks, or nil.
func (p *Process) placeProgram() *image {
	if p.notes.entry == 0 {
		return nil
	}
	name := p.programName()
	paths := p.Files(name, nil)
	if p.options.Exe != "" {
		paths = []string{p.options.Exe}
	}
	return p.place(name, paths, func(file *image) target.Addr { return p.notes.entry - target.Addr(file.header.Entry) })
}

func (p *Process) placeLibrary(name string, bias target.Addr) *image {
	return p.place(name, p.Files(name, nil), func(*image) target.Addr { return bias })
}

// place returns the image of the first of paths that fits the core, or warns that none does.
func (p *Process) place(name string, paths []string, biasOf func(file *image) target.Addr) *image {
	var im *image
	found := openFirst(name, paths, func(path string, file *source) bool {
		if im = describe(file); im == nil || len(im.loads) == 0 {
			return false
		}
		im.first, im.file, im.placedFrom = target.Mapping{Start: biasOf(im) - im.header.Bias(0), Path: name}, file, path
		return p.placed[im.first.Start] == nil && p.fits(im)
	})
	if found.err != nil {
		if p.unplaced++; p.unplaced <= maxNamed {
			p.warnf("%v", found.err)
		}
		return nil
	}
	p.placed[im.first.Start] = im
	return im
}

// fits reports whether nothing in the core speaks against a placed file.
func (p *Process) fits(im *image) bool {
	bias, isFixed := im.bias(), elf.Type(im.header.Type) == elf.ET_EXEC
	if elf.Machine(im.header.Machine) != p.arch.Machine || bias%target.PageSize != 0 || isFixed && bias != 0 {
		return false
	}
	for _, segment := range im.header.Segments {
		addr, size := bias+target.Addr(segment.Vaddr), min(segment.Filesz, maxDynamicSize)
		both := func() (inCore, inFile []byte) {
			inCore, inFile = p.dumpedBytes(addr, int(size)), im.file.bytes(segment.Off, size)
			common := min(len(inCore), len(inFile))
			return inCore[:common], inFile[:common]
		}
		agrees := true
		switch elf.ProgType(segment.Type) {
		case elf.PT_LOAD:
			// Where a run of code starts with the file's, it is as long.
			run, want := p.segmentAt(addr), target.SegmentMapping("", addr, 0, segment.Memsz)
			agrees = !elfmatch.HasFlag(&segment, elf.PF_X) || run == nil || run.Filesz > 0 ||
				elfmatch.HasFlag(run, elf.PF_X) && target.Addr(run.Vaddr+run.Memsz) >= want.End
		case elf.PT_NOTE:
			agrees = bytes.Equal(both())
		case elf.PT_DYNAMIC:
			inCore, inFile := both()
			agrees = len(inCore) > 0 && elfmatch.SameDynamic(inCore, inFile, bias)
		case elf.PT_GNU_RELRO:
			agrees = !isFixed || im.hasSamePointers(both())
		}
		if !agrees {
			return false
		}
	}
	return true
}

// hasSamePointers compares the constant pointers into a static program's code,
// which nothing else identifies. Start-up changes a few of them.
func (im *image) hasSamePointers(inCore, inFile []byte) bool {
	const fewest, oneIn = 32, 8
	code, pointers, changed := im.loads[0], 0, 0
	for i := range len(inFile) / target.WordSize {
		if word := wordAt(inFile, i); uint64(word)-code.Vaddr < code.Memsz {
			if pointers++; word != wordAt(inCore, i) {
				changed++
			}
		}
	}
	isDynamic := im.header.Find(elf.PT_DYNAMIC) != nil
	return isDynamic || pointers < fewest || changed*oneIn <= pointers
}
