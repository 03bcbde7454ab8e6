package wasm

import (
	"cmp"
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

const maxInlinedCallers, maxHashBits = 64, 22

// A point is a place in the bytecode of a function.
type point struct{ function, bytecode uint32 }

// A row is one call or trap in its table.
type row struct {
	columns *layout.Sites
	table   addr
	index   int
}

func (c *Code) findRow(r *target.Reader, columns *layout.Sites, table, pc addr) (row, bool) {
	pcs := readVector(r, columns.PCs.At(r, table), c.layout.SiteSize.Get(r))
	pcOf := func(at addr) addr { return c.base + addr(r.U32(columns.PC.At(r, at))) }
	i := pcs.last(func(at addr) bool { return pcOf(at) <= pc })
	return row{columns, table, i}, i >= 0 && pcOf(pcs.at(i)) == pc && r.Err() == nil
}

// trapRow finds the instruction at pc among those that may trap.
func (c *Code) trapRow(r *target.Reader, pc addr) (row, bool) {
	for kind := range c.layout.TrapKinds.Get(r) {
		if found, ok := c.findRow(r, &c.layout.Traps, c.tables+addr(kind*c.layout.TrapTableSize.Get(r)), pc); ok {
			return found, true
		}
	}
	return row{}, false
}

// points returns where a function is, after those that were inlined into it.
func (m *Map) points(place Place) ([]point, error) {
	c, l, r := place.Code, place.Code.layout, m.Mem.Reader()
	var found row
	var ok bool
	if place.Interrupted {
		// The row of a call that returns here says nothing of this instruction, to which a jump may lead.
		found, ok = c.trapRow(r, place.PC)
	} else if !place.Trapped {
		found, ok = c.findRow(r, &l.Calls, c.tables, place.PC)
	}
	if !ok && place.Trapped {
		found, ok = c.trapRow(r, place.PC-m.TrapSize)
	}
	if !ok {
		return nil, cmp.Or(r.Err(), errors.New("not at a call or a trap"))
	}
	columns := found.columns
	element := readVector(r, columns.Bytecodes.At(r, found.table), l.SiteSize.Get(r)).at(found.index)
	points := []point{{c.function, r.U32(columns.Bytecode.At(r, element)) & (1<<columns.BytecodeBits.Get(r) - 1)}}
	if !l.InlinedCallers.Known() || points[0].bytecode == 0 || c.isAsmJS(r) {
		return points, r.Err()
	}
	points = append(points, c.inlinedCallers(r, found)...)
	// Only the offset says whose code it is. Imports have indexes, but no bodies.
	const bodySize = 8 // two u32, of which the first is its start
	imports, bodies := r.U32(l.Imports.From(r, c.entry)), readVector(r, l.Bodies.From(r, c.entry), bodySize)
	for i, point := range points {
		points[i].function = imports + uint32(bodies.last(func(at addr) bool { return r.U32(at) <= point.bytecode }))
	}
	return points, r.Err()
}

// inlinedCallers returns the bytecode offsets of the inlined calls that lead to a site, innermost first.
func (c *Code) inlinedCallers(r *target.Reader, site row) (callers []point) {
	const listSize, offsetSize = 40, 4
	index, ok := c.lookUpU32(r, site.columns.Inlined.At(r, site.table), uint32(site.index))
	if !ok {
		return nil
	}
	lists := readVector(r, c.layout.InlinedCallers.At(r, c.tables), listSize)
	list := readVector(r, lists.at(int(index)), offsetSize)
	if int(index) >= lists.length || list.length > maxInlinedCallers {
		r.Failf("the list of inlined calls at %v is damaged", lists.start)
	}
	for i := list.length - 1; i >= 0 && r.Err() == nil; i-- {
		callers = append(callers, point{bytecode: r.U32(list.at(i))})
	}
	return callers
}

// lookUpU32 searches a mozilla::HashMap of u32 pairs, whose storage has all the hashes and then all the entries.
func (c *Code) lookUpU32(r *target.Reader, table addr, key uint32) (uint32, bool) {
	const storageOffset, hashSize, entrySize, firstLiveHash = 8, 4, 8, 2
	storage, bits := r.Word(table+storageOffset), 32-r.U8(c.layout.ShiftByte.At(r, table))
	if storage != 0 && bits > maxHashBits {
		r.Failf("the hash table at %v is damaged", table)
	}
	for i, slots := addr(0), addr(1)<<bits; storage != 0 && i < slots && r.Err() == nil; i++ {
		if entry := storage + slots*hashSize + i*entrySize; r.U32(entry) == key && r.U32(storage+i*hashSize) >= firstLiveHash {
			return r.U32(entry + entrySize/2), true
		}
	}
	return 0, false
}
