package heap

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

const u32Size = 4

// A Body is a script's bytecode and its lines.
type Body struct {
	decode.Range[addr]
	Data  addr // the ImmutableScriptData
	lines lineTable
}

// BodyOf reads a script's body.
func (h *Heap) BodyOf(script addr) (Body, error) {
	// The byte before the bytecode counts the u32 that lie between the notes and NotesEnd.
	const trailerCountShift, trailerCountMask = 4, 3
	return h.bodies.Get(h.Mem, script, func() (b Body, err error) {
		l, r := &h.Layout.Script, h.Mem.Reader()
		b.Data = h.immutableData(r, script)
		b.Start = l.Bytecode.At(r, b.Data)
		b.End = b.Start + addr(r.U32(l.CodeLength.At(r, b.Data)))
		firstLine := int(r.U32(l.FirstLine.At(r, script)))
		trailer := u32Size * addr(r.U8(b.Start-1)>>trailerCountShift&trailerCountMask)
		notes := r.Bytes(b.End, int(b.Data+addr(r.U32(l.NotesEnd.At(r, b.Data)))-trailer-b.End))
		if r.Err() != nil {
			return Body{}, r.Err()
		} else if h.Layout.Borrowed {
			b.lines, err = h.probedLines(script, notes, firstLine, b.End-b.Start)
		} else {
			b.lines, err = decodeNotes(&h.Layout.Notes, notes, firstLine)
		}
		return b, err
	})
}

func (h *Heap) immutableData(r *target.Reader, script addr) addr {
	l := &h.Layout.Script
	return r.Word(l.ImmutableData.At(r, r.Word(l.SharedData.At(r, script))))
}

// LineAt turns a bytecode offset into a line.
func (h *Heap) LineAt(script, offset addr) (int, error) {
	b, err := h.BodyOf(script)
	if err != nil {
		return 0, err
	}
	if offset >= b.End-b.Start {
		return 0, errors.New("the frame's place is outside its script's bytecode")
	}
	return b.lines.lineAt(uint32(offset)), nil
}

// probedLines decodes source notes with a borrowed layout. Every neighbour whose
// format fits must give the same lines.
func (h *Heap) probedLines(script addr, notes []byte, firstLine int, codeLength addr) (found lineTable, err error) {
	// Four offsets into the source precede a script's first line.
	r := h.Mem.Reader()
	extent := h.Layout.Script.FirstLine.At(r, script) - 4*u32Size
	start, end, outerStart, outerEnd := r.U32(extent), r.U32(extent+u32Size), r.U32(extent+2*u32Size), r.U32(extent+3*u32Size)
	if firstLine == 0 || !slices.IsSorted([]uint32{outerStart, start, end, outerEnd}) || start == end {
		return nil, errors.New("this version's scripts are not laid out like any known")
	}
	// A script cannot have more lines than characters.
	outside := func(at lineStart) bool {
		return at.offset > uint64(codeLength) || at.line > firstLine+int(outerEnd-outerStart)
	}
	for _, l := range h.Layout.Neighbours {
		lines, err := decodeNotes(&l.Notes, notes, firstLine)
		if err != nil || slices.ContainsFunc(lines, outside) {
			continue
		}
		if found != nil && !slices.Equal(found, lines) {
			return nil, errors.New("the script's source notes can be read in two ways")
		}
		found = lines
	}
	if found == nil {
		return nil, errors.New("this version's source notes are not of any known format")
	}
	return found, nil
}
