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

// inlinedCallee returns the function that Ion inlined at a resume point of
// caller, and how many arguments it was given. callerArgs is that number for
// caller, or negative if caller was not inlined itself.
func (v *view) inlinedCallee(f frame, caller *script, callerArgs int, point resumePoint) (*callee, int, error) {
	b, err := v.bodyOf(caller)
	if err != nil {
		return nil, 0, err
	}
	r := v.mem.Reader()
	op := b.bytecode + addr(point.offset)
	shape, args, newTarget := v.layout.snapshot.calls[r.U8(op)], int(r.U16(op+argcOperand)), 0
	if point.funCall {
		shape = funCall
	}
	switch shape {
	case plainCall:
	case construct:
		newTarget = 1
	case funCall:
		args = max(args-1, 0)
	case forwardingCall:
		args = callerArgs
	case getter:
		args = 0
	case setter:
		args = 1
	default:
		args = -1
	}
	if r.Err() != nil {
		return nil, 0, r.Err()
	}
	operand := len(point.operands) - 1 - newTarget - args - 1
	if args < 0 || operand < 0 {
		return nil, 0, fmt.Errorf("the bytecode at %#x is not a known kind of call", uint64(op))
	}
	function, err := v.operandValue(f, point.operands[operand])
	if err != nil {
		return nil, 0, err
	}
	c, err := v.callee(unbox(function))
	return c, args, err
}

// operandValue reads an operand of the frame's snapshot.
func (v *view) operandValue(f frame, index uint32) (addr, error) {
	l, ion := &v.layout.ion, f.code.ionScript
	r := v.mem.Reader()
	values := v.ionTable(r, ion, l.values)
	if r.Err() != nil {
		return 0, r.Err()
	}
	place, err := placeOf(values, index)
	if err != nil {
		return 0, err
	}
	slot := f.header - addr(place.at)
	switch place.kind {
	case inConstants:
		constants, _ := tableBounds(r, ion, l.constants)
		slot = constants + addr(place.at)*wordSize
	case elsewhere:
		return 0, errors.New("the inlined function is kept in a register")
	}
	value := r.Word(slot)
	return value, r.Err()
}
