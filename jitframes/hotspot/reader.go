package hotspot

import "github.com/jitbt/jitbt/internal/target"

// A reader reads the JVM's fields by name, as "Class::_field". One that the
// tables lack fails like unreadable memory, so check Err before believing a result.
type reader struct {
	*target.Reader
	*tables
}

func (r *runtime) reader() reader { return reader{r.mem.Reader(), r.tables} }

// at returns the address of a field of the object at base. A static field ignores base.
func (in reader) at(base addr, name string) addr { return in.place(base, in.need(name)) }

func (in reader) place(base addr, field *entry) addr {
	if field.static {
		base = 0
	}
	return field.At(in.Reader, base)
}

// int reads a field with the width and sign of its type.
func (in reader) int(base addr, name string) int64 {
	field := in.need(name)
	if field.Known() && (field.size < 1 || field.size > wordSize) {
		return in.constant("the width of " + name) // which fails, as no table has it
	}
	value := in.Uint(in.place(base, field), field.size)
	if spare := 64 - 8*field.size; field.signed {
		return int64(value<<spare) >> spare
	}
	return int64(value)
}

// pointer reads a field that holds an address.
func (in reader) pointer(base addr, name string) addr { return in.Word(in.at(base, name)) }

// text reads a field that points to a C string.
func (in reader) text(base addr, name string) string {
	return in.CString(in.pointer(base, name), maxNameSize)
}

func (in reader) constant(name string) int64 { return int64(in.need(name).Get(in.Reader)) }

func (in reader) sizeOf(class string) addr { return addr(in.constant(class)) }

// flag reports whether one of the JVM's boolean -XX options is on. One that this JVM lacks is off.
func (in reader) flag(name string) bool {
	if in.flags == nil {
		places := map[string]addr{}
		first, size := in.pointer(0, "JVMFlag::flags"), in.sizeOf("JVMFlag")
		// The last entry only ends the array.
		for i := range addr(max(0, min(in.int(0, "JVMFlag::numFlags")-1, maxRows))) {
			places[in.text(first+i*size, "JVMFlag::_name")] = in.pointer(first+i*size, "JVMFlag::_addr")
		}
		if in.Err() == nil {
			in.flags = places
		}
	}
	place, found := in.flags[name]
	return found && in.U8(place) != 0
}
