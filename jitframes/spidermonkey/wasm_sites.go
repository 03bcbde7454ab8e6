package spidermonkey

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	trapInstructionSize = 2 // ud2
	maxInlinedCallers   = 64
	maxHashBits         = 22
)

var errNoSite = errors.New("not at a call or a trap")

// A wasmPoint is a place in the bytecode of a function.
type wasmPoint struct{ function, bytecode uint32 }

// A siteRow is one call or trap in its table.
type siteRow struct {
	columns *siteColumns
	table   addr
	index   int
}

func findRow(r *target.Reader, columns *siteColumns, table, offset addr) (siteRow, bool) {
	pcs := readVector(r, table+columns.pc.vector, columns.pc.stride)
	i := pcs.last(func(at addr) bool { return addr(r.U32(at+columns.pc.offset)) <= offset })
	return siteRow{columns, table, i}, i >= 0 && addr(r.U32(pcs.at(i)+columns.pc.offset)) == offset
}

// trapRow finds the instruction at pc among those that may trap.
func (c *wasmCode) trapRow(r *target.Reader, pc addr) (siteRow, bool) {
	l := &c.layout.sites
	for kind := range l.trapKinds {
		if row, ok := findRow(r, &l.traps, c.tables+kind*l.trapTableSize, pc-c.base); ok {
			return row, true
		}
	}
	return siteRow{}, false
}

func (c *wasmCode) rowAt(r *target.Reader, place wasmPlace) (siteRow, bool) {
	if place.interrupted {
		// The row of a call that returns here says nothing of this instruction, to which a jump may lead.
		if row, ok := c.trapRow(r, place.pc); ok || !place.trapped {
			return row, ok
		}
	}
	if !place.trapped {
		return findRow(r, &c.layout.sites.calls, c.tables, place.pc-c.base)
	}
	return c.trapRow(r, place.pc-trapInstructionSize)
}

// wasmPoints returns where a function is, after those that were inlined into it.
func (v *view) wasmPoints(c *wasmCode, place wasmPlace) ([]wasmPoint, error) {
	r, l := v.mem.Reader(), &c.layout.sites
	row, ok := c.rowAt(r, place)
	if !ok {
		return nil, errNoSite
	}
	column := row.columns.bytecode
	bytecode := r.U32(readVector(r, row.table+column.vector, column.stride).at(row.index) + column.offset)
	points := []wasmPoint{{c.function, bytecode & (1<<row.columns.bytecodeBits - 1)}}
	if l.inlinedCallers == 0 || points[0].bytecode == 0 || c.isAsmJS(r) {
		return points, r.Err()
	}
	for _, caller := range slices.Backward(c.inlinedCallers(r, row)) {
		points = append(points, wasmPoint{bytecode: caller})
	}
	// Only the offset says whose code it is. Imports have indexes, but no bodies.
	const bodySize = 8 // two u32, of which the first is its start
	imports, bodies := r.U32(follow(r, c.entry, l.imports)), readVector(r, follow(r, c.entry, l.bodies), bodySize)
	for i, point := range points {
		points[i].function = imports + uint32(bodies.last(func(at addr) bool { return r.U32(at) <= point.bytecode }))
	}
	return points, r.Err()
}

// inlinedCallers returns the bytecode offsets of the inlined calls that lead to a
// site, outermost first.
func (c *wasmCode) inlinedCallers(r *target.Reader, row siteRow) (callers []uint32) {
	const listSize, offsetSize = 40, 4
	l := &c.layout.sites
	index, ok := lookUpU32(r, row.table+row.columns.inlined, l.shiftByte, uint32(row.index))
	if !ok {
		return nil
	}
	lists := readVector(r, c.tables+l.inlinedCallers, listSize)
	list := readVector(r, lists.at(int(index)), offsetSize)
	if int(index) >= lists.length || list.length > maxInlinedCallers {
		r.Failf("the list of inlined calls at %v is damaged", lists.start)
		return nil
	}
	for i := range list.length {
		callers = append(callers, r.U32(list.at(i)))
	}
	return callers
}

// lookUpU32 searches a mozilla::HashMap of u32 pairs, whose storage has all the
// hashes and then all the entries.
func lookUpU32(r *target.Reader, table, shiftByte addr, key uint32) (uint32, bool) {
	const storageOffset, hashSize, entrySize, firstLiveHash = 8, 4, 8, 2
	storage, bits := r.Word(table+storageOffset), 32-r.U8(table+shiftByte)
	if storage == 0 {
		return 0, false
	}
	if bits > maxHashBits {
		r.Failf("the hash table at %v is damaged", table)
		return 0, false
	}
	slots := addr(1) << bits
	for i := range slots {
		if entry := storage + slots*hashSize + i*entrySize; r.U32(entry) == key && r.U32(storage+i*hashSize) >= firstLiveHash {
			return r.U32(entry + entrySize/2), true
		}
	}
	return 0, false
}
