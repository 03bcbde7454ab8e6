package descriptor

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// progress is what one walk has learnt from a descriptor's frames so far.
type progress struct {
	frames int
	// carried is meant for the frame at pc and sp. Frames share it, so it is never changed.
	carried []word
	pc, sp  target.Addr
}

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	at, ok := r.locate(step.Frame.LookupPC())
	if !ok {
		return nil, unwind.ErrDeclined
	}
	v := &visit{runtime: r, site: at}
	if inner, ok := step.Inner.(*visit); ok {
		v.walk = inner.walk
	}
	// A formula that fails stops the stack, or leaves a register unknown.
	var err error
	_ = step.Mem.Probe(func() { err = r.unwind(step, v) })
	return v, err
}

func (r *runtime) unwind(step *unwind.Step, v *visit) error {
	frame, e, walk, at := step.Frame, r.evaluator, &v.walk, v.site
	step.FindFP(at.Start)
	e.enterFrame(frame, at)
	if step.Tracing() {
		e.trace = step
		step.Notef("described by %s", r.path)
		e.explainVariables(slotRow, slotStart, slotOffset, slotInterrupted)
	}
	if walk.frames > 0 && frame.PC == walk.pc && frame.SP == walk.sp {
		e.setCarried(walk.carried)
		e.explainCarried()
	} else {
		e.startCarrying(walk.carried)
	}
	walk.frames++

	v.carried, v.rule, frame.Start = e.carried, e.match(at.code), at.Start
	if step.Tracing() {
		defer e.args(v.display())
		defer e.show(v.display(), nil)
	}
	switch {
	case e.err != nil:
		return e.err
	case v.rule == nil:
		return fmt.Errorf("%s: no [[frame]] rule matches the frame at %v", r.path, frame.PC)
	case walk.frames > limits.DescribedFrames:
		return v.rule.errorf("the walk has not ended after the limit of %d frames", limits.DescribedFrames)
	}
	if err := v.rule.apply(e, step, walk); err != nil || !r.assumed {
		return err
	}
	return r.checkAssumed(v.rule, walk.pc, walk.sp)
}

// startCarrying gives the carried words their values where a walk enters the
// code. left holds those from the last time, if there was one.
func (e *evaluator) startCarrying(left []word) {
	if len(e.carry) == 0 {
		return
	}
	words := make([]word, len(e.carry))
	for i, a := range e.carry {
		words[i].err = &expr.UnknownError{Name: a.value.key}
	}
	var done []int
	if left != nil {
		e.note("the walk enters the described code again")
		e.setCarried(left)
		for _, a := range e.reenter {
			w := &words[a.slot-e.firstCarried]
			w.value, w.err = e.try(a.value)
			done = append(done, a.slot)
		}
	} else {
		e.note("the walk enters the described code")
	}
	e.setCarried(words)
	for i, a := range e.carry {
		if !slices.Contains(done, a.slot) {
			words[i].value, words[i].err = e.try(a.value)
		}
	}
}

// match returns the first rule for a frame in c, or nil.
func (e *evaluator) match(c *code) *rule {
	for _, r := range e.rules {
		if (r.code == nil || r.code == c) && e.holds(r.when) && e.err == nil {
			if e.trace != nil {
				e.trace.Notef("the rule at %v matches", r.place)
			}
			return r
		}
	}
	return nil
}

// apply gives the step's frame its identity and its caller.
func (r *rule) apply(e *evaluator, step *unwind.Step, walk *progress) error {
	frame := step.Frame
	// Without a cfa of its own, an outermost frame must still differ from its callee.
	cfa := frame.SP + target.WordSize
	if r.cfa != nil {
		cfa = e.word(r.cfa)
	}
	if e.err != nil {
		return e.err
	}
	frame.CFA = cfa
	e.set(slotCFA, cfa)
	if r.secondCFA != nil {
		frame.SecondCFA = e.word(r.secondCFA)
	}
	switch {
	case e.err != nil:
		return e.err
	case r.outermost:
		return unwind.ErrOutermost
	case cfa < frame.SP && r.assignment(e.arch.SP) == nil:
		return r.cfa.errorf("%s gives %v, which is below sp, %v", r.cfa.quote(), cfa, frame.SP)
	}

	step.Keep(r.keep)
	step.Set(e.arch.SP, cfa)
	walk.carried, walk.sp = slices.Clone(e.carried), cfa
	for _, a := range r.caller {
		w := a.assign(e, step)
		switch {
		case e.isCarried(a.slot):
			walk.carried[a.slot-e.firstCarried] = w
		case a.slot == int(e.arch.PC):
			walk.pc = unwind.StripSignature(e.symbols.space, w.value)
			e.fail(w.err)
		case a.slot == int(e.arch.SP):
			walk.sp = w.value
			e.fail(w.err)
		}
	}
	if e.err != nil {
		return e.err
	}
	return r.checkProgress(step, walk.pc)
}

// assign works out one of the caller's words, and gives it to the step if it is a register.
func (a assignment) assign(e *evaluator, step *unwind.Step) (w word) {
	w.value, w.err = e.try(a.value)
	addr := step.Frame.CFA + w.value
	if a.saved && w.err == nil {
		w.value, w.err = step.Mem.Word(addr)
		if w.err != nil {
			w.err = a.value.blame(w.err)
		}
	}
	switch reg := target.Reg(a.slot); {
	case !isRegister(a.slot):
	case w.err != nil:
		step.Forget(reg)
	case a.saved:
		step.SetSaved(reg, w.value, addr)
	default:
		step.Set(reg, w.value)
	}
	return w
}

// checkProgress stops rules that would make up frames without end.
func (r *rule) checkProgress(step *unwind.Step, callerPC target.Addr) error {
	frame := step.Frame
	if r.ignoresStack && callerPC == frame.PC {
		return r.errorf("the rule loops: the caller gets the frame's own pc, whatever is on the stack")
	}
	if !bordersMemory(step.Mem, frame.CFA) {
		return r.cfa.errorf("%s gives %v, which cannot be read", r.cfa.quote(), frame.CFA)
	}
	if r.secondCFA != nil && !bordersMemory(step.Mem, frame.SecondCFA) {
		return r.secondCFA.errorf("%s gives %v, which cannot be read", r.secondCFA.quote(), frame.SecondCFA)
	}
	return nil
}

// bordersMemory allows for an address at either end of a stack.
func bordersMemory(mem *target.Memory, addr target.Addr) bool {
	_, err := mem.Bytes(addr-1, 1)
	if err != nil {
		_, err = mem.Bytes(addr, 1)
	}
	return err == nil
}
