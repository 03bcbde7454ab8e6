package hotspot

// A class lists its fields as compressed integers: how many it declares, how
// many the JVM adds, and then five for each field. The last of the five has
// flags, of which these each announce one more integer.
var optionalFieldParts = []string{"FieldInfo::FieldFlags::_ff_initialized", "FieldInfo::FieldFlags::_ff_generic", "FieldInfo::FieldFlags::_ff_contended"}

// A class keeps what has been looked up in a Klass, since there may be millions of its objects.
type class struct {
	addr addr
	name string
	// size is that of the bytes before an array's elements, or of all of another object.
	// elementSize is zero if this is no array.
	size, elementSize addr
	// fields holds the few that were asked for. A search is quicker than a hash of the name.
	fields []javaField
	err    error
}

// A javaField has the offset zero if the class has none of that name.
type javaField struct {
	name   string
	offset addr
	err    error
}

func (h heap) classAt(at addr) *class {
	c := h.r.classes.Get(h.r.mem, at, func() *class { return h.r.reader().readClass(at) })
	h.Fail(c.err)
	return c
}

func (in reader) readClass(at addr) *class {
	helper := in.int(at, "Klass::_layout_helper")
	part := func(name string) addr {
		return addr(helper >> uint8(in.constant("Klass::_lh_"+name+"_shift")) & in.constant("Klass::_lh_"+name+"_mask"))
	}
	c := &class{addr: at, name: in.className(at), size: addr(helper) &^ (wordSize - 1)} // the low bits are flags
	if int32(helper) < 0 {
		c.size, c.elementSize = part("header_size"), 1<<part("log2_element_size")
	}
	c.err = in.Err()
	return c
}

// fieldOffset finds a field in a class or its superclasses. It returns zero if there is none.
func (h heap) fieldOffset(c *class, name string) addr {
	for i := range c.fields {
		if field := &c.fields[i]; field.name == name {
			h.Fail(field.err)
			return field.offset
		}
	}
	in, offset := h.r.reader(), addr(0)
	for at, depth := c.addr, 0; at != 0 && offset == 0 && depth < maxInheritance; depth++ {
		offset, at = h.r.declaredField(in, at, name), in.pointer(at, "Klass::_super")
	}
	c.fields = append(c.fields, javaField{name, offset, in.Err()})
	h.Fail(in.Err())
	return offset
}

func (r *runtime) declaredField(in reader, class addr, wanted string) addr {
	pool, array := in.pointer(class, "InstanceKlass::_constants"), in.pointer(class, "InstanceKlass::_fieldinfo_stream")
	stream := r.compressed(in.Bytes(in.at(array, "Array<u1>::_data"), int(in.int(array, "Array<int>::_length"))))
	for declared, _ := stream.unsigned(), stream.unsigned(); declared > 0 && in.Err() == nil; declared-- {
		name, _, offset, _, flags := stream.unsigned(), stream.unsigned(), stream.unsigned(), stream.unsigned(), stream.unsigned()
		for _, part := range optionalFieldParts {
			if flags>>uint8(in.constant(part))&1 != 0 {
				stream.unsigned()
			}
		}
		if stream.Failed() {
			in.Failf("the fields of the class at %v are damaged", class)
		} else if in.poolText(pool, int64(name)) == wanted {
			return addr(offset)
		}
	}
	return 0
}

func (h heap) needField(c *class, name string) addr {
	offset := h.fieldOffset(c, name)
	if offset == 0 {
		h.Failf("the class at %v has no field %q", c.addr, name)
	}
	return offset
}

// bootClass finds one of the JDK's own classes. It returns zero if that is not loaded.
func (in reader) bootClass(name string) addr {
	for loader := range in.List(in.pointer(0, "ClassLoaderDataGraph::_head"), in.at(0, "ClassLoaderData::_next"), maxListLength) {
		if in.pointer(in.at(loader, "ClassLoaderData::_class_loader"), "OopHandle::_obj") != 0 {
			continue
		}
		for class := range in.List(in.pointer(loader, "ClassLoaderData::_klasses"), in.at(0, "Klass::_next_link"), maxListLength) {
			if in.symbol(in.pointer(class, "Klass::_name")) == name {
				return class
			}
		}
	}
	return 0
}

// methodNamed finds a method that a class declares.
func (r *runtime) methodNamed(in reader, class addr, name string) addr {
	methods := in.pointer(class, "InstanceKlass::_methods")
	for i := range addr(uint16(in.int(methods, "Array<int>::_length"))) {
		if at := in.Word(in.at(methods, "Array<Method*>::_data") + i*wordSize); r.methodAt(at).name == name {
			return at
		}
	}
	in.Failf("there is no method %s", name)
	return 0
}
