package assembly

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A PDB has the lines of an assembly's methods.
type PDB struct {
	mem    *target.Memory
	tables *Metadata
}

// ErrOtherBuild means that a PDB was written with another build of the assembly.
var ErrOtherBuild = errors.New("it is for another build of the assembly")

// OpenPDB reads the portable PDB that lies at whole, if it is the one with this id.
func OpenPDB(mem *target.Memory, whole Span, id PDBID) (*PDB, error) {
	r := mem.Reader()
	tables := ReadMetadata(r, whole)
	if tables.pdb.Start == tables.pdb.End {
		r.Failf("it is not a portable PDB")
	}
	if !bytes.Equal(r.Bytes(tables.pdb.Start, len(id)), id[:]) {
		r.Fail(ErrOtherBuild)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return &PDB{mem, tables}, nil
}

// ReadPDB is OpenPDB for a file.
func ReadPDB(file io.ReaderAt, size int64, id PDBID) (*PDB, error) {
	return OpenPDB(FileMemory(file, size), Span{End: addr(size)}, id)
}

// FileMemory has each byte of a file at its offset. Its last page is filled with zeros.
func FileMemory(file io.ReaderAt, size int64) *target.Memory {
	return target.NewMemory(func(data []byte, at addr) error {
		if at >= addr(size) || at+addr(len(data)) > addr(size+target.PageSize) {
			return io.ErrUnexpectedEOF
		}
		stored := min(len(data), int(addr(size)-at))
		clear(data[stored:])
		_, err := file.ReadAt(data[:stored], int64(at))
		return err
	})
}

// UnpackPDB is OpenPDB for one that is embedded in its assembly.
func UnpackPDB(packed []byte, id PDBID) (*PDB, error) {
	const magic = 0x4244504d
	in := decode.At(packed, 0)
	isPDB, size := in.Uint(4) == magic, in.Uint(4)
	if !isPDB || size > limits.Read || size > limits.SectionRatio*uint64(len(packed)) {
		return nil, errors.New("it is damaged or too large")
	}
	if err := limits.Afford(int(size)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(flate.NewReader(bytes.NewReader(in.Bytes(in.Left()))), data); err != nil {
		return nil, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	return ReadPDB(bytes.NewReader(data), int64(size), id)
}

// A Place is where a statement was written. What is unknown is empty.
type Place struct {
	File string
	Line int
}

// A Stretch is the offsets in a method's IL from First to Last.
type Stretch struct{ First, Last int }

// Place returns where a stretch of a method was written. It has no line if the stretch has several.
// As in the runtime's traces, code that the compiler has added counts for the statement before it.
func (p *PDB) Place(method uint32, code Stretch) (Place, error) {
	r, m := p.mem.Reader(), p.tables
	if m.rows[methodLines] == 0 {
		return Place{}, nil
	}
	points := m.cell(r, methodLines, method, linesPoints)
	if points == 0 {
		return Place{}, r.Err()
	}
	in := decode.At(m.blob(r, points), 0)
	source, line := findPoint(&in, m.cell(r, methodLines, method, linesDocument), code)
	r.Fail(in.Err())
	if place := (Place{m.documentName(r, source), line}); r.Err() == nil {
		return place, nil
	}
	return Place{}, fmt.Errorf("the PDB's lines cannot be read: %w", r.Err())
}

// findPoint goes through a method's sequence points, each of which is written as its distance from the last.
// current is the method's document, or zero if it has several.
func findPoint(in *decode.Cursor, current uint32, code Stretch) (source uint32, line int) {
	unsigned := func() uint32 {
		n, _ := compressed(in)
		return n
	}
	signed := func() int {
		n, width := compressed(in)
		return int(n>>1) - int(n&1)<<(width-1)
	}
	if unsigned(); current == 0 { // the first is the signature of the locals
		current = unsigned()
	}
	source = current
	for at, isFirst := 0, true; in.More(); isFirst = false {
		step := unsigned()
		if step == 0 && !isFirst {
			current = unsigned()
			continue
		}
		if at += int(step); at > code.Last {
			break
		}
		if lines, columns := unsigned(), unsigned(); lines == 0 && columns == 0 {
			continue // hidden
		}
		if line == 0 {
			line = int(unsigned())
		} else if moved := signed(); at > code.First && (moved != 0 || current != source) {
			return source, 0
		} else {
			line += moved
		}
		unsigned() // the column
		source = current
	}
	return source, max(line, 0)
}

// documentName joins the parts of a path, which documents share.
func (m *Metadata) documentName(r *target.Reader, row uint32) string {
	in := decode.At(m.blob(r, m.cell(r, document, row, documentName)), 0)
	separator := bytes.Trim(in.Bytes(1), "\x00")
	var path []byte
	for count := 0; in.More() && r.Err() == nil; count++ {
		if count > 0 {
			path = append(path, separator...)
		}
		part, _ := compressed(&in)
		if path = append(path, m.blob(r, part)...); len(path) > limits.Name || count > limits.Name {
			r.Failf("a document's name is too long")
		}
	}
	r.Fail(in.Err())
	return string(path)
}
