package debuginfo

import (
	"debug/dwarf"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

const maxHops = 64 // through the origins and scopes of one name

// An outline is what one pass over a unit's entries keeps.
type outline struct {
	functions decode.Index[uint64, *call]
	// scopes maps a function or type to the namespace or type that declares it.
	scopes map[uint64]uint64
	// hasTypes is false for a build with line tables only, whose names lack their scopes.
	hasTypes bool
}

// A call is a function's code, on its own or inlined.
type call struct {
	offset  uint64
	spans   []span
	site    position // in the caller, if inlined
	inlined []*call
	// A function's inlined calls are read when first needed: a unit that was optimised at link time has many thousands.
	inlinesRead bool

	named             bool
	name, linkageName string
}

func (c *call) contains(addr uint64) bool {
	return slices.ContainsFunc(c.spans, func(s span) bool { return s.Contains(addr) })
}

// callsAt returns the function at addr and the calls inlined there, outermost first.
func (u *unit) callsAt(addr uint64) (calls []*call) {
	function, ok := u.outlined().functions.Find(addr)
	if ok && !function.Value.inlinesRead {
		u.readInlines(function.Value)
	}
	for c := function.Value; ok; {
		calls = append(calls, c)
		i := slices.IndexFunc(c.inlined, func(inner *call) bool { return inner.contains(addr) })
		if ok = i >= 0; ok {
			c = c.inlined[i]
		}
	}
	return calls
}

func (u *unit) outlined() *outline {
	if u.outline == nil {
		u.outline = u.readOutline()
	}
	return u.outline
}

// walk visits the entry at the cursor and all below it. visit is given what it returned for the parent.
func walk[T any](u *unit, c decode.Cursor, top T, visit func(e *entry, around T) (inside T)) {
	stack := []T{top}
	var e entry
	for len(stack) < limits.DWARFDepth && u.file.budget.Err() == nil && u.readEntry(&c, &e) {
		if e.tag == 0 {
			stack = stack[:len(stack)-1]
		} else if inside := visit(&e, stack[len(stack)-1]); e.hasChildren {
			stack = append(stack, inside)
		}
		if len(stack) <= 1 {
			return
		}
	}
	if len(stack) == limits.DWARFDepth {
		u.file.budget.Refuse(fmt.Errorf("its entries nest deeper than the limit of %d", limits.DWARFDepth))
	}
}

func (u *unit) readOutline() *outline {
	o := &outline{scopes: map[uint64]uint64{}}
	walk(u, u.entries, 0, func(e *entry, scope uint64) uint64 { return o.add(u, e, scope) })
	return o
}

// add notes an entry, and returns the scope of its children. A scope is 0 unless it is a namespace or type.
func (o *outline) add(u *unit, e *entry, scope uint64) (inside uint64) {
	switch {
	case isScope(e.tag):
		inside, o.hasTypes = e.offset, o.hasTypes || e.tag != dwarf.TagNamespace
	case e.tag == dwarf.TagSubprogram:
		if spans := u.ranges(e); len(spans) > 0 && u.file.budget.Spend(callCost) {
			addLive(u.file, &o.functions, &call{offset: e.offset}, spans...)
		}
	default:
		o.hasTypes = o.hasTypes || e.tag == dwarf.TagBaseType || e.tag == dwarf.TagImportedUnit
		return 0
	}
	if scope != 0 && !e.linkageName.present() && u.file.budget.Spend(mapCost) {
		o.scopes[e.offset] = scope
	}
	return inside
}

func (u *unit) readInlines(function *call) {
	function.inlinesRead = true
	c := u.entries
	c.Seek(function.offset)
	walk(u, c, nil, func(e *entry, caller *call) *call {
		switch {
		case e.offset == function.offset:
			return function
		case e.tag == dwarf.TagSubprogram || isScope(e.tag):
			return nil
		case !e.isInlined():
			return caller
		case caller == nil || !u.file.budget.Spend(callCost):
			return nil
		}
		inlined := &call{offset: e.offset, spans: u.ranges(e)}
		if e.file.present() {
			inlined.site = position{uint32(e.file.n), uint32(e.line.n)}
		}
		caller.inlined = append(caller.inlined, inlined)
		return inlined
	})
}

// A declaration is what an entry and its origins say together.
type declaration struct {
	name, linkageName string
	tag               dwarf.Tag
	// The last origin stands where the source declared it.
	unit   *unit
	offset uint64
	// at is where the source defines it, in one of fileUnit's files.
	at       position
	fileUnit *unit
}

func (u *unit) declarationOf(offset uint64) (d declaration) {
	for hops := 0; u != nil && hops < maxHops; hops++ {
		e, ok := u.entryAt(offset)
		if !ok {
			break
		}
		d.tag, d.unit, d.offset = e.tag, u, offset
		if d.name == "" {
			d.name = u.text(".debug_info", e.name)
		}
		if d.linkageName == "" {
			d.linkageName = u.text(".debug_info", e.linkageName)
		}
		if d.at.line == 0 && !e.isInlined() {
			d.at.line = uint32(e.line.n)
		}
		if d.fileUnit == nil && e.file.present() && !e.isInlined() {
			d.fileUnit, d.at.file = u, uint32(e.file.n)
		}
		u, offset = u.follow(e.origin)
	}
	return d
}

func (u *unit) namesOf(c *call) (name, linkageName string) {
	if !c.named && u.file.budget.Err() == nil {
		c.named = true
		c.name, c.linkageName = u.functionNames(c.offset)
		u.file.budget.Spend(len(c.name) + len(c.linkageName))
	}
	return c.name, c.linkageName
}

func (u *unit) functionNames(offset uint64) (name, linkageName string) {
	d := u.declarationOf(offset)
	if d.name == "" || d.linkageName != "" {
		return d.name, d.linkageName
	}
	name = d.name
	for range maxHops {
		scope, ok := d.unit.outlined().scopes[d.offset]
		if !ok {
			break
		}
		d = d.unit.declarationOf(scope)
		if d.name == "" && d.tag == dwarf.TagNamespace {
			d.name = "(anonymous namespace)"
		}
		if d.name == "" || len(name) > limits.Name {
			break
		}
		name = d.name + "::" + name
	}
	return name, ""
}
