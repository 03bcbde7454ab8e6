// Package vm reads the C++ objects of a HotSpot JVM, by the tables in which libjvm describes them.
package vm

import (
	"iter"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// TablePrefix starts the name of each symbol of the tables.
	TablePrefix = "gHotSpotVM"
	// These bounds are ten times what any JDK has.
	maxRows, MaxNameSize, MaxInheritance = 1 << 14, 1024, 64

	JVMTables layout.Origin = "the JVM's tables"
	OwnTable  layout.Origin = "jitbt's own table"
)

// javaIntegers are signed, though the tables do not list them as integers.
var javaIntegers = []string{"jbyte", "jshort", "jint", "jlong"}

// Tables hold what a JVM says about its own C++ classes. It has thousands of
// entries, so one joins the layout when it is first needed, also if it is missing.
type Tables struct {
	layout.Set
	// Major is the version of the JDK, once the JVM has started.
	Major int
	// Entries and needed are by "Class::_field", or by the name of a type or constant.
	Entries map[string]Entry
	needed  map[string]*Entry
	// flags has the address of each -XX option. It is nil until one is asked for.
	flags map[string]addr
}

// An Entry is a field's offset, a static field's address, a type's size or a constant.
type Entry struct {
	layout.Field
	Static bool
	// TypeName is a field's type, or a type's base class.
	TypeName string
	// Size and Signed describe a type, and the type of a field that has been needed.
	Size   int
	Signed bool
}

// A row gives the address of each of its columns.
type row func(column string) addr

// ReadTables reads the four tables of a libjvm.
func ReadTables(mem *target.Memory, module *object.Module) (*Tables, error) {
	in := mem.Reader()
	exported := map[string]addr{}
	export := func(name string) addr {
		value, found := exported[name]
		if !found {
			symbol, found := module.Lookup(TablePrefix + name)
			if !found {
				in.Failf("there is no symbol %s%s", TablePrefix, name)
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
		return in.CString(at, MaxNameSize)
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

	entries := map[string]Entry{}
	for class, column := range rows("Struct", "TypeName") {
		place, static := in.Word(column("Offset")), in.U32(column("IsStatic")) != 0
		if static {
			place = in.Word(column("Address"))
		}
		entries[class+"::"+text(column("FieldName"))] = Entry{Field: JVMTables.Gives(int(place)), Static: static, TypeName: text(column("TypeString"))}
	}
	for name, column := range rows("Type", "TypeName") {
		size := int(in.U32(column("Size")))
		signed := in.U32(column("IsIntegerType")) != 0 && in.U32(column("IsUnsigned")) == 0 || slices.Contains(javaIntegers, name)
		entries[name] = Entry{Field: JVMTables.Gives(size), TypeName: text(column("SuperclassName")), Size: size, Signed: signed}
	}
	for name, column := range rows("IntConstant", "Name") {
		entries[name] = Entry{Field: JVMTables.Gives(int(in.I32(column("Value"))))}
	}
	for name, column := range rows("LongConstant", "Name") {
		entries[name] = Entry{Field: JVMTables.Gives(int(in.U64(column("Value"))))}
	}
	return NewTables(entries), in.Err()
}

// NewTables makes tables of these entries.
func NewTables(entries map[string]Entry) *Tables {
	return &Tables{Entries: entries, needed: map[string]*Entry{}}
}

// find also looks for "Class::_field" in the bases of the class, as fields move between them.
func (t *Tables) find(name string) Entry {
	found := t.Entries[name]
	class, member, _ := strings.Cut(name, "::")
	for depth := 0; !found.Known() && class != "" && depth < MaxInheritance; depth++ {
		class = t.Entries[class].TypeName
		found = t.Entries[class+"::"+member]
	}
	return found
}

// Has reports whether this JVM describes something that jitbt can do without.
func (t *Tables) Has(name string) bool { return t.find(name).Known() }

// FirstOf returns the name that this JVM has for something that was renamed.
func (t *Tables) FirstOf(name, other string) string {
	if t.Has(name) {
		return name
	}
	return other
}

// Need returns an entry, with the candidate that stands in for it if the JVM has none.
func (t *Tables) Need(name string, otherwise ...layout.Field) *Entry {
	e := t.needed[name]
	if e == nil {
		e = new(t.find(name))
		t.Add(&e.Field, name, append([]layout.Field{e.Field}, otherwise...)...)
		kind := t.typeNamed(e.TypeName)
		e.Size, e.Signed, t.needed[name] = kind.Size, kind.Signed, e
	}
	return e
}

// typeNamed allows for the tables' leaving out many pointer types and qualified ones.
func (t *Tables) typeNamed(name string) Entry {
	if kind, found := t.Entries[name]; found {
		return kind
	}
	for _, qualifier := range []string{"const", "volatile"} {
		name = strings.TrimSuffix(strings.TrimPrefix(name, qualifier+" "), " "+qualifier)
	}
	if strings.HasSuffix(name, "*") {
		return Entry{Size: wordSize}
	}
	return t.Entries[name]
}
