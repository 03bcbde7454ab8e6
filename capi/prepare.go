package main

// #include <stdlib.h>
// #include "rule.h"
import "C"

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
)

// published is what the last jitbt_prepare made.
var published struct {
	epoch C.uint32_t
	// modules spares a JIT that prepares after each function the work for its compiler's library.
	modules map[*object.Module]C.prepared_layer
	// blocks holds the C memory of this table, and of earlier ones that may still be read.
	blocks map[unsafe.Pointer]bool
}

type region = C.prepared_region

// guardUniform is the kind of guard that marks the region of a uniform stretch.
const guardUniform = C.GUARD_GENERATED

var errNoMemory = errors.New("out of memory")

// goPrepare publishes the rules for all code that the engine can list.
//
//export goPrepare
func goPrepare() { withEngine(prepare) }

func prepare(e *engine.Engine) error {
	if epoch := C.rule_epoch(); published.epoch != epoch {
		published.epoch, published.modules = epoch, nil
	}
	guards, modules := newGuards(e.Space), map[*object.Module]C.prepared_layer{}
	first := preparation{guards: guards}
	first.addTrampolines(e)
	layers := []C.prepared_layer{first.finish(e.Walker.RuntimeStretches)}
	for _, module := range e.Space.Modules() {
		layer, known := published.modules[module]
		if !known {
			layer = (&preparation{guards: guards}).finish(e.Walker.ModuleStretches(module))
		}
		modules[module], layers = layer, append(layers, layer)
	}

	inUse := map[unsafe.Pointer]bool{}
	for _, layer := range layers {
		inUse[unsafe.Pointer(layer.regions)], inUse[unsafe.Pointer(layer.rows)] = true, true
	}
	layers = slices.DeleteFunc(layers, func(layer C.prepared_layer) bool { return layer.region_count == 0 })
	list := publishable(append(layers, C.prepared_layer{}))
	table := publishable([]C.prepared_table{{epoch: published.epoch, layers: list}})
	if inUse[unsafe.Pointer(list)], inUse[unsafe.Pointer(table)] = true, true; inUse[nil] {
		return errNoMemory
	}
	published.modules = modules
	if C.publish_prepared(table) {
		for block := range published.blocks {
			if !inUse[block] {
				C.free(block)
			}
		}
		published.blocks = inUse
	}
	return nil
}

// publishable copies items to C memory that a later prepare frees, or returns nil.
func publishable[T any](items []T) *T {
	block := copyToC(items)
	if published.blocks == nil {
		published.blocks = map[unsafe.Pointer]bool{}
	}
	published.blocks[unsafe.Pointer(block)] = true
	return block
}

// A preparation is a layer in the making.
type preparation struct {
	guards  *guards
	regions []region
	rows    []C.prepared_row
}

// finish adds the stretches, and returns the layer.
func (p *preparation) finish(stretches iter.Seq[unwind.Stretch]) C.prepared_layer {
	for stretch := range stretches {
		p.add(stretch)
	}
	regions := disjoint(p.regions)
	return C.prepared_layer{regions: publishable(regions), rows: publishable(p.rows), region_count: C.size_t(len(regions))}
}

func (p *preparation) add(stretch unwind.Stretch) {
	if stretch.Uniform {
		p.addGuarded(stretch, C.rule_guard{kind: guardUniform})
	} else if guard, ok := p.guards.of(stretch.Start, stretch.End); ok {
		p.addGuarded(stretch, guard)
	}
}

func (p *preparation) addGuarded(stretch unwind.Stretch, guard C.rule_guard) {
	first := len(p.rows)
	for pc, recipe := range stretch.Rows {
		if pc-stretch.Start > math.MaxUint32 {
			p.rows = p.rows[:first]
			break
		}
		row := C.prepared_row{offset: C.uint32_t(pc - stretch.Start), rule: C.uint32_t(ruleNumber(recipe))}
		if len(p.rows) == first || p.rows[len(p.rows)-1].rule != row.rule {
			p.rows = append(p.rows, row)
		}
	}
	if len(p.rows) > first {
		p.regions = append(p.regions, region{
			start: C.uintptr_t(stretch.Start), end: C.uintptr_t(stretch.End), guard: guard,
			first_row: C.uint32_t(first), row_count: C.uint32_t(len(p.rows) - first),
		})
	}
}

// disjoint sorts regions, and of two that overlap keeps the one that was added
// first. A uniform one gives way to any other, and goes on after it.
func disjoint(regions []region) []region {
	slices.SortFunc(regions, func(a, b region) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.first_row, b.first_row))
	})
	var kept, uniform []region
	for _, next := range regions {
		list := &kept
		if next.guard.kind == guardUniform {
			list = &uniform
		}
		if last := len(*list) - 1; last < 0 || (*list)[last].end <= next.start {
			*list = append(*list, next)
		} else if next.first_row < (*list)[last].first_row {
			(*list)[last] = next
		}
	}
	return fillGaps(kept, uniform)
}

// fillGaps adds to regions the parts of the uniform ones that lie between them.
func fillGaps(regions, uniform []region) (all []region) {
	addPart := func(part region, end C.uintptr_t) {
		if len(all) > 0 {
			part.start = max(part.start, all[len(all)-1].end)
		}
		if part.end = end; part.start < end {
			all = append(all, part)
		}
	}
	for _, whole := range uniform {
		for ; len(regions) > 0 && regions[0].start < whole.end; regions = regions[1:] {
			addPart(whole, regions[0].start)
			all = append(all, regions[0])
		}
		addPart(whole, whole.end)
	}
	return append(all, regions...)
}
