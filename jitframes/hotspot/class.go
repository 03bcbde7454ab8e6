package hotspot

// A class lists its fields as compressed integers: how many it declares, how
// many the JVM adds, and then five for each field. The last of the five has
// flags, of which these each announce one more integer.
var optionalFieldParts = []string{"_ff_initialized", "_ff_generic", "_ff_contended"}

// A fieldList has the offset of each field that one class declares.
type fieldList struct {
	offsets map[string]addr
	err     error
}

func (r *runtime) readFields(class addr) fieldList {
	in := r.reader()
	pool, array := in.pointer(class, "InstanceKlass::_constants"), in.pointer(class, "InstanceKlass::_fieldinfo_stream")
	stream := r.compressed(in.Bytes(in.at(array, "Array<u1>::_data"), int(in.int(array, "Array<int>::_length"))))
	declared, _ := stream.unsigned(), stream.unsigned()
	offsets := map[string]addr{}
	for range declared {
		name, _, offset, _, flags := stream.unsigned(), stream.unsigned(), stream.unsigned(), stream.unsigned(), stream.unsigned()
		for _, part := range optionalFieldParts {
			if flags>>uint8(in.constant("FieldInfo::FieldFlags::"+part))&1 != 0 {
				stream.unsigned()
			}
		}
		if stream.bad {
			in.Failf("the fields of the class at %v are damaged", class)
			break
		}
		offsets[in.poolText(pool, int64(name))] = addr(offset)
	}
	return fieldList{offsets, in.Err()}
}

// A class keeps what has been looked up in a Klass, since there may be millions of its objects.
type class struct {
	addr addr
	// fields holds the few that were asked for. A search is quicker than a hash of the name.
	fields []namedOffset
	layout *objectLayout
	name   string
}

type namedOffset struct {
	name   string
	offset addr
}

// An objectLayout gives the bytes before an array's elements, or all those of another object.
type objectLayout struct {
	size addr
	// element is the size of each, and zero if this is no array.
	element addr
}

func (r *runtime) classAt(at addr) *class {
	return r.classes.Get(r.mem, at, func() *class { return &class{addr: at} })
}

func (h heap) layoutOf(c *class) objectLayout {
	if c.layout != nil {
		return *c.layout
	}
	helper := h.int(c.addr, "Klass::_layout_helper")
	part := func(name string) addr {
		return addr(helper >> uint8(h.constant("Klass::_lh_"+name+"_shift")) & h.constant("Klass::_lh_"+name+"_mask"))
	}
	layout := objectLayout{size: addr(helper) &^ (wordSize - 1)} // the low bits are flags
	if int32(helper) < 0 {
		layout = objectLayout{part("header_size"), 1 << part("log2_element_size")}
	}
	if h.Err() == nil {
		c.layout = new(layout)
	}
	return layout
}

func (h heap) nameOf(c *class) string {
	if c.name == "" {
		if name := h.className(c.addr); h.Err() == nil {
			c.name = name
		}
	}
	return c.name
}

// fieldOffset finds a field in a class or its superclasses. It returns zero if there is none.
func (h heap) fieldOffset(c *class, name string) addr {
	for i := range c.fields {
		if c.fields[i].name == name {
			return c.fields[i].offset
		}
	}
	offset := h.findField(c.addr, name)
	if h.Err() == nil {
		c.fields = append(c.fields, namedOffset{name, offset})
	}
	return offset
}

func (h heap) findField(class addr, name string) addr {
	for depth := 0; class != 0 && depth < maxInheritance && h.Err() == nil; depth++ {
		fields := h.r.fields.Get(h.r.mem, class, func() fieldList { return h.r.readFields(class) })
		if fields.err != nil {
			h.Fail(fields.err)
		} else if offset, found := fields.offsets[name]; found {
			return offset
		}
		class = h.pointer(class, "Klass::_super")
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
	seen := map[addr]bool{0: true}
	for loader := in.pointer(0, "ClassLoaderDataGraph::_head"); !seen[loader]; loader = in.pointer(loader, "ClassLoaderData::_next") {
		seen[loader] = true
		if in.pointer(in.at(loader, "ClassLoaderData::_class_loader"), "OopHandle::_obj") != 0 {
			continue
		}
		for class := in.pointer(loader, "ClassLoaderData::_klasses"); !seen[class]; class = in.pointer(class, "Klass::_next_link") {
			if seen[class] = true; in.symbol(in.pointer(class, "Klass::_name")) == name {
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
