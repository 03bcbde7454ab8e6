// Package flow follows every path through a piece of machine code, and works out
// the registers and the stack in terms of those at its start.
//
// Where paths meet, only what they agree on is kept. So a frame whose size depends
// on the way taken has no size here. A call is taken to return and to keep to the
// C convention, and since it may do neither, each result says whether it passed one.
package flow

import (
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// A value is a term plus a number. Two that are equal as Go values are equal in the
// process, unless they are unknown.
type value struct {
	term   term // nil in a constant
	offset int64
}

// A term is an initial, a loaded, a computed, an opaque or an anything.
type term any

type (
	// An initial is what a register held at the start.
	initial target.Reg
	// A loaded is what memory held at the start.
	loaded struct{ addr value }
	// A computed is the result of arithmetic.
	computed struct {
		op   isa.Op
		a, b value
	}
	// An opaque is known only by where it arose, which lets it cancel itself out.
	opaque struct {
		pc  target.Addr
		reg target.Reg
	}
	anything struct{}
)

var unknown = value{term: anything{}}

// maxDepth bounds how deeply terms nest.
const maxDepth = 5

func initialValue(reg target.Reg) value { return value{term: initial(reg)} }

func (v value) isUnknown() bool {
	_, is := v.term.(anything)
	return is
}

func (v value) plus(n int64) value {
	if v.isUnknown() {
		return v
	}
	return value{v.term, v.offset + n}
}

// loadedFrom is the word that lay at addr at the start.
func loadedFrom(addr value) value {
	if addr.isUnknown() || addr.depth() == maxDepth {
		return unknown
	}
	return value{term: loaded{addr}}
}

func (v value) depth() int {
	switch t := v.term.(type) {
	case loaded:
		return 1 + t.addr.depth()
	case computed:
		return 1 + max(t.a.depth(), t.b.depth())
	}
	return 0
}

func (v value) readsStack(arch *target.Arch) bool {
	switch t := v.term.(type) {
	case loaded:
		return t.addr.term == initial(arch.SP)
	case computed:
		return t.a.readsStack(arch) || t.b.readsStack(arch)
	}
	return false
}

// compute simplifies enough that what is taken from sp and then given back leaves sp.
func compute(op isa.Op, a, b value) value {
	switch {
	case a.term == nil && b.term == nil:
		return value{offset: op.Apply(target.WordSize, a.offset, b.offset)}
	case a.isUnknown() || b.isUnknown() || max(a.depth(), b.depth()) == maxDepth && b.term != nil:
		return unknown
	case (op == isa.ShiftLeft || op == isa.ShiftRight) && b == value{}:
		return a
	case op != isa.Add && op != isa.Subtract && a.depth() == maxDepth:
		return unknown
	case op != isa.Add && op != isa.Subtract:
		return value{term: computed{op, a, b}}
	}
	offset := op.Apply(target.WordSize, a.offset, b.offset)
	a.offset, b.offset = 0, 0
	inner, _ := a.term.(computed)
	switch {
	case b.term == nil:
		return a.plus(offset)
	case a.term == nil && op == isa.Add:
		return b.plus(offset)
	case a == b && op == isa.Subtract:
		return value{offset: offset}
	case inner.b == b && (inner.op == isa.Subtract && op == isa.Add || inner.op == isa.Add && op == isa.Subtract):
		return inner.a.plus(offset)
	}
	return value{computed{op, a, b}, offset}
}

// evaluate gives a value its number, if regs and read know all that it rests on.
func (v value) evaluate(regs *target.Registers, read func(target.Addr) (target.Addr, bool)) (result target.Addr, ok bool) {
	switch t := v.term.(type) {
	case nil:
		ok = true
	case initial:
		result, ok = regs.Get(target.Reg(t))
	case loaded:
		if result, ok = t.addr.evaluate(regs, read); ok {
			result, ok = read(result)
		}
	case computed:
		a, hasA := t.a.evaluate(regs, read)
		b, hasB := t.b.evaluate(regs, read)
		result, ok = target.Addr(t.op.Apply(target.WordSize, int64(a), int64(b))), hasA && hasB
	}
	return result.Add(v.offset), ok
}
