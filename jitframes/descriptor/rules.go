package descriptor

import (
	"maps"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// A rule is one [[frame]].
type rule struct {
	place
	code                 *code // nil for all code
	when, cfa, secondCFA *formula
	keep                 target.RegSet
	caller               []assignment
	outermost            bool
	// ignoresStack means that neither the choice of the rule nor the caller's pc
	// depends on more of a frame than its pc.
	ignoresStack bool
	display
}

// An assignment gives a value to a register or a carried word.
type assignment struct {
	slot  int
	value *formula
	// saved means that the value is the offset from the CFA at which the word lies.
	saved bool
}

// calleeSaved stands in "keep" for the registers that the C ABI preserves.
const calleeSaved = "callee-saved"

func (r *rule) assignment(reg target.Reg) *assignment {
	if i := slices.IndexFunc(r.caller, func(a assignment) bool { return a.slot == int(reg) }); i >= 0 {
		return &r.caller[i]
	}
	return nil
}

// loadFrames loads all that unwinding needs: the code, the carried words and the rules.
func (l *loader) loadFrames(root *node) {
	named := map[string]*code{}
	for _, n := range l.sections(root.get("code")) {
		c := l.loadCode(n)
		if name := l.plain(n.get("name")); named[name] != nil {
			l.fail(n, "there are two codes named %q", name)
		} else if name != "" {
			named[name] = c
		}
		l.codes = append(l.codes, c)
	}
	if len(l.codes) == 0 && root.get("frame") != nil {
		l.codes = []*code{{anonymous: true}}
	}
	available := anyFrame
	for _, c := range l.codes {
		available |= c.gives
	}
	l.loadCarry(root, available)

	var guards inputs
	for _, n := range l.sections(root.get("frame")) {
		if !l.isFor(n) {
			continue
		}
		r := l.loadRule(n, named, available)
		if l.err != nil {
			return
		}
		if r.when != nil {
			guards |= r.when.inputs
		}
		if pc := r.assignment(l.arch.PC); pc != nil && !pc.saved {
			r.ignoresStack = (guards|pc.value.inputs)&(usesFrame|usesCFA) == 0
		}
		l.rules = append(l.rules, r)
	}
}

func (l *loader) loadCarry(root *node, available inputs) {
	for i, n := range l.words(root.get("carry")) {
		word := assignment{slot: l.firstCarried + i, value: l.integer(n, available)}
		if l.err == nil && slices.ContainsFunc(word.value.Slots, func(slot int) bool { return slot >= word.slot }) {
			l.fail(n, "%s may use only the carried words before it", n.key)
		}
		l.carry = append(l.carry, word)
	}
	for _, n := range l.words(root.get("reenter")) {
		slot := l.slot(n, n.key, "a word of carry", l.isCarried)
		l.reenter = append(l.reenter, assignment{slot: slot, value: l.integer(n, available)})
	}
}

func (d *description) isCarried(slot int) bool { return slot >= d.firstCarried }
func isRegister(slot int) bool                 { return slot < target.MaxRegs }

// slot finds the variable that has a name, among those that qualify.
func (l *loader) slot(n *node, name, wanted string, qualifies func(slot int) bool, otherNames ...string) int {
	slot, ok := l.scope.Variables[name]
	if (!ok || !qualifies(slot)) && l.err == nil {
		names := slices.DeleteFunc(slices.Collect(maps.Keys(l.scope.Variables)), func(name string) bool {
			return !qualifies(l.scope.Variables[name])
		})
		l.fail(n, "%q is not %s%s", name, wanted, expr.Suggest(name, append(names, otherNames...)))
	}
	if l.err == nil {
		l.accepted++
	}
	return slot
}

func (l *loader) loadRule(n *node, codes map[string]*code, available inputs) *rule {
	l.checkKeys(n, ruleKeys)
	r := &rule{place: l.place(n), outermost: l.flag(n.get("outermost"))}
	if key := n.get("code"); key != nil {
		if r.code = codes[l.plain(key)]; r.code == nil {
			l.fail(key, "no code has the name %q%s", key.text, suggest(key.text, codes))
			return r
		}
		available = anyFrame | r.code.gives
	}
	r.when, r.cfa = l.integer(n.get("when"), available), l.integer(n.get("cfa"), available)
	if r.cfa != nil {
		available |= usesCFA
	}
	if !r.outermost {
		l.require(n, "cfa")
	}
	r.secondCFA = l.integer(n.get("second_cfa"), available)
	r.keep = l.loadKeep(n.get("keep"))
	l.loadCaller(r, n.get("saved"), true, available)
	l.loadCaller(r, n.get("caller"), false, available)
	if !r.outermost && r.assignment(l.arch.PC) == nil {
		l.fail(n, "frame needs the caller's pc, as in saved = { pc = -8 }, or outermost = true")
	}
	r.display = l.loadDisplay(n, available)
	return r
}

func (l *loader) loadCaller(r *rule, table *node, saved bool, available inputs) {
	for _, n := range l.words(table) {
		slot := l.slot(n, n.key, "a register or a word of carry", func(slot int) bool { return isRegister(slot) || l.isCarried(slot) })
		if slices.ContainsFunc(r.caller, func(a assignment) bool { return a.slot == slot }) {
			l.fail(n, "the caller's %s is given twice", n.key)
		}
		value := l.integer(n, available)
		if saved && value != nil && slices.Contains(value.Slots, slotCFA) {
			l.fail(n, `saved takes an offset from the cfa, such as -8; for a value, use caller = { %s = "u64(...)" }`, n.key)
		}
		r.caller = append(r.caller, assignment{slot, value, saved})
	}
}

func (l *loader) loadKeep(list *node) (keep target.RegSet) {
	for _, n := range l.items(list) {
		if name := l.plain(n); name == calleeSaved {
			keep |= l.arch.Preserved
		} else {
			keep |= target.SetOf(target.Reg(l.slot(n, name, "a register", isRegister, calleeSaved)))
		}
	}
	return keep
}
