// Package ion reads the calls of an Ion frame, with their lines and values, from its snapshot.
//
// A snapshot tells how to rebuild the interpreter's frames from an Ion frame. It points to a list of
// recover instructions, and then says where each operand of each instruction is. Resume points are the
// instructions that stand for frames, outermost first; the others redo work that Ion optimised away.
package ion

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

type addr = target.Addr

// A Tier reads Ion frames at one stop.
type Tier struct {
	*process.View
	Code      *jitcode.Map
	Heap      *heap.Heap
	snapshots process.Cache[addr, *snapshot] // by return address
}

// A Frame is a machine frame that runs a script.
type Frame struct {
	Code   *jitcode.Block
	Callee *heap.Callee
	Resume addr // where its call returns to; zero away from a call
	Base   addr // from which a snapshot counts slots
	Argv   addr
	Argc   int
}

// WithoutSnapshot completes the call of a frame that has none, for the reason given.
func (t *Tier) WithoutSnapshot(f Frame, own unwind.Call, why error) []unwind.Call {
	own.Doubt(unwind.Line|unwind.InlinedCalls, why)
	own.Scope = slots{Tier: t, frame: f}.scope(heap.Place{})
	return []unwind.Call{own}
}

// Calls completes the call of a frame's own function, and puts those that were inlined into it in front.
func (t *Tier) Calls(f Frame, own unwind.Call) []unwind.Call {
	found, err := t.snapshots.Get(t.Mem, f.Resume, func() (*snapshot, error) { return t.probeSnapshot(&f) })
	if err != nil {
		return t.WithoutSnapshot(f, own, err)
	}
	calls, s := []unwind.Call{own}, slots{Tier: t, frame: f, snapshot: found}
	for i, point := range found.points {
		s.operands = point.operands
		calls[i].Scope = s.scope(t.Heap.SetLine(&calls[i], s.frame.Callee, addr(point.offset), nil))
		if i == len(found.points)-1 {
			break
		}
		calls = append(calls, unwind.Call{Kind: own.Kind, Inlined: true})
		inlined, err := s.inlinedAt(point, found.points[i+1])
		if err != nil {
			// Without its bytecode, the calls inlined into it cannot be named either.
			calls[i+1].Doubt(unwind.Function, err)
			calls = append(calls, slices.Repeat(calls[i+1:], len(found.points)-len(calls))...)
			break
		}
		t.Heap.Describe(&calls[i+1], inlined.callee)
		s.frame.Callee, s.frame.Argv, s.frame.Argc, s.actuals = inlined.callee, 0, len(inlined.actuals), inlined.actuals
		s.closure = inlined.closure
	}
	slices.Reverse(calls)
	return calls
}

// An inlinedCall is a call that has no frame but its caller's operands.
type inlinedCall struct {
	callee  *heap.Callee
	actuals []uint32
	closure valuePlace
}

// inlinedAt returns the call that Ion inlined at the slots' resume point.
func (s *slots) inlinedAt(point, next resumePoint) (inlinedCall, error) {
	const argcOperand = 1 // where a call bytecode has its u16 argument count
	l, r := &s.Layout.Snapshot, s.Mem.Reader()
	b, err := s.Heap.BodyOf(s.frame.Callee.Script)
	r.Fail(err)
	op := b.Start + addr(point.offset)
	shape, args := l.Calls[r.U8(op)], int(r.U16(op+argcOperand))
	switch {
	case r.Err() != nil:
		return inlinedCall{}, r.Err()
	case s.Layout.Borrowed:
		return s.probeInlined(args, point, next)
	case l.FunCallMode.Is(int(point.mode)):
		shape = layout.FunCall
	case l.AccessorMode.Is(int(point.mode)) && shape != layout.Getter:
		shape = layout.Setter
	case shape == layout.ForwardingCall:
		args = s.frame.Argc
	}
	return s.inlinedAs(shape, args, point)
}

// inlinedAs returns the call at a resume point whose bytecode has a shape and an argument count.
func (s *slots) inlinedAs(shape layout.CallShape, args int, point resumePoint) (inlinedCall, error) {
	const calleeAndThis = 2
	end := len(point.operands)
	switch shape {
	case layout.Construct:
		end--
	case layout.FunCall:
		args = max(args-1, 0)
	case layout.Getter:
		args = 0
	case layout.Setter:
		args = 1
	}
	if shape == 0 || end < args+calleeAndThis {
		return inlinedCall{}, fmt.Errorf("the bytecode at offset %d is not a known kind of call", point.offset)
	}
	function := s.value(point.operands[end-args-calleeAndThis])
	if function.Kind() != heap.TypeObject {
		return inlinedCall{}, errors.New("the frame does not hold the inlined function")
	}
	c, err := s.Heap.Callee(function.Cell())
	place, _ := placeOf(s.snapshot.values, point.operands[end-args-calleeAndThis])
	return inlinedCall{c, point.operands[end-args : end], place}, err
}
