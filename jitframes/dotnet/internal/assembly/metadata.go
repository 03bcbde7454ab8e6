package assembly

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// Metadata is a set of tables with their heaps, of an assembly or of a portable PDB.
type Metadata struct {
	whole, strings, blobs, pdb Span

	rows   [maxTables]uint32
	sorted uint64
	starts [maxTables]addr
	// columns has the offset of each column of a table, and then the size of a row.
	columns [maxTables][]uint8
}

// ReadMetadata reads the headers of the metadata in whole.
func ReadMetadata(r *target.Reader, whole Span) *Metadata {
	const magic, versionSizeAt, maxStreams, maxName = 0x424a5342, 12, 16, 32
	m := &Metadata{whole: whole}
	if r.U32(whole.Start) != magic {
		r.Failf("there is no metadata at %v", whole.Start)
	}
	at := whole.Start + versionSizeAt + 4 + addr(r.U32(whole.Start+versionSizeAt))
	count := min(r.U16(at+2), maxStreams)
	at += 4
	var tables Span
	for range count {
		stream, name := SpanOf(whole.Start+addr(r.U32(at)), r.U32(at+4)), r.CString(at+8, maxName)
		if at += 8 + addr(len(name)+4)&^3; stream.End > whole.End {
			r.Failf("the metadata at %v is cut short", whole.Start)
		}
		switch name {
		case "#~", "#-":
			tables = stream
		case "#Strings":
			m.strings = stream
		case "#Blob":
			m.blobs = stream
		case "#Pdb":
			m.pdb = stream
		}
	}
	m.placeTables(r, tables)
	return m
}

func (m *Metadata) placeTables(r *target.Reader, stream Span) {
	const flagsAt, presentAt, sortedAt, countsAt, hasExtraWord = 6, 8, 16, 24, 0x40
	if stream.Start == stream.End {
		r.Failf("the metadata at %v has no tables", m.whole.Start)
	}
	flags, at := r.U8(stream.Start+flagsAt), stream.Start+countsAt
	m.sorted = r.U64(stream.Start + sortedAt)
	for present := r.U64(stream.Start + presentAt); present != 0; present &= present - 1 {
		m.rows[bits.TrailingZeros64(present)], at = r.U32(at), at+4
	}
	if flags&hasExtraWord != 0 {
		at += 4
	}
	for t, columns := range schema {
		offsets := make([]uint8, len(columns)+1)
		for i, c := range columns {
			offsets[i+1] = offsets[i] + c.width(&m.rows, flags)
		}
		m.starts[t], m.columns[t] = at, offsets
		at += addr(m.rows[t]) * addr(offsets[len(columns)])
	}
	if at > stream.End {
		r.Failf("the tables of the metadata at %v are cut short", m.whole.Start)
	}
}

// MatchesReader reports whether the runtime's own reader of some metadata, whose bytes are record, was set up for
// metadata of this shape. It has copied the tables' lengths, the size of the whole, and the places of that and of the
// heaps. These may be in another mapping of the same file.
func (m *Metadata) MatchesReader(record []byte) bool {
	order := binary.LittleEndian
	has := func(value any) bool {
		data, _ := binary.Append(nil, order, value)
		return bytes.Contains(record, data)
	}
	for rest := record; len(rest) >= 2*target.WordSize; rest = rest[target.WordSize:] {
		moved, size := addr(order.Uint64(rest))-m.whole.Start, addr(order.Uint32(rest[target.WordSize:]))
		if moved%target.PageSize == 0 && size == m.whole.End-m.whole.Start && has(m.strings.Start+moved) && has(m.blobs.Start+moved) {
			return has(m.rows[:assemblyTables])
		}
	}
	return false
}

// cell reads one column of a row. Rows count from one.
func (m *Metadata) cell(r *target.Reader, t table, row uint32, column int) uint32 {
	if row-1 >= m.rows[t] {
		r.Failf("table %#x of the metadata has no row %d", t, row)
		return 0
	}
	offsets := m.columns[t]
	at := m.starts[t] + addr(row-1)*addr(offsets[len(offsets)-1]) + addr(offsets[column])
	return uint32(r.Uint(at, int(offsets[column+1]-offsets[column])))
}

// inHeap returns the address of an entry.
func inHeap(r *target.Reader, heap Span, index uint32) addr {
	if !heap.Contains(heap.Start + addr(index)) {
		r.Failf("the metadata's heap at %v has no entry %#x", heap.Start, index)
	}
	return heap.Start + addr(index)
}

func (m *Metadata) text(r *target.Reader, index uint32) string {
	at := inHeap(r, m.strings, index)
	return r.CString(at, int(min(m.strings.End-at, limits.Name)))
}

func (m *Metadata) blob(r *target.Reader, index uint32) []byte {
	const longestSize = 4
	at := inHeap(r, m.blobs, index)
	in := decode.At(r.Bytes(at, int(min(m.blobs.End-at, longestSize))), 0)
	size, _ := compressed(&in)
	if at += addr(in.Pos()); in.Failed() || addr(size) > m.blobs.End-at {
		r.Failf("the metadata's blob %#x is cut short", index)
	}
	return r.Bytes(at, int(size))
}

// compressed takes an integer of ECMA-335 II.23.2, and says how many bits it has room for.
func compressed(in *decode.Cursor) (n uint32, width int) {
	n, more, width := uint32(in.U8()), 0, 7
	switch {
	case n >= 0xc0:
		n, more, width = n&0x1f, 3, 29
	case n >= 0x80:
		n, more, width = n&0x3f, 1, 14
	}
	for range more {
		n = n<<8 | uint32(in.U8())
	}
	return n, width
}
