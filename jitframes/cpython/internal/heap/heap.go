// Package heap reads CPython's objects: code, strings and the values of variables.
package heap

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/layout"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// maxName is far above any name or path.
	maxName = 1 << 16

	// Flags of a type.
	heapType, typeSubclass, stringSubclass    = 1 << 9, 1 << 31, 1 << 28
	immutableType, intSubclass, tupleSubclass = 1 << 8, 1 << 24, 1 << 26
	bytesSubclass, dictSubclass               = 1 << 27, 1 << 29
)

// A Heap is the objects of one CPython.
type Heap struct {
	Space  *object.Space
	Layout *layout.Layout

	types target.Cache[addr, *pyType]
	codes target.Cache[addr, *Code]

	bases          target.Cache[baseKey, foundBase]
	classes        target.Cache[addr, *class]
	isReadingClass bool
	bodies         target.Cache[addr, *classBody]
	sharedKeys     target.Cache[sharedKey, foundKey]
	// metCoroutine is one more than the last generation of memory in which a coroutine's code was read.
	metCoroutine uint64
}

// A Reader is a chain of reads that knows the layout.
type Reader struct {
	*target.Reader
	heap   *Heap
	layout *layout.Layout
}

// Reader starts a chain.
func (h *Heap) Reader() Reader { return Reader{h.Space.Mem.Reader(), h, h.Layout} }

// Field reads a word of a structure.
func (r Reader) Field(base addr, f layout.Field) addr { return r.Word(f.At(r.Reader, base)) }

// Int reads a C int of a structure.
func (r Reader) Int(base addr, f layout.Field) int { return int(r.I32(f.At(r.Reader, base))) }

// Byte reads a char of a structure.
func (r Reader) Byte(base addr, f layout.Field) int { return int(r.U8(f.At(r.Reader, base))) }

// From 3.14 the low bits of a reference in a frame say who counts it, or that it is a small integer.
const tagMask, intTag, tagBits = 3, 3, 2

// Untag returns the object of a reference in a frame, or zero for an empty one.
func Untag(reference addr) addr { return reference &^ tagMask }

type pyType struct {
	name  string
	flags uint64
	err   error
}

// builtin returns the name of a type that is written in C, and "" for a class, which may have any name.
func (t *pyType) builtin() string {
	if t.flags&heapType != 0 {
		return ""
	}
	return t.name
}

// typeAt describes a type. Types are known by their names, since a program that embeds
// Python may hold its own copies of those that it refers to.
func (r Reader) typeAt(at addr) *pyType {
	if r.Err() != nil {
		return new(pyType)
	}
	t := r.heap.types.Get(r.heap.Space.Mem, at, func() *pyType {
		r := r.heap.Reader()
		if r.Field(r.Field(at, r.layout.Object.Type), r.layout.Type.Flags)&typeSubclass == 0 {
			r.Failf("%v is not a type", at)
		}
		return &pyType{r.CString(r.Field(at, r.layout.Type.Name), maxName), uint64(r.Field(at, r.layout.Type.Flags)), r.Err()}
	})
	r.Fail(t.err)
	return t
}

func (r Reader) typeOf(object addr) *pyType { return r.typeAt(r.Field(object, r.layout.Object.Type)) }

// TypeName returns the name of an object's type.
func (r Reader) TypeName(object addr) string { return r.typeOf(object).name }

// Expect fails the chain unless the object has that built-in type, and returns it.
func (r Reader) Expect(object addr, name string) addr {
	if r.typeOf(object).builtin() != name {
		r.Failf("%v is not a %s object", object, name)
	}
	return object
}

// count reads a field that cannot be negative.
func (r Reader) count(object addr, f layout.Field) int {
	count := int(r.Field(object, f))
	if count < 0 {
		r.Failf("the object at %v has a length of %d", object, count)
	}
	return max(count, 0)
}

// length reads the count of items of a tuple, a list or bytes.
func (r Reader) length(object addr) int { return r.count(object, r.layout.Object.Length) }

func (r Reader) item(tuple addr, i int) addr {
	if i >= r.length(r.Expect(tuple, "tuple")) {
		r.Failf("the tuple at %v has no item %d", tuple, i)
	}
	return r.Field(tuple+addr(i)*wordSize, r.layout.Value.TupleItems)
}

// bytes reads at most limit bytes of a bytes object, and also returns how many it has.
func (r Reader) bytes(object addr, limit int) ([]byte, int) {
	length := r.length(r.Expect(object, "bytes"))
	return r.Bytes(r.layout.Value.Bytes.At(r.Reader, object), min(length, limit)), length
}
