package heap

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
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
		first := h.extentOf(r, script)
		trailer := u32Size * addr(r.U8(b.Start-1)>>trailerCountShift&trailerCountMask)
		notes := r.Bytes(b.End, int(b.Data+addr(r.U32(l.NotesEnd.At(r, b.Data)))-trailer-b.End))
		if r.Err() != nil {
			return Body{}, r.Err()
		} else if h.Layout.Borrowed {
			b.lines, err = h.probedLines(script, notes, first, b.End-b.Start)
		} else {
			b.lines, err = decodeNotes(&h.Layout.Notes, notes, first.line, first.column)
		}
		return b, err
	})
}

func (h *Heap) immutableData(r *target.Reader, script addr) addr {
	l := &h.Layout.Script
	return r.Word(l.ImmutableData.At(r, r.Word(l.SharedData.At(r, script))))
}

// An extent is the part of its source that a script is, in the source's units.
type extent struct {
	start, end   int
	line, column int // of the start, as the engine counts them
}

func (h *Heap) extentOf(r *target.Reader, script addr) extent {
	l := &h.Layout.Script
	start := l.SourceStart.At(r, script)
	e := extent{start: int(r.U32(start)), end: int(r.U32(start + u32Size)), line: int(r.U32(l.FirstLine.At(r, script)))}
	if l.FirstColumn.Known() {
		e.column = int(r.U32(l.FirstColumn.At(r, script)))
	}
	return e
}

// SetLine gives a call the line and column of a bytecode offset, unless err says why that is unknown.
func (h *Heap) SetLine(call *unwind.Call, c *Callee, offset addr, err error) Place {
	var b Body
	if err == nil {
		b, err = h.BodyOf(c.Script)
	}
	if err == nil && offset >= b.End-b.Start {
		err = errors.New("the frame's place is outside its script's bytecode")
	}
	if err != nil {
		call.Doubt(unwind.Line, err)
		return Place{Offset: offset}
	}
	at := b.lines.at(uint32(offset))
	if call.Line = at.line; h.Layout.Script.FirstColumn.Known() && at.column > 0 {
		// Only the first line is likely to have other scripts' code, of which the notes say nothing.
		call.Column, call.OnLongLine = int(at.column), at.isLong || at.line == b.lines[0].line && h.startsOnLongLine(c.Script)
	}
	return Place{offset, true}
}

func (h *Heap) startsOnLongLine(script addr) bool {
	return h.longLines.Get(h.Mem, script, func() (isLong bool) {
		// The frame is whole without it.
		_ = h.Mem.Probe(func() {
			if from, err := h.originOf(script); err == nil {
				isLong = from.source.isLongAt(from.extent.start)
			}
		})
		return isLong
	})
}

// probedLines decodes source notes with a borrowed layout. Every neighbour whose
// format fits must give the same lines.
func (h *Heap) probedLines(script addr, notes []byte, first extent, codeLength addr) (found lineTable, err error) {
	// Four offsets into the source precede a script's first line.
	r := h.Mem.Reader()
	offsets := h.Layout.Script.FirstLine.At(r, script) - 4*u32Size
	start, end, outerStart, outerEnd := r.U32(offsets), r.U32(offsets+u32Size), r.U32(offsets+2*u32Size), r.U32(offsets+3*u32Size)
	if first.line == 0 || !slices.IsSorted([]uint32{outerStart, start, end, outerEnd}) || start == end {
		return nil, errors.New("this version's scripts are not laid out like any known")
	}
	// A script cannot have more lines than characters.
	outside := func(at lineStart) bool {
		return at.offset > uint64(codeLength) || at.line > first.line+int(outerEnd-outerStart)
	}
	for _, l := range h.Layout.Neighbours {
		lines, err := decodeNotes(&l.Notes, notes, first.line, first.column)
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
