package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// plainSlots are those of either interpreter and of Baseline code.
type plainSlots struct {
	v      *view
	callee *callee
	argv   addr
	// The rest is unavailable where the frame may be half built, or half gone.
	environment, arguments boxed
	locals                 addr
	localStep              int // in bytes
}

func (s *plainSlots) passed(i int) boxed      { return s.v.valueAt(s.argv + addr(i*wordSize)) }
func (s *plainSlots) local(i int) boxed       { return s.v.valueAt(s.locals + addr(i*s.localStep)) }
func (s *plainSlots) variable(slot int) boxed { return s.v.variableIn(s.environment, s.callee, slot) }
func (s *plainSlots) argumentsObject() boxed  { return s.arguments }

// interpArgs lists the arguments of a frame of the C++ interpreter.
func (v *view) interpArgs(f interpFrame, at place) []value.Variable {
	if !v.hasArguments(f.callee) {
		return nil
	}
	s := &plainSlots{
		v: v, callee: f.callee, argv: f.argv, environment: box(typeObject, f.env), arguments: undefinedValue,
		locals: f.at + v.layout.values.interpLocals, localStep: wordSize,
	}
	if f.argsObject != 0 {
		s.arguments = box(typeObject, f.argsObject)
	}
	return v.args(f.callee, s, f.argc, at)
}

// pushed returns where the arguments above a header start, and their number.
func (v *view) pushed(header addr) (argv addr, actuals int) {
	r := v.mem.Reader()
	if l := &v.layout.frames; l.chained {
		return header + tokenOffset + 2*wordSize, int(r.U32(header+descriptorOffset) >> l.argcShift)
	}
	return header + scriptHeader + wordSize, int(r.U32(header + argcOffset))
}

// baselineArgs lists the arguments of a Baseline frame, compiled or interpreted.
func (v *view) baselineArgs(f frame, c *callee, at place) []value.Variable {
	if !v.hasArguments(c) {
		return nil
	}
	argv, actuals := v.pushed(f.header)
	s := &plainSlots{v: v, callee: c, argv: argv, environment: unavailable, arguments: unavailable}
	l, r := &v.layout.values.baseline, v.mem.Reader()
	fields := f.header - baselineFPGap - v.layout.baseline.frameSize
	environment, arguments := box(typeObject, r.Word(fields+l.environment)), undefinedValue
	if r.U32(fields+l.flags)&l.hasArguments != 0 {
		arguments = box(typeObject, r.Word(fields+l.argumentsObject))
	}
	if at.known = at.known && f.resume != 0 && r.Err() == nil; at.known {
		s.environment, s.arguments, s.locals, s.localStep = environment, arguments, fields-wordSize, -wordSize
	}
	return v.args(c, s, actuals, at)
}

// The operands of a resume point. The arguments object is there only if the
// script can have one; "this", the formals and the locals follow.
const environmentOperand, argumentsOperand = 0, 2

// ionSlots are those of a call in an Ion frame. Ion reuses the slots in which it
// was passed its formals, and the collector ignores them, so only a snapshot
// tells their values.
type ionSlots struct {
	ionFrameState
	callee   *callee
	operands []uint32 // none without a snapshot
	this     int      // its index among them
	// Arguments beyond the formals stay where the caller put them: at argv, or for
	// an inlined call among the caller's operands.
	argv    addr
	actuals []uint32
}

func (s *ionSlots) operand(i int) boxed {
	if i >= len(s.operands) {
		return unavailable
	}
	return s.value(s.operands[i])
}

func (s *ionSlots) passed(i int) boxed {
	switch {
	case s.argv != 0 && (i == thisIndex || i >= s.callee.formals):
		return s.v.valueAt(s.argv + addr(i*wordSize))
	case i >= s.callee.formals:
		return s.value(s.actuals[i])
	}
	return s.operand(s.this + 1 + i)
}

func (s *ionSlots) local(i int) boxed { return s.operand(s.this + 1 + s.callee.formals + i) }

func (s *ionSlots) argumentsObject() boxed { return s.operand(argumentsOperand) }

func (s *ionSlots) variable(slot int) boxed {
	environment := s.operand(environmentOperand)
	if environment == optimizedOut {
		return s.unallocatedSlot(s.operands[environmentOperand], slot)
	}
	return s.v.variableIn(environment, s.callee, slot)
}

// args lists the arguments of the call, which was passed that many.
func (s *ionSlots) args(actuals int, at place) []value.Variable {
	v := s.v
	if !v.hasArguments(s.callee) {
		return nil
	}
	s.this = argumentsOperand
	if sig := v.signatureOf(s.callee); sig != nil && sig.flags&v.layout.values.argumentsFlag != 0 {
		s.this++
	}
	return v.args(s.callee, s, actuals, at)
}

// scope keeps the slots as they are now.
func (s ionSlots) scope(actuals int, at place) unwind.ScopeFunc {
	return func() []value.Variable { return s.args(actuals, at) }
}

// ionScope is for an Ion frame that has no snapshot.
func (v *view) ionScope(f frame, c *callee) unwind.ScopeFunc {
	argv, actuals := v.pushed(f.header)
	return ionSlots{ionFrameState: ionFrameState{v: v}, callee: c, argv: argv}.scope(actuals, place{})
}
