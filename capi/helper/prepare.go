package main

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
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

// guardUniform is the kind of guard that marks the region of a uniform range.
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
	if first.addTrampolines(e); first.send(compiled.RuntimeRanges(e.Walker)) {
		count++
	}
	for _, module := range e.Space.Modules() {
		index, known := last.layers[module]
		if known && index != noLayer {
			say(sayKeepLayer, uint64(index), 0, nil)
		} else if known || !(&preparation{guards: guards, rules: &s.rules}).send(compiled.ModuleRanges(e.Walker, module)) {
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

// send adds the ranges and sends the layer, unless it is empty. It reports whether it did.
func (p *preparation) send(ranges iter.Seq[compiled.CodeRange]) bool {
	for piece := range ranges {
		p.add(piece)
	}
	regions := disjoint(p.regions)
	if len(regions) == 0 {
		return false
	}
	answer(bytesOf(regions...), bytesOf(p.rows...))
	say(sayLayer, uint64(len(regions)), 0, nil)
	return true
}

func (p *preparation) add(piece compiled.CodeRange) {
	if piece.Uniform {
		p.addGuarded(piece, ruleGuard{kind: guardUniform})
	} else if guard, ok := p.guards.of(piece.Start, piece.End); ok {
		p.addGuarded(piece, guard)
	}
}

func (p *preparation) addGuarded(piece compiled.CodeRange, guard ruleGuard) {
	first := len(p.rows)
	for pc, plain := range piece.Rows {
		if pc-piece.Start > math.MaxUint32 {
			p.rows = p.rows[:first]
			break
		}
		next := row{offset: uint32(pc - piece.Start), rule: p.rules.number(plain)}
		if len(p.rows) == first || p.rows[len(p.rows)-1].rule != next.rule {
			p.rows = append(p.rows, next)
		}
	}
	if len(p.rows) > first {
		p.regions = append(p.regions, region{
			start: piece.Start, end: piece.End, guard: guard,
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
