package vm

import "github.com/jitbt/jitbt/internal/target"

// A Reader reads the JVM's fields by name, as "Class::_field". One that the
// tables lack fails like unreadable memory, so check Err before believing a result.
type Reader struct {
	*target.Reader
	*Tables
}

// Reader starts a chain of reads.
func (t *Tables) Reader(mem *target.Memory) Reader { return Reader{mem.Reader(), t} }

// At returns the address of a field of the object at base. A static field ignores base.
func (in Reader) At(base addr, name string) addr { return in.place(base, in.Need(name)) }

func (in Reader) place(base addr, field *Entry) addr {
	if field.Static {
		base = 0
	}
	return field.At(in.Reader, base)
}

// Int reads a field with the width and sign of its type.
func (in Reader) Int(base addr, name string) int64 {
	field := in.Need(name)
	if field.Known() && (field.Size < 1 || field.Size > wordSize) {
		return in.Constant("the width of " + name) // which fails, as no table has it
	}
	value := in.Uint(in.place(base, field), field.Size)
	if spare := 64 - 8*field.Size; field.Signed {
		return int64(value<<spare) >> spare
	}
	return int64(value)
}

// Pointer reads a field that holds an address.
func (in Reader) Pointer(base addr, name string) addr { return in.Word(in.At(base, name)) }

// Text reads a field that points to a C string.
func (in Reader) Text(base addr, name string) string {
	return in.CString(in.Pointer(base, name), MaxNameSize)
}

// Constant returns a constant's value.
func (in Reader) Constant(name string) int64 { return int64(in.Need(name).Get(in.Reader)) }

// SizeOf returns the size of a type.
func (in Reader) SizeOf(class string) addr { return addr(in.Constant(class)) }

// Flag reports whether one of the JVM's boolean -XX options is on. One that this JVM lacks is off.
func (in Reader) Flag(name string) bool {
	place := in.FlagAt(name)
	return place != 0 && in.U8(place) != 0
}

// FlagAt returns the address of an option's value, or zero if this JVM lacks the option.
func (in Reader) FlagAt(name string) addr {
	if in.flags == nil {
		places := map[string]addr{}
		first, size := in.Pointer(0, "JVMFlag::flags"), in.SizeOf("JVMFlag")
		// The last entry only ends the array.
		for i := range addr(max(0, min(in.Int(0, "JVMFlag::numFlags")-1, maxRows))) {
			places[in.Text(first+i*size, "JVMFlag::_name")] = in.Pointer(first+i*size, "JVMFlag::_addr")
		}
		if in.Err() == nil {
			in.flags = places
		}
	}
	return in.flags[name]
}
