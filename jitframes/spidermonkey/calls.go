package spidermonkey

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/ion"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// tiers has the Kind of a script's call by the class of its frame's code. Shared code may run on a frame of any tier.
var tiers = [...]string{
	jitcode.Interpreter: "blinterp", jitcode.Baseline: "baseline", jitcode.Ion: "ion", jitcode.IonIC: "ion",
	jitcode.Shared: "jit", jitcode.BaselineIC: "jit", jitcode.RegExp: "jit",
}

func (l *located) Calls(*unwind.Frame) []unwind.Call {
	if l.wasm.Code != nil {
		return l.view.wasm.Calls(l.wasm)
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
	if f.runsScript() {
		calls = append(calls, v.certainCalls(f, s)...)
	}
	for i := range calls {
		calls[i].Runtime = process.RuntimeName
	}
	return calls
}

// certainCalls is scriptCalls, but for compiled code that was interrupted where a call returns. The
// instruction there may be another line's, and have been reached by a jump, so the call's record is only a hint.
func (v *view) certainCalls(f frame, s site) []unwind.Call {
	calls := v.scriptCalls(f, s)
	if !s.interrupted || f.resume != s.pc || f.code.Class == jitcode.Interpreter {
		return calls
	}
	f.resume = 0
	certain := v.scriptCalls(f, s)
	certain[0].Hint(calls)
	return certain
}

func (v *view) scriptCalls(f frame, s site) []unwind.Call {
	call := unwind.Call{Kind: tiers[f.code.Class]}
	c, err := v.calleeOf(f)
	if err != nil {
		call.Doubt(unwind.Function, err)
		return []unwind.Call{call}
	}
	v.heap.Describe(&call, c)
	if f.code.HasBaselineFrame() {
		offset, err := v.bytecodeOffset(f, s, c)
		place := v.heap.SetLine(&call, c, offset, err)
		header, atCall := f.header, f.resume != 0
		call.Scope = heap.Scope(func() heap.Frame { return v.baselineFrame(header, c, place, atCall) })
		return []unwind.Call{call}
	}
	in := ion.Frame{Code: f.code, Callee: c, Resume: f.resume, Base: f.header}
	if in.Argv, in.Argc = v.pushed(f.header); v.Layout.Frames.Chained {
		in.Base -= recordGap
	}
	if f.code.Class != jitcode.Ion {
		return v.ion.WithoutSnapshot(in, call, jitcode.ErrNotAtCall)
	}
	return v.ion.Calls(in, call)
}

// bytecodeOffset returns the place of a frame of Baseline code or the Baseline Interpreter.
func (v *view) bytecodeOffset(f frame, s site, c *heap.Callee) (addr, error) {
	const maxFrameSetup = 256
	r := v.Mem.Reader()
	if f.code.Class == jitcode.Baseline {
		return f.code.BaselineOffset(c.Compiled(r, &v.Layout.Script.BaselineScript), f.resume)
	}
	body, err := v.heap.BodyOf(c.Script)
	// The interpreter keeps its place in a register, and stores it only to make a call.
	// Early in its prologue, the register may still hold the caller's.
	var pc addr
	if f.resume != 0 {
		pc = r.Word(v.Layout.Baseline.InterpreterPC.At(r, v.baselineFields(r, f.header)))
	} else if s.pc >= f.code.Prologue+maxFrameSetup {
		pc, _ = s.regs.Get(v.code.Bytecode)
	}
	return pc - body.Start, cmp.Or(err, r.Err())
}

// baselineFields returns the address of the BaselineFrame under a header.
func (v *view) baselineFields(r *target.Reader, header addr) addr {
	return header - recordGap - addr(v.Layout.Baseline.FrameSize.Get(r))
}

// pushed returns where the arguments above a header start, and their number.
func (v *view) pushed(header addr) (argv addr, argc int) {
	r := v.Mem.Reader()
	if l := &v.Layout.Frames; l.Chained {
		return header + tokenOffset + 2*wordSize, int(r.U32(header+descriptorOffset) >> l.ArgcShift.Get(r))
	}
	return header + scriptHeader + wordSize, int(r.U32(header + argcOffset))
}

// baselineFrame finds the values of a Baseline frame, compiled or interpreted.
func (v *view) baselineFrame(header addr, c *heap.Callee, at heap.Place, atCall bool) heap.Frame {
	argv, argc := v.pushed(header)
	s := &heap.FrameSlots{Heap: v.heap, Callee: c, Argv: argv, Environment: heap.Unavailable, Arguments: heap.Unavailable}
	l, r := &v.Layout.Values, v.Mem.Reader()
	fields := v.baselineFields(r, header)
	environment, arguments := heap.Box(heap.TypeObject, r.Word(l.Environment.At(r, fields))), heap.Undefined
	if int(r.U32(l.FrameFlags.At(r, fields)))&l.HasArguments.Get(r) != 0 {
		arguments = heap.Box(heap.TypeObject, r.Word(l.ArgumentsObject.At(r, fields)))
	}
	if at.Known = at.Known && atCall && r.Err() == nil; at.Known {
		s.Environment, s.Arguments, s.Locals, s.LocalStep = environment, arguments, fields-wordSize, -wordSize
	}
	return heap.Frame{Heap: v.heap, Callee: c, Slots: s, Actuals: argc, At: at}
}
