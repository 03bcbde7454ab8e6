package spidermonkey

import (
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// The tiers, and the kind of a script frame whose tier is not known.
const (
	tierInterpreter = "blinterp"
	tierBaseline    = "baseline"
	tierIon         = "ion"
	tierUnknown     = "jit"
)

func (l *located) Calls(*unwind.Frame) []unwind.Call {
	if l.wasm.code != nil {
		return l.view.wasmCalls(l.wasm)
	}
	return l.view.calls(l.frame, l.site)
}

// calls returns what a frame stands for, innermost first.
func (v *view) calls(f frame, s site) []unwind.Call {
	var calls []unwind.Call
	if f.exits {
		calls = append(calls, unwind.Call{Kind: labelExit, Internal: true, Inlined: true})
	}
	if f.label != "" {
		calls = append(calls, unwind.Call{Kind: f.label, Internal: true, Inlined: f.borrowed})
	}
	if f.code != nil && (f.label == "" || f.borrowed) {
		calls = append(calls, v.certainCalls(f, s)...)
	}
	for i := range calls {
		calls[i].Runtime = runtimeName
	}
	return calls
}

// certainCalls is scriptCalls, but for compiled code that was interrupted where a call returns. The
// instruction there may be another line's, and have been reached by a jump, so the call's record is only a hint.
func (v *view) certainCalls(f frame, s site) []unwind.Call {
	calls := v.scriptCalls(f, s)
	if !s.interrupted || f.resume != s.pc || f.code.class == interpreterCode {
		return calls
	}
	f.resume = 0
	certain := v.scriptCalls(f, s)
	certain[0].Hint(calls)
	return certain
}

func (v *view) scriptCalls(f frame, s site) []unwind.Call {
	call := unwind.Call{Kind: tierOf(f.code)}
	c, err := v.calleeOf(f)
	if err != nil {
		call.DoubtIf(unwind.Function, err)
		return []unwind.Call{call}
	}
	v.describe(&call, c)
	var offset addr
	switch f.code.class {
	case interpreterCode:
		offset, err = v.interpreterOffset(f, c.script, s.bytecodeIn(f.code))
	case baselineCode:
		offset, err = v.baselineOffset(f, c.script)
	case ionCode:
		return v.ionCalls(f, c, call)
	default:
		call.DoubtIf(unwind.Line|unwind.InlinedCalls, errNotAtCall)
		call.Scope = v.ionScope(f, c)
		return []unwind.Call{call}
	}
	if err == nil {
		call.Line, err = v.lineAt(c.script, offset)
	}
	call.DoubtIf(unwind.Line, err)
	at := place{offset, err == nil}
	call.Scope = unwind.ScopeFunc(func() []value.Variable { return v.baselineArgs(f, c, at) })
	return []unwind.Call{call}
}

func tierOf(code *block) string {
	switch code.class {
	case interpreterCode:
		return tierInterpreter
	case baselineCode:
		return tierBaseline
	case ionCode, ionIC:
		return tierIon
	}
	return tierUnknown
}

// ionCalls completes the call of an Ion frame's own function, and puts those that
// were inlined into it in front.
func (v *view) ionCalls(f frame, c *callee, own unwind.Call) []unwind.Call {
	snapshot, err := v.snapshotOf(f)
	if err != nil {
		own.DoubtIf(unwind.Line|unwind.InlinedCalls, err)
		own.Scope = v.ionScope(f, c)
		return []unwind.Call{own}
	}
	calls, points := []unwind.Call{own}, snapshot.points
	s := &ionSlots{ionFrameState: ionFrameState{v, f, snapshot}, callee: c}
	var actuals int
	s.argv, actuals = v.pushed(f.header)
	for i, point := range points {
		calls[i].Line, err = v.lineAt(s.callee.script, addr(point.offset))
		calls[i].DoubtIf(unwind.Line, err)
		s.operands = point.operands
		calls[i].Scope = s.scope(actuals, place{addr(point.offset), err == nil})
		if i == len(points)-1 {
			break
		}
		calls = append(calls, unwind.Call{Kind: tierIon, Inlined: true})
		inlined, err := s.inlinedAt(point, points[i+1], s.callee.script, actuals)
		if err != nil {
			// Without its bytecode, the calls inlined into it cannot be named either.
			calls[i+1].DoubtIf(unwind.Function, err)
			calls = append(calls, slices.Repeat(calls[i+1:], len(points)-len(calls))...)
			break
		}
		v.describe(&calls[i+1], inlined.callee)
		s.callee, s.argv, s.actuals, actuals = inlined.callee, 0, inlined.actuals, len(inlined.actuals)
	}
	slices.Reverse(calls)
	return calls
}

// describe fills in a call's function and file.
func (v *view) describe(call *unwind.Call, c *callee) {
	var err error
	call.Function, err = v.nameOf(c)
	call.DoubtIf(unwind.Function, err)
	call.File, err = v.fileOf(c.script)
	call.DoubtIf(unwind.File, err)
}
