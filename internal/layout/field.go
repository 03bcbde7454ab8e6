// Package layout holds the offsets, sizes and numbers that differ between builds
// of a runtime, and remembers where each came from.
//
// A runtime keeps a struct of Fields, and fills it with one row for each. A row
// gives the field's name and its candidates, of which the first that is known counts:
//
//	table := layout.TableFor(version, "3.12", "3.13")
//	l.Add(&l.firstLine, "Code.first_line", dwarf.Offset("PyCodeObject.co_firstlineno"), table.Of(68, 72))
//
// A field without a known candidate is missing until a probe fills it. Using it
// fails the target.Reader at hand with the field's name, so only what depends on
// that field is unknown:
//
//	line := r.U32(l.firstLine.At(r, code))
package layout

import (
	"unique"

	"github.com/jitbt/jitbt/internal/target"
)

// An Origin says where a value came from, in words that can follow "from".
type Origin string

// Probe is the origin of a value that was found or checked in the process's own objects.
const Probe Origin = "probes"

// Gives returns a known value.
func (o Origin) Gives(value int) Field { return Field{origin: o, value: value} }

// GivesIf returns a value that is known only if found is true.
func (o Origin) GivesIf(value int, found bool) Field {
	if !found {
		return Field{}
	}
	return o.Gives(value)
}

// A Field is a number that may be missing, as the zero Field is.
type Field struct {
	// name is a handle to keep a Field within four words, which the compiler holds in registers.
	name   unique.Handle[string]
	origin Origin
	value  int
}

// A MissingError names a field that was needed and is missing.
type MissingError struct{ Name string }

func (e *MissingError) Error() string { return "the layout of this build lacks " + e.Name }

func (f Field) missing() error {
	if f.name == (unique.Handle[string]{}) {
		return &MissingError{"a field"}
	}
	return &MissingError{f.name.Value()}
}

// Known reports whether the field has a value.
func (f Field) Known() bool { return f.origin != "" }

// Origin returns "" for a missing field.
func (f Field) Origin() Origin { return f.origin }

// Is reports whether the field is known to be n. It suits the number of a type
// that some versions do not have.
func (f Field) Is(n int) bool { return f.value == n && f.Known() }

// Lookup returns the value of a field that the caller can do without.
func (f Field) Lookup() (value int, known bool) { return f.value, f.Known() }

// Get returns the value. A missing field fails r, as an unreadable address does.
func (f Field) Get(r *target.Reader) int {
	if !f.Known() {
		r.Fail(f.missing())
	}
	return f.value
}

// At returns the address of the field in the object at base. A missing field fails r.
func (f Field) At(r *target.Reader, base target.Addr) target.Addr {
	return base + target.Addr(f.Get(r))
}

// Plus returns a candidate that lies n after f, and has its origin.
func (f Field) Plus(n int) Field { return f.origin.GivesIf(f.value+n, f.Known()) }

// Fill gives the field the value and origin of the first known candidate, and
// reports whether there was one. If there was none, the field stays as it is.
func (f *Field) Fill(candidates ...Field) bool {
	for _, c := range candidates {
		if c.Known() {
			f.value, f.origin = c.value, c.origin
			return true
		}
	}
	return false
}

// Require returns a MissingError for the first of the fields that is missing.
func Require(fields ...Field) error {
	for _, f := range fields {
		if !f.Known() {
			return f.missing()
		}
	}
	return nil
}
