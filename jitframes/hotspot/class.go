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

// fieldOffset finds a field in a class or its superclasses. It returns zero if there is none.
func (h heap) fieldOffset(class addr, name string) addr {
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

func (h heap) needField(class addr, name string) addr {
	offset := h.fieldOffset(class, name)
	if offset == 0 {
		h.Failf("the class at %v has no field %q", class, name)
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
