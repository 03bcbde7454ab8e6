package main

// #include "rule.h"
import "C"

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/unwind"
)

// goPrepare publishes the rules for all code that the engine can list.
//
//export goPrepare
func goPrepare() {
	withEngine(func(e *engine.Engine) error {
		table := preparation{guards: newGuards(e.Space)}
		for stretch := range e.Walker.Stretches {
			table.add(stretch)
		}
		regions := disjoint(table.regions)
		if !C.publish_prepared(unsafe.SliceData(regions), C.size_t(len(regions)), unsafe.SliceData(table.rows), C.size_t(len(table.rows))) {
			return errors.New("out of memory")
		}
		return nil
	})
}

// A preparation is a prepared table in the making.
type preparation struct {
	guards  *guards
	regions []C.prepared_region
	rows    []C.prepared_row
}

func (p *preparation) add(stretch unwind.Stretch) {
	guard, ok := C.rule_guard{kind: C.GUARD_GENERATED}, true
	if !stretch.Uniform {
		guard, ok = p.guards.of(stretch.Start, stretch.End)
	}
	if !ok {
		return
	}
	first := len(p.rows)
	for pc, recipes := range stretch.Rows {
		if pc-stretch.Start > math.MaxUint32 {
			p.rows = p.rows[:first]
			break
		}
		returning := C.uint16_t(ruleNumber(recipes.Returning))
		row := C.prepared_row{offset: C.uint32_t(pc - stretch.Start), rules: [...]C.uint16_t{returning, returning}}
		if recipes.Interrupted != recipes.Returning {
			row.rules[1] = C.uint16_t(ruleNumber(recipes.Interrupted))
		}
		if len(p.rows) == first || p.rows[len(p.rows)-1].rules != row.rules {
			p.rows = append(p.rows, row)
		}
	}
	if len(p.rows) > first {
		p.regions = append(p.regions, C.prepared_region{
			start: C.uintptr_t(stretch.Start), end: C.uintptr_t(stretch.End), guard: guard,
			first_row: C.uint32_t(first), row_count: C.uint32_t(len(p.rows) - first),
		})
	}
}

// disjoint sorts regions. Of two that overlap it keeps the one that was added
// first, but a uniform one, which has a single row, goes on after the other.
func disjoint(regions []C.prepared_region) []C.prepared_region {
	slices.SortFunc(regions, func(a, b C.prepared_region) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.first_row, a.first_row))
	})
	kept := make([]C.prepared_region, 0, len(regions))
	for _, region := range regions {
		at := len(kept)
		for at > 0 && kept[at-1].end > region.start {
			at--
		}
		if at == len(kept) {
			kept = append(kept, region)
			continue
		}
		other := kept[at]
		if other.first_row < region.first_row {
			continue
		}
		kept = kept[:at]
		isUniform := other.guard.kind == C.GUARD_GENERATED
		before, after := other, other
		before.end, after.start = region.start, region.end
		if isUniform && before.start < before.end {
			kept = append(kept, before)
		}
		kept = append(kept, region)
		if isUniform && after.start < after.end {
			kept = append(kept, after)
		}
	}
	return kept
}
