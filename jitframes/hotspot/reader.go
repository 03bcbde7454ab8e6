package hotspot

import "github.com/jitbt/jitbt/internal/target"

// A reader reads the JVM's fields by name, as "Class::_field". One that the
// tables lack fails like unreadable memory, so check Err before believing a result.
type reader struct {
	*target.Reader
	*tables
}

func (r *runtime) reader() reader { return reader{r.mem.Reader(), r.tables} }

func (in reader) need(name string) field {
	f, found := in.field(name)
	if !found {
		in.lacks(name)
	}
	return f
}

// lacks fails for want of something in the tables, and notes it for the user.
func (in reader) lacks(name string) {
	in.missed[name] = true
	in.Failf("this JVM does not describe %s", name)
}

// at returns the address of a field of the object at base. A static field ignores base.
func (in reader) at(base addr, name string) addr { return in.need(name).in(base) }

func (f field) in(base addr) addr {
	if f.static {
		return f.place
	}
	return base + f.place
}

// int reads a field with the width and sign of its type.
func (in reader) int(base addr, name string) int64 {
	f := in.need(name)
	kind, found := in.typeOf(f)
	if !found || kind.size < 1 || kind.size > wordSize {
		in.lacks(name)
		return 0
	}
	value := in.Uint(f.in(base), kind.size)
	if spare := 64 - 8*kind.size; kind.signed {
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

// sizeOf returns the size of a class.
func (in reader) sizeOf(class string) addr {
	kind, found := in.types[class]
	if !found {
		in.lacks(class)
	}
	return addr(kind.size)
}

func (in reader) constant(name string) int64 {
	value, found := in.constants[name]
	if !found {
		in.lacks(name)
	}
	return value
}

// either reads an address that some JDKs keep as a pointer, and others as an offset from origin.
func (in reader) either(base addr, pointer string, origin addr, offset string) addr {
	if in.has(pointer) {
		return in.pointer(base, pointer)
	}
	return origin.Add(in.int(base, offset))
}

// firstOf returns the name that this JVM has for a field that was renamed.
func (in reader) firstOf(name, other string) string {
	if in.has(name) {
		return name
	}
	return other
}
