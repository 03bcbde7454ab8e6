// Package heap reads Java objects, whose fields it finds by name.
//
// It knows how each JVM packs references and headers (heap.go), how classes list
// their fields (class.go), and where the concurrent collectors have moved an object (zgc.go).
package heap

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// IntSize is that of a Java int, and of a compressed reference.
	IntSize = 4
	// MaxListLength bounds the nodes of a list or a map.
	MaxListLength = 1 << 24
)

// A Heap keeps what has been learnt at one stop.
type Heap struct {
	mem         *target.Memory
	tables      *vm.Tables
	formats     target.Memo[*format]
	forwardings target.Memo[*forwardings]
	classes     target.Cache[addr, *Class]
	// watermarkField is an offset in a JavaThread, or zero until it has been found. It holds for every stop.
	watermarkField addr
}

// New returns the heap of a JVM that has started.
func New(mem *target.Memory, tables *vm.Tables) *Heap { return &Heap{mem: mem, tables: tables} }

// A Reader reads objects. Null gives zero for every field. Like a vm.Reader, it keeps the first failure.
type Reader struct {
	vm.Reader
	heap *Heap
	*format
}

// Reader starts a chain of reads.
func (h *Heap) Reader() Reader {
	r := Reader{h.vmReader(), h, h.formats.Get(h.mem, func() *format { return readFormat(h.vmReader()) })}
	r.Fail(r.err)
	return r
}

func (h *Heap) vmReader() vm.Reader { return h.tables.Reader(h.mem) }

// A format says how references and object headers are packed.
type format struct {
	narrowReferences, narrowClasses bool
	// compactHeaders means that the class is in the top of the mark word.
	compactHeaders      bool
	references, classes packing
	// colours is nil unless the collector is ZGC.
	colours    *colours
	shenandoah bool
	collecting bool

	markOffset, classOffset, headerSize addr
	// An object has been copied, or is marked, if its mark word has these bits under the mask.
	lockMask, moving uint64
	classShift       uint8
	err              error
}

// A packing turns 32 bits into an address.
type packing struct {
	base  addr
	shift uint8
}

func (p packing) unpack(narrow uint64) addr {
	if narrow == 0 {
		return 0
	}
	return p.base + addr(narrow)<<p.shift
}

func readFormat(in vm.Reader) *format {
	readPacking := func(class, older string) packing {
		name := func(field string) string { return in.FirstOf(class+"::"+field, class+"::"+older+"."+field) }
		if !in.Has(name("_base")) && in.Has("Universe::"+older+"._base") {
			class = "Universe"
		}
		return packing{in.Pointer(0, name("_base")), uint8(in.Int(0, name("_shift")))}
	}
	f := &format{
		narrowReferences: in.Flag("UseCompressedOops"),
		// A JVM that has dropped the option always compresses them.
		narrowClasses:  in.FlagAt("UseCompressedClassPointers") == 0 || in.Flag("UseCompressedClassPointers"),
		compactHeaders: in.Flag("UseCompactObjectHeaders"),
		references:     readPacking("CompressedOops", "_narrow_oop"),
		classes:        readPacking("CompressedKlassPointers", "_narrow_klass"),
		colours:        readColours(in),
		shenandoah:     in.Flag("UseShenandoahGC"),
		markOffset:     in.At(0, "oopDesc::_mark"),
		lockMask:       uint64(in.Constant(in.FirstOf("markOopDesc::lock_mask_in_place", "markWord::lock_mask_in_place"))),
		moving:         uint64(in.Constant(in.FirstOf("markOopDesc::marked_value", "markWord::marked_value"))),
	}
	f.collecting = in.Int(in.Pointer(0, "Universe::_collectedHeap"), in.FirstOf("CollectedHeap::_is_gc_active", "CollectedHeap::_is_stw_gc_active")) != 0
	if f.compactHeaders {
		f.classShift, f.headerSize = uint8(in.Constant("markWord::klass_shift")), wordSize
	} else if f.classOffset = in.At(0, in.FirstOf("oopDesc::_compressed_klass", "oopDesc::_metadata._klass")); f.narrowClasses {
		f.headerSize = f.classOffset + IntSize
	} else {
		f.headerSize = f.classOffset + wordSize
	}
	f.err = in.Err()
	return f
}

// Collecting reports whether the collector has stopped the program to move objects. A reference
// may then lead to where its object is yet to be put, so what is read may be another object.
func (h Reader) Collecting() bool { return h.collecting }

// An Object is one whose header has been read. The zero value is null.
type Object struct {
	At    addr
	Class *Class
}

// ObjectAt reads a header. An object that cannot be read is null.
func (h Reader) ObjectAt(at addr) Object {
	if at == 0 {
		return Object{}
	}
	mark := h.U64(at + h.markOffset)
	if h.shenandoah && mark&h.lockMask == h.moving {
		// It copies while the program runs, which from then on uses the copy.
		at = addr(mark &^ h.lockMask)
		mark = h.U64(at + h.markOffset)
	}
	if at%wordSize != 0 {
		h.Failf("there is no object at %v", at)
	} else if mark&h.lockMask == h.moving {
		h.Failf("the garbage collector is moving the object at %v", at)
	}
	var class addr
	switch {
	case h.compactHeaders:
		class = h.classes.unpack(mark >> h.classShift)
	case h.narrowClasses:
		class = h.classes.unpack(uint64(h.U32(at + h.classOffset)))
	default:
		class = h.Word(at + h.classOffset)
	}
	if h.Err() != nil {
		return Object{}
	}
	if c := h.ClassAt(class); h.Err() == nil {
		return Object{at, c}
	}
	return Object{}
}

// Handle reads an OopHandle, which is one of the JVM's own references to an object.
func (h Reader) Handle(at addr) addr {
	if slot := h.Pointer(at, "OopHandle::_obj"); slot != 0 {
		return h.wideReferenceAt(slot)
	}
	return 0
}

// ReferenceSize is that of a reference in the heap.
func (h Reader) ReferenceSize() addr {
	if h.narrowReferences {
		return IntSize
	}
	return wordSize
}

// ReferenceAt reads a reference that lies in the heap.
func (h Reader) ReferenceAt(at addr) addr {
	if h.narrowReferences {
		return h.Narrow(h.U32(at))
	}
	return h.wideReferenceAt(at)
}

// Narrow gives the address that a compressed reference stands for.
func (h Reader) Narrow(reference uint32) addr { return h.references.unpack(uint64(reference)) }

func (h Reader) wideReferenceAt(at addr) addr {
	if h.colours != nil {
		return h.uncolour(h.Word(at))
	}
	return h.Word(at)
}

// Root gives the address that a whole word in a frame, a register or compiled code refers to.
func (h Reader) Root(reference addr) addr {
	switch {
	case h.narrowReferences && reference == h.references.base:
		return 0 // compiled code unpacks a null without looking at it
	case h.colours != nil:
		return h.rootUnderZGC(reference)
	}
	return reference
}
