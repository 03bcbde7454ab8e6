package hotspot

import (
	"iter"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	tablePrefix = "gHotSpotVM"
	// These bounds are ten times what any JDK has.
	maxRows, maxNameSize, maxInheritance = 1 << 14, 1024, 64

	jvmTables layout.Origin = "the JVM's tables"
	ownTable  layout.Origin = "jitbt's own table"
)

// javaIntegers are signed, though the tables do not list them as integers.
var javaIntegers = []string{"jbyte", "jshort", "jint", "jlong"}

// tables hold what a JVM says about its own C++ classes. It has thousands of
// entries, so one joins the layout when it is first needed, also if it is missing.
type tables struct {
	layout.Set
	// entries and needed are by "Class::_field", or by the name of a type or constant.
	entries map[string]entry
	needed  map[string]*entry
	// flags has the address of each -XX option. It is nil until one is asked for.
	flags map[string]addr
}

// An entry is a field's offset, a static field's address, a type's size or a constant.
type entry struct {
	layout.Field
	static bool
	// typeName is a field's type, or a type's base class.
	typeName string
	// size and signed describe a type, and the type of a field that has been needed.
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

	entries := map[string]entry{}
	for class, column := range rows("Struct", "TypeName") {
		place, static := in.Word(column("Offset")), in.U32(column("IsStatic")) != 0
		if static {
			place = in.Word(column("Address"))
		}
		entries[class+"::"+text(column("FieldName"))] = entry{Field: jvmTables.Gives(int(place)), static: static, typeName: text(column("TypeString"))}
	}
	for name, column := range rows("Type", "TypeName") {
		size := int(in.U32(column("Size")))
		signed := in.U32(column("IsIntegerType")) != 0 && in.U32(column("IsUnsigned")) == 0 || slices.Contains(javaIntegers, name)
		entries[name] = entry{Field: jvmTables.Gives(size), typeName: text(column("SuperclassName")), size: size, signed: signed}
	}
	for name, column := range rows("IntConstant", "Name") {
		entries[name] = entry{Field: jvmTables.Gives(int(in.I32(column("Value"))))}
	}
	for name, column := range rows("LongConstant", "Name") {
		entries[name] = entry{Field: jvmTables.Gives(int(in.U64(column("Value"))))}
	}
	return &tables{entries: entries, needed: map[string]*entry{}}, in.Err()
}

// find also looks for "Class::_field" in the bases of the class, as fields move between them.
func (t *tables) find(name string) entry {
	found := t.entries[name]
	class, member, _ := strings.Cut(name, "::")
	for depth := 0; !found.Known() && class != "" && depth < maxInheritance; depth++ {
		class = t.entries[class].typeName
		found = t.entries[class+"::"+member]
	}
	return found
}

// has reports whether this JVM describes something that jitbt can do without.
func (t *tables) has(name string) bool { return t.find(name).Known() }

// firstOf returns the name that this JVM has for something that was renamed.
func (t *tables) firstOf(name, other string) string {
	if t.has(name) {
		return name
	}
	return other
}

// need returns an entry, with the candidate that stands in for it if the JVM has none.
func (t *tables) need(name string, otherwise ...layout.Field) *entry {
	e := t.needed[name]
	if e == nil {
		e = new(t.find(name))
		t.Add(&e.Field, name, append([]layout.Field{e.Field}, otherwise...)...)
		kind := t.typeNamed(e.typeName)
		e.size, e.signed, t.needed[name] = kind.size, kind.signed, e
	}
	return e
}

// typeNamed allows for the tables' leaving out many pointer types and qualified ones.
func (t *tables) typeNamed(name string) entry {
	if kind, found := t.entries[name]; found {
		return kind
	}
	for _, qualifier := range []string{"const", "volatile"} {
		name = strings.TrimSuffix(strings.TrimPrefix(name, qualifier+" "), " "+qualifier)
	}
	if strings.HasSuffix(name, "*") {
		return entry{size: wordSize}
	}
	return t.entries[name]
}
