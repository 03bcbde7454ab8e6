package hotspot

import "github.com/jitbt/jitbt/internal/target"

const (
	narrowSize = 4
	// maxListLength bounds arrays and the list of threads.
	maxListLength = 1 << 24
	// utf16Coder marks a String of two bytes for each character.
	utf16Coder = 1
)

// A heap reads Java objects, whose fields it finds by name. Null gives zero
// for every field. Like a reader, it keeps the first failure.
type heap struct {
	reader
	r *runtime
	*heapFormat
}

// A heapFormat says how references and object headers are packed.
type heapFormat struct {
	narrowReferences, narrowClasses bool
	// compactHeaders means that the class is in the top of the mark word.
	compactHeaders      bool
	references, classes packing
	// colours is nil unless the collector is ZGC.
	colours *colours

	markOffset, classOffset, headerSize addr
	// An object is being moved if its mark word has these bits under the mask.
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

func (r *runtime) heap() heap {
	h := heap{r.reader(), r, r.format.Get(r.mem, func() *heapFormat { return r.reader().readHeapFormat() })}
	h.Fail(h.err)
	return h
}

func (in reader) readHeapFormat() *heapFormat {
	readPacking := func(class, older string) packing {
		name := func(field string) string { return in.firstOf(class+"::"+field, class+"::"+older+"."+field) }
		return packing{in.pointer(0, name("_base")), uint8(in.int(0, name("_shift")))}
	}
	f := &heapFormat{
		narrowReferences: in.flag("UseCompressedOops"),
		narrowClasses:    in.flag("UseCompressedClassPointers"),
		compactHeaders:   in.flag("UseCompactObjectHeaders"),
		references:       readPacking("CompressedOops", "_narrow_oop"),
		classes:          readPacking("CompressedKlassPointers", "_narrow_klass"),
		colours:          in.readColours(),
		markOffset:       in.at(0, "oopDesc::_mark"),
		lockMask:         uint64(in.constant("markWord::lock_mask_in_place")),
		moving:           uint64(in.constant("markWord::marked_value")),
	}
	if f.compactHeaders {
		f.classShift, f.headerSize = uint8(in.constant("markWord::klass_shift")), wordSize
	} else if f.classOffset = in.at(0, "oopDesc::_metadata._klass"); f.narrowClasses {
		f.headerSize = f.classOffset + narrowSize
	} else {
		f.headerSize = f.classOffset + wordSize
	}
	f.err = in.Err()
	return f
}

// An oop is a Java object whose header has been read. The zero value is null.
type oop struct {
	at    addr
	class *class
}

// objectAt reads a header. An object that cannot be read is null.
func (h heap) objectAt(at addr) oop {
	if at == 0 {
		return oop{}
	}
	mark := h.U64(at + h.markOffset)
	if mark&h.lockMask == h.moving {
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
		return oop{}
	}
	return oop{at, h.classAt(class)}
}

// hasField reports whether an object has a field of that name.
func (h heap) hasField(o oop, name string) bool {
	return o.at != 0 && h.fieldOffset(o.class, name) != 0
}

// static returns the address of a static field, which lies in the Class object.
func (h heap) static(c *class, name string) addr {
	return h.handle(h.at(c.addr, "Klass::_java_mirror")) + h.needField(c, name)
}

// handle reads one of the JVM's own references to an object.
func (h heap) handle(at addr) addr {
	if slot := h.pointer(at, "OopHandle::_obj"); slot != 0 {
		return h.wideReferenceAt(slot)
	}
	return 0
}

func (h heap) referenceAt(at addr) addr {
	if h.narrowReferences {
		return h.references.unpack(uint64(h.U32(at)))
	}
	return h.wideReferenceAt(at)
}

func (h heap) wideReferenceAt(at addr) addr {
	reference := h.Word(at)
	switch {
	case h.colours == nil:
		return reference
	case reference>>colourBits == 0:
		return 0
	case reference&h.colours.bad != 0:
		return h.remap(reference)
	}
	return reference >> h.colours.shift
}

// reference reads a field that holds one, and leaves the object unread.
func (h heap) reference(o oop, name string) addr {
	if o.at == 0 {
		return 0
	}
	return h.referenceAt(o.at + h.needField(o.class, name))
}

// follow goes from an object through the named fields.
func (h heap) follow(o oop, names ...string) oop {
	for _, name := range names {
		o = h.objectAt(h.reference(o, name))
	}
	return o
}

// optional follows a field that the object may not have.
func (h heap) optional(o oop, name string) oop {
	if !h.hasField(o, name) {
		return oop{}
	}
	return h.follow(o, name)
}

// number reads an integer field of size bytes.
func (h heap) number(o oop, name string, size int) uint64 {
	if o.at == 0 {
		return 0
	}
	return h.Uint(o.at+h.needField(o.class, name), size)
}

// array returns where an array's elements lie, and the size of each.
func (h heap) array(o oop) (elements span, size addr) {
	if o.at == 0 {
		return span{}, 1
	}
	start, count := o.at+o.class.size, addr(h.U32(o.at+h.headerSize))
	if o.class.elementSize == 0 || o.class.elementSize > wordSize || count > maxListLength {
		h.Failf("there is no array at %v", o.at)
		return span{}, 1
	}
	return span{Start: start, End: start + count*o.class.elementSize}, o.class.elementSize
}

// string reads a java.lang.String, or as much of it as a name may have.
func (h heap) string(o oop) string {
	elements, _ := h.array(h.follow(o, "value"))
	if elements.Start == elements.End {
		return ""
	}
	chars := h.Bytes(elements.Start, int(min(elements.End-elements.Start, maxNameSize)))
	if h.number(o, "coder", 1) == utf16Coder {
		return target.UTF16(chars)
	}
	return target.Latin1(chars)
}
