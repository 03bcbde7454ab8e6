package jitcode

import (
	"errors"
	"sort"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// A BaselineScript and an IonScript are followed by their tables. A field has a table's
// offset, and the next table's follows it. An index holds pairs of u32, sorted by the first.
const (
	u32Size, pairSize = 4, 8
	bytecodeMask      = 1<<28 - 1 // of the second half of a Baseline return entry
)

// ErrNotAtCall is the error for a pc that an index lacks.
var ErrNotAtCall = errors.New("the engine keeps lines only for calls that can run script")

// Bounds returns where one of an object's tables lies.
func Bounds(r *target.Reader, object addr, field *layout.Field) (start, end addr) {
	at := field.At(r, object)
	return object + addr(r.U32(at)), object + addr(r.U32(at+u32Size))
}

// Table reads one of an object's tables. Memory refuses a size that is negative or absurd.
func (m *Map) Table(r *target.Reader, object addr, field *layout.Field) []byte {
	table, err := m.tables.Get(m.Mem, field.At(r, object), func() ([]byte, error) {
		own := m.Mem.Reader()
		start, end := Bounds(own, object, field)
		return own.Bytes(start, int(end-start)), own.Err()
	})
	r.Fail(err)
	return table
}

// LookUp finds a code offset in one of an object's indexes.
func (m *Map) LookUp(object addr, field *layout.Field, key addr) (uint32, error) {
	r := m.Mem.Reader()
	start, end := Bounds(r, object, field)
	count := int((max(start, end) - start) / pairSize)
	i := sort.Search(count, func(i int) bool { return addr(r.U32(start+addr(i)*pairSize)) >= key })
	pair := start + addr(i)*pairSize
	if i == count || addr(r.U32(pair)) != key {
		r.Fail(ErrNotAtCall)
	}
	return r.U32(pair + u32Size), r.Err()
}

// BaselineOffset returns the bytecode offset of the call in Baseline code that returns to resume.
func (b *Block) BaselineOffset(baselineScript, resume addr) (addr, error) {
	entry, err := b.m.LookUp(baselineScript, &b.m.Layout.Baseline.Returns, resume-b.Start)
	return addr(entry & bytecodeMask), err
}

// BaselineCallsAt reports whether the code of a BaselineScript makes a call at a bytecode offset.
func (m *Map) BaselineCallsAt(baselineScript addr, offset uint32) bool {
	pairs := decode.At(m.Table(m.Mem.Reader(), baselineScript, &m.Layout.Baseline.Returns), 0)
	for pairs.Left() >= pairSize {
		if uint32(pairs.Uint(pairSize)>>32)&bytecodeMask == offset {
			return true
		}
	}
	return false
}
