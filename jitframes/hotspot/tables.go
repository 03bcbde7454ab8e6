package hotspot

import (
	"iter"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	tablePrefix = "gHotSpotVM"
	// These bounds are ten times what any JDK has.
	maxRows, maxNameSize, maxInheritance = 1 << 14, 1024, 64
)

// javaIntegers are signed, though the tables do not list them as integers.
var javaIntegers = []string{"jbyte", "jshort", "jint", "jlong"}

// tables hold what a JVM says about its own C++ classes.
type tables struct {
	// fields is by "Class::_field".
	fields    map[string]field
	types     map[string]vmType
	constants map[string]int64
	// missed holds the names that frames have needed in vain.
	missed map[string]bool
}

type field struct {
	// place is an offset, or the address of a static field.
	place    addr
	static   bool
	typeName string
}

type vmType struct {
	super  string
	size   int
	signed bool
}

// A row gives the address of each of its columns.
type row func(column string) addr

// readTables reads the four tables of a libjvm.
func readTables(mem *target.Memory, module *object.Module) (*tables, error) {
	in := mem.Reader()
	exported := map[string]addr{}
	export := func(name string) addr {
		value, found := exported[name]
		if !found {
			symbol, found := module.Lookup(tablePrefix + name)
			if !found {
				in.Failf("there is no symbol %s%s", tablePrefix, name)
			}
			value = in.Word(symbol.Addr)
			exported[name] = value
		}
		return value
	}
	text := func(at addr) string {
		if at = in.Word(at); at == 0 {
			return ""
		}
		return in.CString(at, maxNameSize)
	}
	rows := func(table, key string) iter.Seq2[string, row] {
		return func(yield func(string, row) bool) {
			at, stride := export(table+"s"), export(table+"EntryArrayStride")
			column := func(name string) addr { return at + export(table+"Entry"+name+"Offset") }
			for range maxRows {
				if name := text(column(key)); name == "" || !yield(name, column) {
					return
				}
				at += stride
			}
		}
	}

	t := &tables{fields: map[string]field{}, types: map[string]vmType{}, constants: map[string]int64{}, missed: map[string]bool{}}
	for class, column := range rows("Struct", "TypeName") {
		f := field{place: in.Word(column("Offset")), static: in.U32(column("IsStatic")) != 0, typeName: text(column("TypeString"))}
		if f.static {
			f.place = in.Word(column("Address"))
		}
		t.fields[class+"::"+text(column("FieldName"))] = f
	}
	for name, column := range rows("Type", "TypeName") {
		t.types[name] = vmType{
			super:  text(column("SuperclassName")),
			size:   int(in.U32(column("Size"))),
			signed: in.U32(column("IsIntegerType")) != 0 && in.U32(column("IsUnsigned")) == 0 || slices.Contains(javaIntegers, name),
		}
	}
	for name, column := range rows("IntConstant", "Name") {
		t.constants[name] = int64(in.I32(column("Value")))
	}
	for name, column := range rows("LongConstant", "Name") {
		t.constants[name] = int64(in.U64(column("Value")))
	}
	return t, in.Err()
}

// field finds "Class::_field" in the class or one of its bases, as fields move between them.
func (t *tables) field(name string) (field, bool) {
	if f, found := t.fields[name]; found {
		return f, true
	}
	class, member, _ := strings.Cut(name, "::")
	for range maxInheritance {
		if class = t.types[class].super; class == "" {
			break
		}
		if f, found := t.fields[class+"::"+member]; found {
			t.fields[name] = f
			return f, true
		}
	}
	return field{}, false
}

// has reports whether this JVM describes a field.
func (t *tables) has(name string) bool {
	_, found := t.field(name)
	return found
}

// typeOf describes a field's type. The tables leave out many pointer types and qualified ones.
func (t *tables) typeOf(f field) (vmType, bool) {
	if known, found := t.types[f.typeName]; found {
		return known, true
	}
	name := f.typeName
	for _, qualifier := range []string{"const", "volatile"} {
		name = strings.TrimSuffix(strings.TrimPrefix(name, qualifier+" "), " "+qualifier)
	}
	if strings.HasSuffix(name, "*") {
		return vmType{size: wordSize}, true
	}
	known, found := t.types[name]
	return known, found
}
