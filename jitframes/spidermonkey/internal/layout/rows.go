package layout

import (
	"math"
	"strconv"
	"strings"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// SourceDirectory is in the path of every unit of the engine.
const SourceDirectory = "js/src"

// SourceFiles are those whose units describe the types that the rows name. A
// type from elsewhere needs the file of its constructor here.
var SourceFiles = []string{
	"Activation.cpp", "Bailouts.cpp", "BaselineCodeGen.cpp", "BaselineFrame.cpp", "BaselineJIT.cpp", "BytecodeUtil.cpp",
	"Interpreter.cpp", "Ion.cpp", "JSFunction.cpp", "JSJitFrameIter.cpp", "JSScript.cpp", "JitFrames.cpp", "JitScript.cpp",
	"MapObject.cpp", "PropMap.cpp", "Recover.cpp", "Scope.cpp", "Shape.cpp", "SharedImmutableStringsCache.cpp", "Snapshots.cpp", "Stack.cpp",
	"Stencil.cpp", "StringType.cpp",
}

// These are never constructed, so clang does not describe them. The version
// stands in for the first, and the second is checked against the process.
const frameHeaderClass, interpFrameClass = "js::jit::CommonFrameLayout", "js::InterpreterFrame"

// A Field is a number that may be missing.
type Field = fields.Field

// none stands in a row for a version that has no such field.
const none = fields.None

// The parts that a layout may be built without. Their fields are then missing.
const (
	snapshotPart = 1 << iota
	interpPart
	valuesPart
	objectsPart
	collectionsPart
	wasmCodePart
	wasmNamesPart

	wasmParts = wasmCodePart | wasmNamesPart
	allParts  = snapshotPart | interpPart | valuesPart | objectsPart | collectionsPart | wasmParts
)

// rows fills a layout from DWARF, and from a table where that has nothing.
type rows struct {
	*Layout
	column fields.Table
	dwarf  fields.DWARF
	part   int // which they fill
}

func build(version int, types *debuginfo.Types, parts int) *Layout {
	l := &Layout{table: version, fromDWARF: types != nil}
	all := rows{l, fields.TableFor(version, Versions...), fields.DWARF{Types: types}, 0}
	of := func(part int) rows {
		if parts&part == 0 {
			return rows{Layout: l}
		}
		return rows{l, all.column, all.dwarf, part}
	}
	all.addCode()
	all.addScripts()
	of(snapshotPart).addSnapshots()
	of(interpPart).addInterp()
	of(valuesPart).addValues()
	of(objectsPart).addObjects()
	of(objectsPart).addScopes()
	of(collectionsPart).addCollections()
	of(wasmCodePart).addWasmCode()
	of(wasmNamesPart).addWasmNames()
	return l
}

// add is one row. Where DWARF has several candidates, versions differ, and the first that exists counts.
func (r rows) add(f *Field, fromTable Field, name string, fromDWARF ...Field) {
	if r.column.Known() && !fromTable.Known() {
		return // the version has no such field
	}
	r.Add(f, name, append(fromDWARF, fromTable)...)
	if r.dwarf.Types != nil && fromDWARF != nil && f.Origin() != fields.FromDWARF {
		r.lacking, r.lackingParts = append(r.lacking, name), r.lackingParts|r.part
	}
}

// offset is add for a member with one of several names.
func (r rows) offset(f *Field, fromTable Field, names ...string) {
	var found []Field
	for _, name := range names {
		found = append(found, r.dwarf.Offset(name))
	}
	r.add(f, fromTable, names[0], found...)
}

// constant is add for a flag or a number with one of several names.
func (r rows) constant(f *Field, fromTable Field, names ...string) {
	var found []Field
	for _, name := range names {
		n, known := r.dwarf.Constant(name).Lookup()
		found = append(found, fields.FromDWARF.GivesIf(n, known && uint(n) <= math.MaxUint32))
	}
	r.add(f, fromTable, names[0], found...)
}

func (r rows) size(f *Field, fromTable Field, name string, others ...Field) {
	r.add(f, fromTable, name, append([]Field{r.dwarf.Size(name)}, others...)...)
}

// ifMember is n where a member exists.
func (r rows) ifMember(path string, n int) Field {
	return fields.FromDWARF.GivesIf(n, r.dwarf.Offset(path).Known())
}

// slot is the offset of the fixed slot that a constant numbers.
func (r rows) slot(name string) Field {
	index, known := r.dwarf.Constant(name).Lookup()
	first, described := r.dwarf.Size("js::NativeObject").Lookup()
	return fields.FromDWARF.GivesIf(first+index*target.WordSize, known && described && uint(index) <= math.MaxUint16)
}

// enum is the row of an enum. The table lists members as C does, but with spaces between.
// use takes the numbers of the members, and reports whether it could.
func (r rows) enum(name, fromTable string, use func(map[string]uint64) bool) {
	numbers, next := map[string]uint64{}, uint64(0)
	for member := range strings.FieldsSeq(fromTable) {
		member, number, numbered := strings.Cut(member, "=")
		if numbered {
			next, _ = strconv.ParseUint(number, 10, 8)
		}
		numbers[member], next = next, next+1
	}
	used := r.dwarf.Types != nil && r.dwarf.Types.Enumerators(name) != nil && use(r.dwarf.Types.Enumerators(name))
	if !used && fromTable != "" {
		use(numbers)
	}
	r.add(new(Field), r.column.Of(0), name, fields.FromDWARF.GivesIf(0, used))
}
