package v8

import "github.com/jitbt/jitbt/internal/target"

// A tagged word is a small integer (a Smi) in its upper half, or an object's
// address plus one. A weak reference has the next bit set too.
const (
	heapTag  = 1
	weakBit  = 2
	tagMask  = 3
	smiShift = 32
)

func isSmi(tagged addr) bool    { return tagged&heapTag == 0 }
func isObject(tagged addr) bool { return tagged&tagMask == heapTag }
func smiValue(tagged addr) int  { return int(int64(tagged) >> smiShift) }

// fieldAt returns the address of a field of a tagged object.
func fieldAt(object addr, offset int) addr { return object.Add(int64(offset) - heapTag) }

// A heap follows one chain of reads through tagged objects. As with any
// target.Reader, all reads give zero after a failure, so check Err.
type heap struct {
	*target.Reader
	*runtime
}

// heap starts a new chain of reads.
func (r *runtime) heap() heap { return heap{r.mem.Reader(), r} }

// check runs work, and fails the chain if memory was lost to it. A test of a
// type would otherwise take that for a no.
func (h heap) check(work func()) {
	if lost := h.mem.TrackReadFaults(work); lost != nil {
		*h.Reader = *h.mem.Reader() // what went wrong after that is only its result
		h.Fail(lost)
	}
}

// field reads a word of an object.
func (h heap) field(object addr, offset int) addr {
	if !isObject(object) {
		h.Failf("%v is not an object", object)
	}
	return h.Word(fieldAt(object, offset))
}

// smi reads a field that must hold a small integer.
func (h heap) smi(object addr, offset int) int {
	tagged := h.field(object, offset)
	if uint32(tagged) != 0 {
		h.Failf("%v holds no small integer at offset %d", object, offset)
		return 0
	}
	return smiValue(tagged)
}

// mapOf returns an object's map. While the collector moves an object, the old copy
// is whole but for this word, which holds the untagged address of the new one.
func (h heap) mapOf(object addr) addr {
	itsMap := h.field(object, 0)
	if isSmi(itsMap) {
		return h.field(itsMap+heapTag, 0)
	}
	return itsMap
}

// typeOf returns an object's instance type, or a number that equals no type if
// the word is not an object. It fails no chain of reads, so any word may be tried.
func (r *runtime) typeOf(tagged addr) int {
	const notAnObject = noType - 1
	h := r.heap()
	itsMap := h.mapOf(tagged)
	metaType := h.U16(fieldAt(h.mapOf(itsMap), r.layout.mapInstanceType))
	itsType := h.U16(fieldAt(itsMap, r.layout.mapInstanceType))
	if h.Err() != nil || r.layout.compressed || int(metaType) != r.layout.mapType {
		return notAnObject
	}
	return int(itsType)
}

// isFunction reports whether a word is a JSFunction, of whatever subtype.
func (r *runtime) isFunction(tagged addr) bool {
	t := r.typeOf(tagged)
	return t >= r.layout.functionType && t <= r.layout.lastFunctionType
}

// length returns the number of elements of an array, or of bytes of a byte array.
func (h heap) length(array addr) int {
	n := h.smi(array, h.layout.arrayLength)
	if n < 0 {
		h.Failf("the array %v has a length of %d", array, n)
		return 0
	}
	return n
}

// element reads a word of an array.
func (h heap) element(array addr, index int) addr {
	if index < 0 || index >= h.length(array) {
		h.Failf("the array %v has no element %d", array, index)
	}
	return h.field(array, h.layout.arrayData+index*wordSize)
}

// byteArray returns the contents of a byte array, which must not be changed.
func (h heap) byteArray(array addr) []byte {
	return h.Bytes(fieldAt(array, h.layout.arrayData), h.length(array))
}
