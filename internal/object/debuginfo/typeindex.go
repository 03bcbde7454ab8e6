package debuginfo

import (
	"debug/dwarf"
	"path"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
)

// maxQualifiedName is above the names that a caller would spell out, and keeps
// deep nesting from costing its square.
const maxQualifiedName = 1 << 10

// Types reads the units that compiled or included any of the given files, named
// without their directories. Units are passed over unless their name or directory
// holds within, so that only the first entry of most is read.
//
// Compilers describe a class in full only where its constructor or first virtual
// function is compiled, and an enum only where it is used: those are the files to name.
func (info *Info) Types(within string, files ...string) *Types {
	t := &Types{
		defined:   map[string]place{},
		declared:  map[place]string{},
		constants: map[string]uint64{},
	}
	var queue []*unit
	for offset := range info.file.unitOffsets {
		if u := info.file.unitAt(offset); u != nil && u.isWithin(within) && u.compiled(files) {
			queue = append(queue, u)
		}
	}
	seen := map[*unit]bool{nil: true}
	for i := 0; i < len(queue); i++ {
		if u := queue[i]; !seen[u] {
			seen[u] = true
			queue = append(queue, t.add(u)...)
		}
	}
	return t
}

func (u *unit) isWithin(part string) bool {
	return strings.Contains(u.text(".debug_info", u.root.directory)+"/"+u.text(".debug_info", u.root.name), part)
}

func (u *unit) compiled(files []string) bool {
	isWanted := func(name string) bool { return slices.Contains(files, path.Base(name)) }
	if isWanted(u.text(".debug_info", u.root.name)) {
		return true
	}
	// A unity build compiles files that its own name does not show.
	var lines lineTable
	lines.readHeader(u)
	return slices.ContainsFunc(lines.paths.files, func(file pathEntry) bool { return isWanted(u.text(".debug_line", file.name)) })
}

// A scope is what an entry's children are named after.
type scope struct {
	prefix string // empty, or ends in "::"
	// outer is a second prefix for the members of a plain enum.
	outer       string
	isPlainEnum bool
}

// add notes a unit's types and constants, and returns the units that it imports.
func (t *Types) add(u *unit) (imports []*unit) {
	// One for each depth, down to the first entry whose children have no qualified names.
	var scopes []scope
	for depth, e := range (place{u, u.entries.Pos()}).tree() {
		if u.file.budget.Err() != nil {
			break
		}
		if depth > len(scopes) {
			continue
		}
		scopes = scopes[:depth]
		switch {
		case depth == 0:
			scopes = append(scopes, scope{})
		case e.tag == dwarf.TagImportedUnit:
			imports = limits.Append(u.file.budget, imports, e.follow(e.kind).unit)
		case e.tag == dwarf.TagTypedef && depth == 1:
			// C names many structures only in this way.
			if name := e.ownName(); t.defined[name].unit == nil {
				u.file.budget.Spend(mapCost + len(name))
				t.defined[name] = e.place
			}
		case isScope(e.tag):
			if inner, ok := t.addScope(e, scopes[depth-1].prefix); ok {
				scopes = append(scopes, inner)
			}
		case e.constant.isNumber() && e.name.present():
			around, name := scopes[depth-1], e.ownName()
			u.file.budget.Spend(mapCost + len(around.prefix) + len(name))
			t.constants[around.prefix+name] = e.constant.n
			if around.isPlainEnum {
				t.constants[around.outer+name] = e.constant.n
			}
		}
	}
	return imports
}

func (t *Types) addScope(e *typeEntry, prefix string) (inner scope, ok bool) {
	inner = scope{prefix: prefix, outer: prefix, isPlainEnum: e.tag == dwarf.TagEnumerationType && !e.scoped.present()}
	name := prefix + e.ownName()
	if e.specification.present() {
		name, prefix = t.declared[e.follow(e.specification)], ""
	}
	if name == prefix || len(name) > maxQualifiedName {
		return inner, inner.isPlainEnum
	}
	e.unit.file.budget.Spend(mapCost + len(name))
	if e.declaration.present() {
		t.declared[e.place] = name
	} else if e.tag != dwarf.TagNamespace {
		t.defined[name] = e.place
	}
	inner.prefix = name + "::"
	// Templates are most of a unit, and nobody names what is in them.
	return inner, !strings.HasSuffix(name, ">")
}
