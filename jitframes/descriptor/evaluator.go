package descriptor

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// An evaluator works out formulas for one frame or row at a time.
type evaluator struct {
	*description
	symbols *symbols
	env     expr.Env

	regs    *target.Registers // nil outside a frame
	carried []word
	// trace is set while the user wants each value explained.
	trace *unwind.Step
	// err is the first failure of word since reset. Values after it mean nothing.
	err error
}

// A word is a carried value, or the reason why it is unknown.
type word struct {
	value target.Addr
	err   error
}

func newEvaluator(d *description, space *object.Space) *evaluator {
	e := &evaluator{description: d, symbols: &symbols{space: space}}
	e.env = expr.Env{
		Memory: space.Mem, Variables: make([]expr.Variable, len(d.variables)), Missing: e.variable,
		Symbol: e.symbols.global, TLS: e.threadLocal, SymbolAt: e.symbols.nameAt,
	}
	return e
}

func (e *evaluator) reset() {
	clear(e.env.Variables)
	e.regs, e.carried, e.trace, e.err = nil, nil, nil, nil
}

// set gives a variable its value, and forgets the lets, which may depend on it.
func (e *evaluator) set(slot int, value target.Addr) {
	e.env.Variables[slot] = expr.Variable{Value: value, Known: true}
	e.forgetLets()
}

func (e *evaluator) forgetLets() { clear(e.env.Variables[firstLet:e.firstCarried]) }

func (e *evaluator) enterSite(at site, pc target.Addr) {
	e.set(int(e.arch.PC), pc)
	if at.code.gives&usesRow != 0 {
		e.set(slotRow, at.Value)
	}
	if at.code.gives&usesStart != 0 {
		e.set(slotStart, at.Start)
		e.set(slotOffset, pc-at.Start)
	}
	if at.code.gives&usesEnd != 0 {
		e.set(slotEnd, at.End)
	}
}

func (e *evaluator) enterFrame(frame *unwind.Frame, at site) {
	e.reset()
	e.regs = &frame.Regs
	e.enterSite(at, frame.PC)
	var interrupted target.Addr
	if frame.Interrupted {
		interrupted = 1
	}
	e.set(slotInterrupted, interrupted)
}

func (e *evaluator) setCarried(words []word) {
	e.carried = words
	e.forgetLets()
}

// variable gives the values that are fetched only when an expression asks.
func (e *evaluator) variable(slot int) (target.Addr, error) {
	v := &e.variables[slot]
	switch {
	case v.let != nil:
		value, err := e.try(v.let)
		e.env.Variables[slot] = expr.Variable{Value: value, Known: err == nil}
		return value, err
	case e.isCarried(slot) && e.carried != nil:
		carried := e.carried[slot-e.firstCarried]
		return carried.value, carried.err
	case isRegister(slot) && e.regs != nil:
		if value, known := e.regs.Get(target.Reg(slot)); known {
			return value, nil
		}
	}
	return 0, &expr.UnknownError{Name: v.name}
}

func (e *evaluator) threadLocal(name string) (target.Addr, error) {
	pointer, err := e.variable(int(e.arch.TLS))
	if err != nil {
		return 0, err
	}
	return e.symbols.threadLocal(name, pointer)
}

// try evaluates a formula whose failure need not end the work.
func (e *evaluator) try(f *formula) (target.Addr, error) {
	value, err := f.Addr(&e.env)
	if e.trace != nil {
		e.explain(f, readable(value), err)
	}
	if err != nil {
		return 0, f.blame(err)
	}
	return value, nil
}

func (e *evaluator) tryText(f *formula) (string, error) {
	text, err := f.Text(&e.env)
	if e.trace != nil {
		e.explain(f, fmt.Sprintf("%q", text), err)
	}
	return text, f.blame(err)
}

// word evaluates a formula that the work cannot do without.
func (e *evaluator) word(f *formula) target.Addr {
	if e.err != nil {
		return 0
	}
	value, err := e.try(f)
	e.fail(err)
	return value
}

// holds evaluates a condition, which is true if it was left out.
func (e *evaluator) holds(condition *formula) bool {
	return condition == nil || e.word(condition) != 0
}

func (e *evaluator) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}
