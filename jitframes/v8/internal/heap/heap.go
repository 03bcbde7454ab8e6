// Package heap reads V8's objects: strings, functions, scripts, variables and values.
//
// A tagged word is a small integer (a Smi) in its upper half, or an object's address
// plus one. A weak reference has the next bit set too. An object's first slot holds
// its map, which has its instance type and leads to its properties.
package heap

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

type addr = target.Addr

const (
	// Tag is what an object's tagged word adds to its address.
	Tag      = 1
	weakBit  = 2
	tagMask  = 3
	smiShift = 32
	// NoType is the type of what is not an object.
	NoType = -1
)

func IsSmi(tagged addr) bool    { return tagged&Tag == 0 }
func IsObject(tagged addr) bool { return tagged&tagMask == Tag }
func SmiValue(tagged addr) int  { return int(int64(tagged) >> smiShift) }

// Strong returns what a reference that may be weak refers to.
func Strong(tagged addr) addr {
	if IsSmi(tagged) {
		return tagged
	}
	return tagged &^ weakBit
}

// Offset returns the address at an offset in a tagged object.
func Offset(object addr, offset int) addr { return object.Add(int64(offset) - Tag) }

// A Heap is the objects of one process, and what has been read of them at this stop.
type Heap struct {
	Space  *object.Space
	Layout *layout.Layout

	functions    target.Cache[addr, *Function]
	scripts      target.Cache[addr, *Script]
	signatures   target.Cache[addr, *signature]  // by SharedFunctionInfo
	classes      target.Cache[addr, string]      // by map
	starts       target.Cache[addr, location]    // of functions, by ScopeInfo
	bindings     target.Cache[addr, bindingList] // by ScopeInfo
	declarations target.Cache[addr, scanned]     // by Script
	texts        target.Cache[textKey, readText]
	// last spares most reads of a type, as one word is tested several times in a row.
	last typed
}

type typed struct {
	tagged     addr
	itsType    int
	generation uint64
}

// TypeOf returns an object's instance type, or NoType. Any word may be tried.
func (h *Heap) TypeOf(tagged addr) int {
	if !IsObject(tagged) || !h.Layout.ReadsHeap() {
		return NoType
	}
	if tagged == h.last.tagged && h.Space.Mem.Generation() == h.last.generation {
		return h.last.itsType
	}
	r := h.Space.Mem.Reader()
	itsMap, offset := mapOf(r, tagged), h.Layout.Map.InstanceType.Get(r)
	metaType, itsType := r.U16(Offset(mapOf(r, itsMap), offset)), r.U16(Offset(itsMap, offset))
	if r.Err() != nil || !h.Layout.Type.Map.Is(int(metaType)) {
		return NoType
	}
	h.last = typed{tagged, int(itsType), h.Space.Mem.Generation()}
	return int(itsType)
}

// Is reports whether a word is an object of a type.
func (h *Heap) Is(tagged addr, instanceType layout.Field) bool {
	return instanceType.Is(h.TypeOf(tagged))
}

// mapOf returns an object's map. While the collector moves an object, the old copy
// is whole but for this slot, which holds the untagged address of the new one.
func mapOf(r *target.Reader, object addr) addr {
	itsMap := slot(r, object, 0)
	if IsSmi(itsMap) {
		return slot(r, itsMap+Tag, 0)
	}
	return itsMap
}

// slot is the one place that reads a tagged field.
func slot(r *target.Reader, object addr, offset int) addr {
	if !IsObject(object) && r.Err() == nil {
		r.Failf("%v is not an object", object)
	}
	return r.Word(Offset(object, offset))
}

// A Reader follows one chain of reads through objects. A field that the layout lacks
// fails it like unreadable memory. All reads give zero after a failure, so check Err.
type Reader struct {
	*target.Reader
	heap   *Heap
	layout *layout.Layout
}

// Reader starts a chain of reads.
func (h *Heap) Reader() Reader { return Reader{h.Space.Mem.Reader(), h, h.Layout} }

// check runs work, and fails the chain if that met a read fault, which a test of a type takes for a mismatch.
func (r Reader) check(work func()) error {
	if fault := r.heap.Space.Mem.Probe(work); fault != nil {
		r.Reset() // any other failure may only be its result
		r.Fail(fault)
	}
	return r.Err()
}

// Get returns a number of the layout.
func (r Reader) Get(f layout.Field) int { return f.Get(r.Reader) }

// At returns the address of a field of an object.
func (r Reader) At(object addr, f layout.Field) addr { return Offset(object, r.Get(f)) }

// Field reads a tagged field of an object.
func (r Reader) Field(object addr, f layout.Field) addr { return slot(r.Reader, object, r.Get(f)) }

// Slot reads the tagged field that lies n slots after an offset.
func (r Reader) Slot(object addr, offset, n int) addr {
	return slot(r.Reader, object, offset+n*r.layout.SlotSize)
}

// Smi returns the value of a word that must be a small integer.
func (r Reader) Smi(tagged addr) int {
	if uint32(tagged) != 0 {
		r.Failf("%v is not a small integer", tagged)
		return 0
	}
	return SmiValue(tagged)
}

// Expect returns an object, and fails unless it has a type.
func (r Reader) Expect(object addr, instanceType layout.Field, what string) addr {
	if r.Get(instanceType) != r.heap.TypeOf(object) {
		r.Failf("%v is not %s", object, what)
	}
	return object
}

// Length returns the number of elements of an array, or of bytes of a byte array.
func (r Reader) Length(array addr) int {
	n := r.Smi(r.Field(array, r.layout.Array.Length))
	if n < 0 {
		r.Failf("the array %v has a length of %d", array, n)
	}
	return max(n, 0)
}

// Element reads a slot of an array.
func (r Reader) Element(array addr, index int) addr {
	if index < 0 || index >= r.Length(array) {
		r.Failf("the array %v has no element %d", array, index)
	}
	return r.Slot(array, r.Get(r.layout.Array.Data), index)
}

// ByteArray returns the contents of a byte array, which must not be changed.
func (r Reader) ByteArray(array addr) []byte {
	return r.Bytes(r.At(array, r.layout.Array.Data), r.Length(array))
}
