package dwarfcfi

import (
	"errors"
	"fmt"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
)

// An Entry is a frame description entry (FDE): the rules for one range of
// code, usually a function.
type Entry struct {
	Start, End uint64 // End is the first address past the code

	// Signal marks a signal trampoline. The pc that it recovers is where its
	// caller was interrupted, not a return address.
	Signal bool

	table        *Table
	cie          *cie
	offset       uint64
	instructions cursor
}

func (e Entry) covers(pc uint64) bool { return e.Start <= pc && pc < e.End }

type recordKind int

const (
	terminatorRecord recordKind = iota
	cieRecord
	fdeRecord
)

const (
	dwarf64Escape = 0xffffffff // a length that announces a 64-bit length

	// Some linkers move the entry of a discarded function to address -1 or -2.
	firstTombstone = math.MaxUint64 - 1
)

// A record is the framing that CIEs and FDEs share. Offsets are from the start
// of the section.
type record struct {
	kind         recordKind
	offset, next uint64
	cieOffset    uint64 // of an FDE's CIE
	body         cursor
}

func (t *Table) recordAt(offset uint64) (record, error) {
	c := cursor{decode.At(t.section.Data, offset), t.section.Addr}
	length, idSize := c.Uint(4), uint64(4)
	if length == dwarf64Escape {
		length = c.Uint(8)
		if t.section.Format == DebugFrame { // .eh_frame keeps its short id
			idSize = 8
		}
	}
	idOffset := c.Pos()
	rec := record{offset: offset, next: idOffset + length, body: c.sub(length)}
	if length == 0 {
		return rec, c.Err()
	}

	id := rec.body.Uint(idSize)
	isCIE := id == 0
	rec.cieOffset = idOffset - id
	if t.section.Format == DebugFrame {
		isCIE = id == math.MaxUint64>>(64-8*idSize)
		rec.cieOffset = id
	}
	rec.kind = fdeRecord
	if isCIE {
		rec.kind = cieRecord
	}
	return rec, rec.body.Err()
}

// EntryAt returns the entry at an offset in the section. It serves where only
// some entries count, as when a JIT registers them one by one.
func (t *Table) EntryAt(offset uint64) (Entry, error) {
	rec, err := t.recordAt(offset)
	if err != nil {
		return Entry{}, t.damaged(offset, err)
	}
	if rec.kind != fdeRecord {
		return Entry{}, t.damaged(offset, errors.New("not an FDE"))
	}
	return t.decodeEntry(rec)
}

func (t *Table) decodeEntry(rec record) (Entry, error) {
	common, err := t.cieAt(rec.cieOffset)
	if err != nil {
		return Entry{}, t.damaged(rec.offset, fmt.Errorf("CIE at offset %#x: %w", rec.cieOffset, err))
	}
	c := rec.body
	c.Bytes(common.segmentSize)
	start := c.pointer(common.addrEncoding, t.bases(0))
	end := start + c.number(common.addrEncoding)
	if common.augmented {
		c.Block() // only exception handling needs what is here
	}
	if start >= firstTombstone {
		end = start
	} else if end < start {
		c.Fail(errors.New("code runs past the end of the address space"))
	}
	if c.Err() != nil {
		return Entry{}, t.damaged(rec.offset, c.Err())
	}
	return Entry{
		Start: start, End: end, Signal: common.signal,
		table: t, cie: common, offset: rec.offset, instructions: c,
	}, nil
}
