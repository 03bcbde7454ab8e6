package spidermonkey

import (
	"errors"
	"fmt"
)

// A callShape says what a bytecode leaves on the stack above the function that
// it calls, beside "this".
type callShape uint8

const (
	plainCall      callShape = iota + 1 // as many arguments as its operand says
	construct                           // those and new.target
	funCall                             // f.call(x, ...): one fewer, as x becomes "this"
	forwardingCall                      // f.apply(x, arguments): as many as the caller was given
	getter                              // nothing
	setter                              // the value
)

const argcOperand = 1 // where a call bytecode has its u16 argument count

// An inlinedCall is a call that has no frame but its caller's operands.
type inlinedCall struct {
	callee  *callee
	actuals []uint32
}

// inlinedAt returns the call that Ion inlined at a resume point of caller, which
// was itself passed callerArgs arguments.
func (s *ionFrameState) inlinedAt(point, next resumePoint, caller *script, callerArgs int) (inlinedCall, error) {
	b, err := s.v.bodyOf(caller)
	if err != nil {
		return inlinedCall{}, err
	}
	l, r, op := &s.v.layout.snapshot, s.v.mem.Reader(), b.bytecode+addr(point.offset)
	shape, args := l.calls[r.U8(op)], int(r.U16(op+argcOperand))
	switch {
	case r.Err() != nil:
		return inlinedCall{}, r.Err()
	case s.v.layout.borrowed:
		return s.probeInlined(args, point, next)
	case l.modeBits > 0 && point.mode == l.funCallMode:
		shape = funCall
	case l.modeBits > 0 && point.mode == l.accessorMode && shape != getter:
		shape = setter
	case shape == forwardingCall:
		args = callerArgs
	}
	return s.inlinedAs(shape, args, point)
}

// inlinedAs returns the call at a resume point whose bytecode has a shape and an
// argument count.
func (s *ionFrameState) inlinedAs(shape callShape, args int, point resumePoint) (inlinedCall, error) {
	end := len(point.operands)
	switch shape {
	case plainCall, forwardingCall:
	case construct:
		end--
	case funCall:
		args = max(args-1, 0)
	case getter:
		args = 0
	case setter:
		args = 1
	default:
		args = -1
	}
	const calleeAndThis = 2
	if args < 0 || end < args+calleeAndThis {
		return inlinedCall{}, fmt.Errorf("the bytecode at offset %d is not a known kind of call", point.offset)
	}
	function := s.value(point.operands[end-args-calleeAndThis])
	if function.kind() != typeObject {
		return inlinedCall{}, errors.New("the frame does not hold the inlined function")
	}
	c, err := s.v.callee(function.cell())
	return inlinedCall{c, point.operands[end-args : end]}, err
}
