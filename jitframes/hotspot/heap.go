package hotspot

import "github.com/jitbt/jitbt/internal/target"

const (
	narrowSize = 4
	// colourBits is how many bits of a null reference ZGC may set.
	colourBits = 16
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
	err     error
}

// ZGC keeps a colour in the low bits of a reference. One of a bad colour may
// point to where its object used to be.
type colours struct {
	bad   addr
	shift uint8
}

func (r *runtime) readColours(in reader) *colours {
	const globals = "ZGlobalsForVMStructs::"
	if in.has("XGlobalsForVMStructs::_instance_p") && !r.flag("ZGenerational") {
		in.Failf("ZGC is supported only with generations")
	}
	value := func(name string) addr { return in.Word(in.pointer(in.pointer(0, globals+"_instance_p"), globals+name)) }
	return &colours{value("_ZPointerLoadBadMask"), uint8(value("_ZPointerLoadShift"))}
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
	format := r.format.Get(r.mem, func() *heapFormat {
		in := r.reader()
		var colours *colours
		if r.flag("UseZGC") {
			colours = r.readColours(in)
		}
		read := func(class, older string) packing {
			name := func(field string) string { return in.firstOf(class+"::"+field, class+"::"+older+"."+field) }
			return packing{in.pointer(0, name("_base")), uint8(in.int(0, name("_shift")))}
		}
		return &heapFormat{
			narrowReferences: r.flag("UseCompressedOops"),
			narrowClasses:    r.flag("UseCompressedClassPointers"),
			compactHeaders:   r.flag("UseCompactObjectHeaders"),
			references:       read("CompressedOops", "_narrow_oop"),
			classes:          read("CompressedKlassPointers", "_narrow_klass"),
			colours:          colours,
			err:              in.Err(),
		}
	})
	h := heap{r.reader(), r, format}
	h.Fail(format.err)
	return h
}

// header returns an object's class, and where its header ends.
func (h heap) header(object addr) (class, end addr) {
	mark := h.U64(h.at(object, "oopDesc::_mark"))
	if int64(mark)&h.constant("markWord::lock_mask_in_place") == h.constant("markWord::marked_value") {
		h.Failf("the garbage collector is moving the object at %v", object)
	}
	if h.compactHeaders {
		return h.classes.unpack(mark >> uint8(h.constant("markWord::klass_shift"))), object + wordSize
	}
	at := h.at(object, "oopDesc::_metadata._klass")
	if h.narrowClasses {
		return h.classes.unpack(uint64(h.U32(at))), at + narrowSize
	}
	return h.Word(at), at + wordSize
}

func (h heap) classOf(object addr) addr {
	class, _ := h.header(object)
	return class
}

// hasField reports whether an object has a field of that name.
func (h heap) hasField(object addr, name string) bool {
	return object != 0 && h.fieldOffset(h.classOf(object), name) != 0
}

// place returns the address of an object's field.
func (h heap) place(object addr, name string) addr {
	return object + h.needField(h.classOf(object), name)
}

// static returns the address of a static field, which lies in the Class object.
func (h heap) static(class addr, name string) addr {
	return h.handle(h.at(class, "Klass::_java_mirror")) + h.needField(class, name)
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
		h.Failf("ZGC may have moved what %v refers to", at)
	}
	return reference >> h.colours.shift
}

// follow goes from an object through the named fields.
func (h heap) follow(object addr, names ...string) addr {
	for _, name := range names {
		if object != 0 {
			object = h.referenceAt(h.place(object, name))
		}
	}
	return object
}

// optional follows a field that the object may not have.
func (h heap) optional(object addr, name string) addr {
	if !h.hasField(object, name) {
		return 0
	}
	return h.follow(object, name)
}

// number reads an integer field of size bytes.
func (h heap) number(object addr, name string, size int) uint64 {
	if object == 0 {
		return 0
	}
	return h.Uint(h.place(object, name), size)
}

// array returns where an array's elements lie, and the size of each.
func (h heap) array(object addr) (elements span, size addr) {
	if object == 0 {
		return span{}, 1
	}
	class, length := h.header(object)
	layout := h.int(class, "Klass::_layout_helper")
	part := func(name string) addr {
		return addr(layout >> uint8(h.constant("Klass::_lh_"+name+"_shift")) & h.constant("Klass::_lh_"+name+"_mask"))
	}
	start, size := object+part("header_size"), addr(1)<<part("log2_element_size")
	count := addr(h.U32(length))
	if int32(layout) >= 0 || size > wordSize || count > maxListLength {
		h.Failf("there is no array at %v", object)
		return span{}, 1
	}
	return span{start, start + count*size}, size
}

// string reads a java.lang.String, or as much of it as a name may have.
func (h heap) string(object addr) string {
	elements, _ := h.array(h.follow(object, "value"))
	chars := h.Bytes(elements.start, int(min(elements.end-elements.start, maxNameSize)))
	if h.number(object, "coder", 1) == utf16Coder {
		return target.UTF16(chars)
	}
	return target.Latin1(chars)
}
