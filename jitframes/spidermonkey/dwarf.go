package spidermonkey

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
)

// A derivation is a layout that was read from the engine's DWARF.
type derivation struct {
	layout layout
	// table is the version that gives what types cannot show, such as encodings.
	table int
	// lacking names what the DWARF should have had. The table stands in for it.
	lacking []string
}

// derive reads the layout of an engine of a major version. It returns nil unless
// the types describe frames.
func derive(types *debuginfo.Types, major int) *derivation {
	if types.Enumerators(frameTypeEnum) == nil {
		return nil
	}
	tables, chained := layouts, major >= firstChained
	if _, described := types.Size(frameHeaderClass); described {
		_, chained = types.Member(frameHeaderClass + ".callerFramePtr_")
	}
	if chained {
		tables = chainedLayouts
	}
	distance := func(version int) int { return max(version-major, major-version) }
	nearest := slices.MinFunc(slices.Sorted(maps.Keys(tables)), func(a, b int) int { return distance(a) - distance(b) })
	d := &derivation{table: nearest, layout: *layoutFor(nearest)}
	for _, field := range d.layout.dwarfFields() {
		if !field.fill(types) {
			d.lacking = append(d.lacking, field.name)
		}
	}
	if nearest != major {
		d.layout.wasm = wasmLayout{}
		if slices.ContainsFunc(d.lacking, func(name string) bool { return !strings.HasPrefix(name, interpFrameClass) }) {
			// What can be checked against the process will be; values cannot.
			d.layout.borrowed, d.layout.neighbours = true, []*layout{&d.layout}
			d.layout.values = valueLayout{}
		}
	}
	return d
}

// shortfall warns of what is borrowed from the table of another version.
func (d *derivation) shortfall() string {
	if !d.layout.borrowed {
		return ""
	}
	return fmt.Sprintf("this version has no table, and its DWARF lacks %s: these are taken to be as in version %d",
		strings.Join(d.lacking, ", "), d.table)
}

// readDWARF lets the engine's debug information overrule its table, the first
// time that a frame needs either.
func (r *runtime) readDWARF() {
	if !r.dwarfPending {
		return
	}
	r.dwarfPending = false
	if types := r.process.engine.Types(engineDirectory, engineFiles...); types != nil {
		r.derived = derive(types, r.major)
	}
	if r.derived != nil {
		r.layout = &r.derived.layout
	}
}

// mayInterpret spares the reading of types for a function that has a symbol and
// is not js::Interpret, which is never inlined.
func (r *runtime) mayInterpret(pc addr) bool {
	if !r.dwarfPending || !r.process.engine.HasDWARF() {
		return true
	}
	symbol, ok := r.process.engine.Symbol(pc)
	return !ok || strings.Contains(symbol.Name, "Interpret")
}

func (r *runtime) Layout() (string, *fields.Set) {
	r.readDWARF()
	switch d := r.derived; {
	case d != nil && d.lacking != nil:
		return fmt.Sprintf("from DWARF, and from the table of version %d for %s", d.table, strings.Join(d.lacking, ", ")), nil
	case d != nil:
		return fmt.Sprintf("from DWARF, with the encodings of version %d", d.table), nil
	case r.layout == nil:
		return "unknown", nil
	case tableOf(r.major) == nil:
		return "probed, since neither a table nor DWARF describes this version", nil
	}
	return fmt.Sprintf("from the table of version %d", r.major), nil
}
