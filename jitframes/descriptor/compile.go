package descriptor

import (
	"hash/crc64"
	"iter"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// Compile implements compiled.Source.
func (r *runtime) Compile(frame *unwind.Frame) (compiled.Rule, target.Addr) {
	at, ok := r.locate(frame.LookupPC())
	if !ok {
		return compiled.Rule{}, 0
	}
	r.evaluator.enterFrame(frame, at)
	return r.newTranslator(at, true).compile(), at.Start
}

// CodeRanges implements compiled.Source.
func (r *runtime) CodeRanges(yield func(compiled.CodeRange) bool) {
	for _, c := range r.codes {
		for _, span := range r.spansOf(c) {
			for start, end := range r.byMapping(span) {
				piece := compiled.CodeRange{Start: start, End: end, Uniform: c.anonymous}
				piece.Rows = func(yield func(target.Addr, *compiled.Rule) bool) {
					r.evaluator.reset()
					r.evaluator.enterSite(site{c, span}, start)
					result := r.newTranslator(site{c, span}, false).compile()
					yield(start, &result)
				}
				if !yield(piece) {
					return
				}
			}
		}
	}
}

// byMapping cuts a span where mappings start and end, as another runtime may own some of them.
func (r *runtime) byMapping(whole span) iter.Seq2[target.Addr, target.Addr] {
	return func(yield func(start, end target.Addr) bool) {
		mappings, start := r.space.Mappings(), whole.Start
		first := sort.Search(len(mappings), func(i int) bool { return mappings[i].End > start })
		for _, mapping := range mappings[first:] {
			for _, cut := range [...]target.Addr{mapping.Start, mapping.End} {
				if cut >= whole.End {
					yield(start, whole.End)
					return
				}
				if cut > start && !yield(start, cut) {
					return
				}
				start = max(start, cut)
			}
		}
		yield(start, whole.End)
	}
}

func (r *runtime) spansOf(c *code) (spans []span) {
	if !c.anonymous {
		// Where spans nest, the last one counts.
		spans = slices.Clone(r.index(c).Entries())
		slices.Reverse(spans)
		return spans
	}
	for _, mapping := range r.space.Mappings() {
		if r.space.IsGenerated(mapping.Start) {
			spans = append(spans, span{Range: decode.Range[target.Addr]{Start: mapping.Start, End: mapping.End}})
		}
	}
	return spans
}

// A translator makes the compiled rule for one pc, or for all of a span.
type translator struct {
	expr.Translator
	evaluator *evaluator
	at        site
	onePC     bool
	// start stands for the variable of that name, once the code's own "start" is in force.
	start *formula
	lets  map[int]expr.Constancy
}

func (r *runtime) newTranslator(at site, onePC bool) *translator {
	t := &translator{evaluator: r.evaluator, at: at, onePC: onePC, lets: map[int]expr.Constancy{}}
	t.Env, t.Constancy, t.Variable = &r.evaluator.env, t.constancy, t.variable
	return t
}

func (t *translator) constancy(slot int) expr.Constancy {
	switch let := t.evaluator.variables[slot].let; {
	case let != nil:
		if _, known := t.lets[slot]; !known {
			t.lets[slot] = t.ConstancyOf(let.Expr)
		}
		return t.lets[slot]
	case slot == slotRow, slot == slotEnd, slot == slotStart && t.start == nil:
		return expr.WithCode
	case t.onePC && (slot == int(t.evaluator.arch.PC) || slot == slotOffset || slot == slotInterrupted):
		return expr.WithCode
	}
	return expr.Never
}

func (t *translator) variable(slot int) {
	switch e := t.evaluator; {
	case e.variables[slot].let != nil:
		t.Translate(e.variables[slot].let.Expr)
	case e.isCarried(slot):
		t.Emit(compiled.OpGetCarried, int64(slot-e.firstCarried))
	case isRegister(slot):
		t.Emit(compiled.OpGet, int64(slot))
	case slot == slotCFA:
		t.Emit(compiled.OpGet, int64(compiled.BaseCFA))
	case slot == slotInterrupted:
		t.Emit(compiled.OpInterrupted, 0)
	case slot == slotStart:
		t.Translate(t.start.Expr)
	case t.start != nil:
		t.Emit(compiled.OpGet, int64(t.evaluator.arch.PC))
		t.Translate(t.start.Expr)
		t.Emit(compiled.OpSubtract, 0)
	default:
		t.Emit(compiled.OpOffset, 0)
		if distance := t.at.Start - t.Env.Variables[slotStart].Value; distance != 0 {
			t.Emit(compiled.OpConstant, int64(distance))
			t.Emit(compiled.OpAdd, 0)
		}
	}
}

func (t *translator) compile() compiled.Rule {
	if len(t.evaluator.carry) > compiled.MaxCarried || !t.onePC && !t.settle() {
		return compiled.Rule{}
	}
	t.enter()
	for _, r := range t.evaluator.rules {
		if r.code != nil && r.code != t.at.code {
			continue
		}
		if r.when != nil && t.ConstancyOf(r.when.Expr) == expr.Never {
			t.Translate(r.when.Expr)
			t.Choose(func() { t.rule(r) }, func() {})
			continue
		}
		if holds := t.evaluator.holds(r.when); t.evaluator.err != nil {
			break
		} else if !holds {
			continue
		}
		if len(t.Program) == 0 {
			if result, ok := t.plainRule(r); ok {
				return result
			}
		}
		t.rule(r)
		break
	}
	if len(t.Program) == 0 || len(t.Program) > compiled.MaxProgram {
		return compiled.Rule{}
	}
	return compiled.Rule{Kind: compiled.Programmed, Program: t.Program}
}

// settle applies the code's own "when" and "start" to a whole span, and reports whether it could.
func (t *translator) settle() bool {
	c, e := t.at.code, t.evaluator
	if c.when != nil {
		t.Translate(c.when.Expr)
		t.Choose(func() {}, func() { t.Emit(compiled.OpFail, 0) })
	}
	switch {
	case c.start == nil:
	case t.ConstancyOf(c.start.Expr) != expr.Never:
		e.set(slotStart, e.word(c.start))
	case c.start.inputs&usesStart != 0:
		return false
	default:
		t.start = c.start
		clear(t.lets)
	}
	return e.err == nil
}

// enter emits what startCarrying does.
func (t *translator) enter() {
	e := t.evaluator
	if len(e.carry) == 0 {
		return
	}
	start := func(reenter []assignment) {
		t.assign(reenter, func() {})
		for _, a := range e.carry {
			if !slices.ContainsFunc(reenter, func(done assignment) bool { return done.slot == a.slot }) {
				t.assign([]assignment{a}, func() {})
			}
		}
	}
	owner := int64(crc64.Checksum([]byte(e.path), crc64.MakeTable(crc64.ISO)))
	t.Emit(compiled.OpEnter, owner)
	t.Choose(func() {
		t.Emit(compiled.OpEnter, owner)
		t.Emit(compiled.OpConstant, compiled.CarriedEarlier)
		t.Emit(compiled.OpEqual, 0)
		t.Choose(func() { start(e.reenter) }, func() { start(nil) })
	}, func() {})
}

// rule emits what apply does.
func (t *translator) rule(r *rule) {
	if r.outermost {
		t.Emit(compiled.OpOutermost, 0)
		return
	}
	t.Translate(r.cfa.Expr)
	t.Emit(compiled.OpSet, int64(compiled.BaseCFA))
	t.assign(r.caller, func() {
		t.Emit(compiled.OpGet, int64(compiled.BaseCFA))
		t.Emit(compiled.OpKeep, int64(r.keep))
		t.Emit(compiled.OpSet, int64(t.evaluator.arch.SP))
	})
	t.Emit(compiled.OpCalled, 0)
}

// assign works out all the values before it changes any word, and emits between in between.
func (t *translator) assign(assignments []assignment, between func()) {
	for _, a := range assignments {
		t.value(a)
	}
	between()
	for _, a := range slices.Backward(assignments) {
		if isRegister(a.slot) {
			t.Emit(compiled.OpSet, int64(a.slot))
		} else {
			t.Emit(compiled.OpSetCarried, int64(a.slot-t.evaluator.firstCarried))
		}
	}
}

func (t *translator) value(a assignment) {
	if t.Translate(a.value.Expr); a.saved {
		t.Emit(compiled.OpGet, int64(compiled.BaseCFA))
		t.Emit(compiled.OpAdd, 0)
		t.Emit(compiled.OpLoad, target.WordSize)
	}
}

// plainRule returns the compiled rule for a rule that needs no program. None may have been begun.
func (t *translator) plainRule(r *rule) (result compiled.Rule, ok bool) {
	if r.outermost {
		return compiled.Rule{Kind: compiled.Outermost}, true
	}
	termOf := func(a assignment) compiled.Term {
		t.value(a)
		term, isTerm := t.Term()
		t.Program, ok = nil, ok && isTerm
		return term
	}
	result, ok = compiled.Rule{Kind: compiled.Called, Kept: r.keep}, true
	result.CFA = termOf(assignment{value: r.cfa})
	for _, a := range r.caller {
		result.Recover(target.Reg(a.slot), termOf(a))
	}
	return result, ok
}
