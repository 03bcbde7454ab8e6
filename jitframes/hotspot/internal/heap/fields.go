package heap

import "github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"

const (
	// staticFlag is the class file format's.
	staticFlag         = 0x8
	maxFieldStreamSize = 1 << 21
)

// A Field is one that a class declares, or that the JVM has added to it.
type Field struct {
	Name string
	// Type is the first letter of its descriptor, such as I or L.
	Type byte
	// Offset counts from the object, or for a static field from the Class object.
	Offset           addr
	Static, Injected bool
}

type fieldList struct {
	fields []Field
	outcome
}

// A fieldRecord has the indexes of a field's name and type.
type fieldRecord struct {
	name, descriptor, offset, access uint32
	injected                         bool
}

// Declared lists a class's own fields, in the order of its source.
func (h Reader) Declared(c *Class) []Field {
	if c.declared == nil {
		list := new(fieldList)
		list.outcome = h.heap.attempt(func(own Reader) { list.fields = readFields(own.Reader, c) })
		c.declared = list
	}
	h.meet(&c.declared.outcome)
	return c.declared.fields
}

func readFields(in vm.Reader, c *Class) (fields []Field) {
	if c.IsArray() {
		return nil
	}
	read := readFieldStream
	if in.Has("InstanceKlass::_fields") {
		read = readFieldArray
	}
	pool := in.Pointer(c.At, "InstanceKlass::_constants")
	for _, record := range read(in, c.At) {
		text := func(index uint32) string {
			if record.injected {
				return in.Symbol(in.Word(in.At(0, "Symbol::_vm_symbols[0]") + addr(index)*wordSize))
			}
			return in.PoolText(pool, int64(index))
		}
		name, descriptor := text(record.name), text(record.descriptor)
		static := record.access&staticFlag != 0
		if !static && addr(record.offset) >= c.Size {
			in.Failf("the fields of the class at %v are damaged", c.At)
		}
		if in.Err() != nil {
			return nil
		}
		fields = append(fields, Field{name, descriptor[0], addr(record.offset), static, record.injected})
	}
	return fields
}

// readFieldArray is for JDKs up to 20, which have a row of 16-bit numbers for each field. It leaves out those that the JVM adds.
func readFieldArray(in vm.Reader, class addr) (records []fieldRecord) {
	const shortSize = 2
	rows, rowSize := in.At(in.Pointer(class, "InstanceKlass::_fields"), "Array<u2>::_data"), in.Constant("FieldInfo::field_slots")
	for i := range int64(uint16(in.Int(class, "InstanceKlass::_java_fields_count"))) {
		column := func(name string) uint32 { return uint32(in.U16(rows.Add((i*rowSize + in.Constant(name)) * shortSize))) }
		packed := column("FieldInfo::high_packed_offset")<<16 | column("FieldInfo::low_packed_offset")
		records = append(records, fieldRecord{
			name: column("FieldInfo::name_index_offset"), descriptor: column("FieldInfo::signature_index_offset"),
			offset: packed >> uint8(in.Constant("FIELDINFO_TAG_SIZE")), access: column("FieldInfo::access_flags_offset"),
		})
	}
	return records
}

func readFieldStream(in vm.Reader, class addr) []fieldRecord {
	var optional uint32
	for _, part := range []string{"initialized", "generic", "contended"} {
		optional |= 1 << uint8(in.Constant("FieldInfo::FieldFlags::_ff_"+part))
	}
	array := in.Pointer(class, "InstanceKlass::_fieldinfo_stream")
	stream := in.Compressed(in.Bytes(in.At(array, "Array<u1>::_data"), int(min(in.Int(array, "Array<int>::_length"), maxFieldStreamSize))))
	records := parseFieldStream(&stream, optional)
	if stream.Failed() {
		in.Failf("the fields of the class at %v are damaged", class)
	}
	return records
}

// parseFieldStream reads compressed integers: how many fields a class declares, how many the JVM adds, and
// then five for each. The last of the five has flags, of which the optional ones each announce one more integer.
func parseFieldStream(stream *vm.Compressed, optional uint32) (records []fieldRecord) {
	declared, injected := int(stream.Unsigned()), int(stream.Unsigned())
	for i := 0; i < declared+injected && !stream.Failed(); i++ {
		records = append(records, fieldRecord{stream.Unsigned(), stream.Unsigned(), stream.Unsigned(), stream.Unsigned(), i >= declared})
		for parts := stream.Unsigned() & optional; parts != 0; parts &= parts - 1 {
			stream.Unsigned()
		}
	}
	return records
}
