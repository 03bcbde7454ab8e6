package main

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// published is the table that the last jitbt_prepare made.
type published struct {
	// count is the library's count of tables once it has taken this one.
	count, epoch uint64
	// layers has each module's index in the table, or noLayer. It spares a JIT that prepares
	// after each function the work for its compiler's library.
	layers map[*object.Module]int
}

const noLayer = -1

// guardUniform is the kind of guard that marks the region of a uniform stretch.
const guardUniform = guardGenerated

// prepare sends the rules for all code that the engine can list.
func (s *server) prepare(r *request) error {
	e, last := s.engine, s.published
	if s.published = (published{}); last.count != r.count || last.epoch != r.epoch {
		last.layers = nil
	}
	say(sayTable, uint64(1+len(e.Space.Modules())), 0, nil)
	guards, layers, count := newGuards(e.Space), map[*object.Module]int{}, 0
	first := preparation{guards: guards, rules: &s.rules}
	if first.addTrampolines(e); first.send(e.Walker.RuntimeStretches) {
		count++
	}
	for _, module := range e.Space.Modules() {
		index, known := last.layers[module]
		if known && index != noLayer {
			say(sayKeepLayer, uint64(index), 0, nil)
		} else if known || !(&preparation{guards: guards, rules: &s.rules}).send(e.Walker.ModuleStretches(module)) {
			layers[module] = noLayer
			continue
		}
		layers[module] = count
		count++
	}
	s.published = published{r.count + 1, r.epoch, layers}
	return cmp.Or(e.Space.Err(), s.program.files.problem())
}

// A preparation is a layer in the making.
type preparation struct {
	guards  *guards
	rules   *ruleBook
	regions []region
	rows    []row
}

// send adds the stretches and sends the layer, unless it is empty. It reports whether it did.
func (p *preparation) send(stretches iter.Seq[unwind.Stretch]) bool {
	for stretch := range stretches {
		p.add(stretch)
	}
	regions := disjoint(p.regions)
	if len(regions) == 0 {
		return false
	}
	answer(bytesOf(regions...), bytesOf(p.rows...))
	say(sayLayer, uint64(len(regions)), 0, nil)
	return true
}

func (p *preparation) add(stretch unwind.Stretch) {
	if stretch.Uniform {
		p.addGuarded(stretch, ruleGuard{kind: guardUniform})
	} else if guard, ok := p.guards.of(stretch.Start, stretch.End); ok {
		p.addGuarded(stretch, guard)
	}
}

func (p *preparation) addGuarded(stretch unwind.Stretch, guard ruleGuard) {
	first := len(p.rows)
	for pc, recipe := range stretch.Rows {
		if pc-stretch.Start > math.MaxUint32 {
			p.rows = p.rows[:first]
			break
		}
		next := row{offset: uint32(pc - stretch.Start), rule: p.rules.number(recipe)}
		if len(p.rows) == first || p.rows[len(p.rows)-1].rule != next.rule {
			p.rows = append(p.rows, next)
		}
	}
	if len(p.rows) > first {
		p.regions = append(p.regions, region{
			start: stretch.Start, end: stretch.End, guard: guard,
			firstRow: uint32(first), rowCount: uint32(len(p.rows) - first),
		})
	}
}

// disjoint sorts regions, and of two that overlap keeps the one that was added
// first. A uniform one gives way to any other, and goes on after it.
func disjoint(regions []region) []region {
	slices.SortFunc(regions, func(a, b region) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.firstRow, b.firstRow))
	})
	var kept, uniform []region
	for _, next := range regions {
		list := &kept
		if next.guard.kind == guardUniform {
			list = &uniform
		}
		if last := len(*list) - 1; last < 0 || (*list)[last].end <= next.start {
			*list = append(*list, next)
		} else if next.firstRow < (*list)[last].firstRow {
			(*list)[last] = next
		}
	}
	return fillGaps(kept, uniform)
}

// fillGaps adds to regions the parts of the uniform ones that lie between them.
func fillGaps(regions, uniform []region) (all []region) {
	addPart := func(part region, end target.Addr) {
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
