// Package assembly reads .NET assemblies: the PE shell, the names in ECMA-335 metadata, and the lines in portable PDBs.
//
// It reads through a target.Memory, which may be a process or stand for a file, and only the rows that are asked for.
// debug/pe gives the headers' types, but its reader refuses the machine number of ReadyToRun images. go-winmd and
// saferwall/pe need a whole file and know no portable PDB, so neither served.
package assembly

import (
	"debug/pe"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

type addr = target.Addr

// A Span is a piece of memory.
type Span = decode.Range[addr]

// SpanOf returns size bytes from start.
func SpanOf(start addr, size uint32) Span { return Span{Start: start, End: start + addr(size)} }

// An Image is a PE file in memory.
type Image struct {
	Base addr
	// Mapped means that each section lies at its address. Otherwise the image is a copy of the file.
	Mapped bool
	// Header tells builds apart: its time stamp is a hash of the content, or else the time of the build.
	Header pe.FileHeader
	// Size is that of the mapped image.
	Size uint32

	directories [16]pe.DataDirectory
	sections    []pe.SectionHeader32
}

// read fills a struct of fixed size, and returns the address after it.
func read(r *target.Reader, at addr, into any) addr {
	size := binary.Size(into)
	if data := r.Bytes(at, size); r.Err() == nil {
		_, _ = binary.Decode(data, binary.LittleEndian, into) // the size fits
	}
	return at + addr(size)
}

// ReadImage reads the headers at base.
func ReadImage(r *target.Reader, base addr, mapped bool) *Image {
	const dosMagic, headerPointer, peMagic, magic64, maxSections = 0x5a4d, 0x3c, 0x4550, 0x20b, 96
	im := &Image{Base: base, Mapped: mapped}
	header := base + addr(r.U32(base+headerPointer))
	if r.U16(base) != dosMagic || r.U32(header) != peMagic {
		r.Failf("there is no assembly at %v", base)
	}
	optional := read(r, header+4, &im.Header)
	if r.U16(optional) == magic64 {
		var h pe.OptionalHeader64
		read(r, optional, &h)
		im.Size, im.directories = h.SizeOfImage, h.DataDirectory
	} else {
		var h pe.OptionalHeader32
		read(r, optional, &h)
		im.Size, im.directories = h.SizeOfImage, h.DataDirectory
	}
	im.sections = make([]pe.SectionHeader32, min(im.Header.NumberOfSections, maxSections))
	read(r, optional+addr(im.Header.SizeOfOptionalHeader), im.sections)
	return im
}

// FileOffset returns where the file has what is mapped at an offset from the base, and how much of its section follows.
func (im *Image) FileOffset(offset uint32) (stored, left uint32) {
	for i, section := range im.sections {
		if i == 0 && offset < min(section.VirtualAddress, section.PointerToRawData) {
			return offset, section.PointerToRawData - offset
		}
		if within := offset - section.VirtualAddress; within < section.SizeOfRawData {
			return section.PointerToRawData + within, section.SizeOfRawData - within
		}
	}
	return 0, 0
}

// span returns the memory that a directory describes.
func (im *Image) span(r *target.Reader, d pe.DataDirectory) Span {
	stored, left := im.FileOffset(d.VirtualAddress)
	if d.Size > left {
		r.Failf("the assembly at %v has nothing at %#x", im.Base, d.VirtualAddress)
	}
	if im.Mapped {
		stored = d.VirtualAddress
	}
	return SpanOf(im.Base+addr(stored), d.Size)
}

// Metadata returns where the assembly's metadata lies.
func (im *Image) Metadata(r *target.Reader) Span {
	const directoryAt = 8
	var metadata pe.DataDirectory
	read(r, im.span(r, im.directories[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR]).Start+directoryAt, &metadata)
	return im.span(r, metadata)
}

// A PDBID is what an assembly and its PDB have in common.
type PDBID [20]byte

// Symbols says which PDB belongs to an assembly.
type Symbols struct {
	ID PDBID
	// Path is where the compiler wrote it. It is empty if there is none.
	Path string
	// Embedded is the packed PDB, if the assembly has it.
	Embedded Span
}

// Symbols reads the debug directory.
func (im *Image) Symbols(r *target.Reader) (found Symbols) {
	const codeView, embeddedPDB, maxEntries, maxPath = 2, 17, 64, 4096
	// A ReadyToRun image also has an entry for its native code, which lacks this version.
	const portable = 0x504d
	const guidAt, guidSize, pathAt = 4, 16, 24
	var entry struct {
		_, Stamp     uint32
		_, Minor     uint16
		Type, Size   uint32
		Address, Raw uint32
	}
	list := im.span(r, im.directories[pe.IMAGE_DIRECTORY_ENTRY_DEBUG])
	for at, count := list.Start, 0; at < list.End && count < maxEntries && r.Err() == nil; count++ {
		at = read(r, at, &entry)
		switch data := (pe.DataDirectory{VirtualAddress: entry.Address, Size: entry.Size}); {
		case entry.Type == codeView && entry.Minor == portable:
			record := im.span(r, data).Start
			copy(found.ID[:], r.Bytes(record+guidAt, guidSize))
			binary.LittleEndian.PutUint32(found.ID[guidSize:], entry.Stamp)
			found.Path = r.CString(record+pathAt, maxPath)
		case entry.Type == embeddedPDB:
			found.Embedded = im.span(r, data)
		}
	}
	return found
}
