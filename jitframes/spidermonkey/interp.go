package spidermonkey

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

const (
	tierCppInterpreter = "interp"

	calleeSlot = 2 * wordSize // below the arguments, under this
)

// Interprets claims all of the engine's code, as a stripped build does not say which
// function is the interpreter.
func (r *runtime) Interprets(pc addr) bool {
	return r.layout != nil && r.process.inEngine(pc) && r.mayInterpret(pc)
}

// Runs implements unwind.Interpreter.
func (r *runtime) Runs(_ unwind.Thread, stack unwind.StackRest) []unwind.Run {
	if r.layout == nil {
		return nil
	}
	return r.view().runs(stack)
}

func (v *view) runs(stack unwind.StackRest) (runs []unwind.Run) {
	for _, l := range v.layout.interp.candidates() {
		isBorrowed := l != v.layout.interp
		for a := range v.interpActivations(&l, stack) {
			if isBorrowed && (a.unreadable != nil || !v.fits(&a)) {
				continue
			}
			runs = append(runs, unwind.Run{Anchor: a.at, Calls: func(inGap bool) []unwind.Call { return v.interpCalls(&a, inGap) }})
		}
		if runs != nil {
			break
		}
	}
	return runs
}

// fits reports whether an activation bears out the layout by which it was read.
func (v *view) fits(a *activation) bool {
	_, err := v.interpFrameAt(&a.layout.frame, a.current, a.pc)
	return err == nil
}

var errInTransit = errors.New("the interpreter is entering or leaving a call")

// An interpFrame is a call that the C++ interpreter runs.
type interpFrame struct {
	at     addr
	callee *callee
	pc     addr
	// argv is the address of a function's first argument, which this precedes.
	argv addr
	argc int
	// Its this and arguments are mere padding.
	env, argsObject addr
	// returned says that the result has taken the callee's slot.
	returned bool
}

// interpCalls lists an activation's calls, innermost first.
func (v *view) interpCalls(a *activation, inGap bool) (calls []unwind.Call) {
	frames, err := []interpFrame(nil), a.unreadable
	if err == nil {
		frames, err = v.interpFrames(a, inGap)
	}
	for _, f := range frames {
		calls = append(calls, v.interpCall(f))
	}
	if err != nil {
		calls = append(calls, unwind.UnreadCalls(runtimeName, err))
	}
	return calls
}

func (v *view) interpCall(f interpFrame) unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: tierCppInterpreter}
	v.describe(&call, f.callee)
	b, err := v.bodyOf(f.callee.script)
	if err == nil && !b.holds(f.pc) {
		err = errInTransit
	} else if err == nil {
		call.Line, err = v.lineAt(f.callee.script, f.pc-b.bytecode)
	}
	call.DoubtIf(unwind.Line, err)
	at := place{f.pc - b.bytecode, err == nil}
	call.Scope = unwind.ScopeFunc(func() []value.Variable { return v.interpArgs(f, at) })
	return call
}

// interpFrames lists an activation's frames, innermost first, as far as they can be read.
func (v *view) interpFrames(a *activation, inGap bool) (frames []interpFrame, err error) {
	l, r, seen := &a.layout.frame, v.mem.Reader(), map[addr]bool{}
	for at, pc := a.current, a.pc; isPointer(at) && !seen[at]; at, pc = r.Word(at+l.previous), r.Word(at+l.previousPC) {
		seen[at] = true
		f, err := v.interpFrameAt(l, at, pc)
		if err != nil {
			return frames, fmt.Errorf("the frame at %v is half built or lost: %w", at, err)
		}
		if at != a.current || !v.hasLeft(a, f, inGap) {
			frames = append(frames, f)
		}
		if at == a.entry {
			return frames, nil
		}
	}
	return frames, errors.New("their list is broken")
}

func (v *view) interpFrameAt(l *interpFrameLayout, at, pc addr) (interpFrame, error) {
	r := v.mem.Reader()
	flags, script := r.U32(at+l.flags), r.Word(at+l.script)
	f := interpFrame{at: at, pc: pc, env: r.Word(at + l.env)}
	if flags&l.argsObjectFlag != 0 {
		f.argsObject = r.Word(at + l.argsObject)
	}
	argv, argc := r.Word(at+l.argv), int(r.U32(at+l.argc))
	// A top level or an eval has null or its global object in place of a function.
	owner := r.Word(script + v.layout.script.function)
	isFunction := owner != 0 && r.Word(owner+v.layout.function.script) == script
	if r.Err() != nil {
		return f, r.Err()
	}
	var err error
	if !isFunction {
		f.callee, err = v.callee(script | tokenScriptTag)
		return f, err
	}
	f.argv, f.argc = argv, argc
	// The closure that was called may have a name of its own.
	called := unbox(r.Word(argv - calleeSlot))
	if r.Err() == nil {
		f.returned = !isPointer(called) || r.Word(called+v.layout.function.script) != script && r.Err() == nil
	}
	if f.returned || r.Err() != nil {
		called = owner
	}
	f.callee, err = v.callee(called)
	return f, err
}
