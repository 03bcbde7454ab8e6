package assembly

import (
	"debug/pe"
	"encoding/binary"
	"slices"
	"strings"
)

// A writer makes metadata whose indexes all have two bytes. It shares nothing with the reader's schema.
type writer struct {
	strings, blobs []byte
	tables         [maxTables][][]byte
	pdb            []byte
}

func pack(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func packUnsigned(values ...int) (data []byte) {
	for _, n := range values {
		switch {
		case n < 1<<7:
			data = append(data, byte(n))
		case n < 1<<14:
			data = binary.BigEndian.AppendUint16(data, uint16(n)|0x8000)
		default:
			data = binary.BigEndian.AppendUint32(data, uint32(n)|0xc000_0000)
		}
	}
	return data
}

// packSigned rotates the sign into the lowest bit.
func packSigned(n int) []byte {
	rotated := func(bits int) int { return n<<1&(1<<bits-1) | n>>63&1 }
	switch {
	case -1<<6 <= n && n < 1<<6:
		return []byte{byte(rotated(7))}
	case -1<<13 <= n && n < 1<<13:
		return binary.BigEndian.AppendUint16(nil, uint16(rotated(14))|0x8000)
	}
	return binary.BigEndian.AppendUint32(nil, uint32(rotated(29))|0xc000_0000)
}

func newWriter() *writer { return &writer{strings: []byte{0}, blobs: []byte{0}} }

func (w *writer) text(s string) uint16 {
	defer func() { w.strings = append(append(w.strings, s...), 0) }()
	return uint16(len(w.strings))
}

func (w *writer) blob(data []byte) uint16 {
	defer func() { w.blobs = slices.Concat(w.blobs, packUnsigned(len(data)), data) }()
	return uint16(len(w.blobs))
}

func (w *writer) row(t table, cells ...any) uint16 {
	w.tables[t] = append(w.tables[t], pack(cells...))
	return uint16(len(w.tables[t]))
}

func (w *writer) addType(namespace, name string) uint16 {
	return w.row(typeDef, uint32(0), w.text(name), w.text(namespace), uint16(0), uint16(1), uint16(len(w.tables[methodDef])+1))
}

func (w *writer) addMethod(name string) uint16 {
	return w.row(methodDef, uint32(0), uint16(0), uint16(0), w.text(name), uint16(0), uint16(1))
}

func (w *writer) addDocument(path string) uint16 {
	name := []byte{'/'}
	for part := range strings.SplitSeq(path, "/") {
		name = append(name, packUnsigned(int(w.blob([]byte(part))))...)
	}
	return w.row(document, w.blob(name), [3]uint16{})
}

func (w *writer) bytes(sorted uint64) []byte {
	var present uint64
	var counts, rows []byte
	for t, list := range w.tables {
		if list != nil {
			present, counts, rows = present|1<<t, append(counts, pack(uint32(len(list)))...), append(rows, slices.Concat(list...)...)
		}
	}
	streams := [][]byte{slices.Concat(pack(uint32(0), [4]byte{2, 0, 0, 1}, present, sorted), counts, rows), w.strings, w.blobs, w.pdb}
	const headerSize = 24 + 4*8 + 4 + 12 + 8 + 8
	header, at := pack([]byte("BSJB"), uint64(0), uint32(4), []byte("v4\x00\x00"), uint16(0), uint16(len(streams))), headerSize
	for i, name := range []string{"#~\x00\x00", "#Strings\x00\x00\x00\x00", "#Blob\x00\x00\x00", "#Pdb\x00\x00\x00\x00"} {
		header, at = append(header, pack(uint32(at), uint32(len(streams[i])), []byte(name))...), at+len(streams[i])
	}
	return append(header, slices.Concat(streams...)...)
}

// The one section of a wrapped assembly lies at these offsets, in its file and in memory.
const sectionStored, sectionMapped = 0x200, 0x2000

// wrap makes an assembly of metadata, with a debug directory that names a PDB.
func wrap(metadata []byte, id PDBID, path string) []byte {
	const cliSize, entrySize, peAt = 72, 28, 0x40
	codeView := pack([]byte("RSDS"), id[:16], uint32(1), []byte(path+"\x00"))
	const codeViewAt = sectionMapped + cliSize + entrySize
	section := pack(uint64(cliSize), uint32(codeViewAt+len(codeView)), uint32(len(metadata)), [cliSize - 16]byte{},
		uint32(0), id[16:], uint16(0x100), uint16(0x504d), uint32(2), uint32(len(codeView)), uint32(codeViewAt), uint32(0), codeView, metadata)
	optional := pe.OptionalHeader32{Magic: 0x10b, SizeOfImage: uint32(sectionMapped + len(section))}
	optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR] = pe.DataDirectory{VirtualAddress: sectionMapped, Size: cliSize}
	optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_DEBUG] = pe.DataDirectory{VirtualAddress: sectionMapped + cliSize, Size: entrySize}
	headers := pack([]byte("MZ"), [peAt - 6]byte{}, uint32(peAt), []byte("PE\x00\x00"),
		pe.FileHeader{NumberOfSections: 1, SizeOfOptionalHeader: uint16(binary.Size(optional))}, optional,
		pe.SectionHeader32{VirtualAddress: sectionMapped, SizeOfRawData: uint32(len(section)), PointerToRawData: sectionStored})
	return slices.Concat(headers, make([]byte, sectionStored-len(headers)), section)
}
