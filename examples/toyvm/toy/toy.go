// Package toy shows the calls of ../toyvm.c. docs/adding-a-runtime.md goes through it.
//
// Each native call of toy_eval keeps a run on the C stack. A thread-local variable
// points at the innermost one, and each has a list of calls on the heap:
//
//	toy_run -> run -outer-> run
//	            |top         |top
//	           call         call -caller-> call
package toy

import (
	"strconv"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

const runtimeName, maxName = "toy", 4096

// Detector finds the interpreter by a symbol that it exports.
var Detector = unwind.Detector{Symbol: "toy_version", Detect: detect}

type runtime struct {
	info   unwind.Info
	mem    *target.Memory
	module *object.Module

	fields                                  layout.Set
	outer, top, file, caller, name, line, n layout.Field
}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	symbol, _ := module.Lookup("toy_version")
	version := int(space.Mem.Reader().I32(symbol.Addr))
	r := &runtime{info: unwind.Info{Name: runtimeName, Version: strconv.Itoa(version), Module: module.Path}, mem: space.Mem, module: module}
	table := layout.TableFor(version, 1)
	if !table.Known() {
		r.info.Unsupported = "there is no table for this version, so its calls are missing"
	}
	r.fields.Add(&r.outer, "run.outer", table.Of(0))
	r.fields.Add(&r.top, "run.top", table.Of(8))
	r.fields.Add(&r.file, "run.file", table.Of(16))
	r.fields.Add(&r.caller, "call.caller", table.Of(0))
	r.fields.Add(&r.name, "call.name", table.Of(8))
	r.fields.Add(&r.line, "call.line", table.Of(16))
	r.fields.Add(&r.n, "call.n", table.Of(24))
	return r
}

func (r *runtime) Info() unwind.Info              { return r.info }
func (r *runtime) Layout() (string, *layout.Set)  { return "by version", &r.fields }
func (r *runtime) Interprets(pc target.Addr) bool { return r.module.HasCode(pc) }

func (r *runtime) Runs(thread unwind.Thread, stack unwind.StackRest) (runs []unwind.Run) {
	in := r.mem.Reader()
	block, err := r.module.ThreadBlock(thread.Pointer)
	in.Fail(err)
	variable, _ := r.module.Lookup("toy_run")
	for run := range in.List(in.Word(block+variable.Addr), r.outer.At(in, 0), limits.Frames) {
		runs = append(runs, unwind.Run{Anchor: run, Calls: func(*unwind.Frame) []unwind.Call { return r.calls(run) }})
	}
	if in.Err() != nil {
		runs = append(runs, unwind.UnreadRun(runtimeName, stack.Low, in.Err()))
	}
	return runs
}

func (r *runtime) calls(run target.Addr) (calls []unwind.Call) {
	in := r.mem.Reader()
	file := in.CString(in.Word(r.file.At(in, run)), maxName)
	for at := range in.List(in.Word(r.top.At(in, run)), r.caller.At(in, 0), limits.Frames) {
		own := r.mem.Reader() // a failure here costs only this call's name
		call := unwind.Call{Runtime: runtimeName, Kind: runtimeName, File: file, Line: int(own.U32(r.line.At(own, at)))}
		call.Function = own.CString(own.Word(r.name.At(own, at)), maxName)
		call.DoubtIf(unwind.Function, own.Err())
		call.Scope = unwind.ScopeFunc(func() []value.Variable {
			return []value.Variable{{Name: "n", Value: value.Lazy(func() string { return r.number(at) })}}
		})
		calls = append(calls, call)
	}
	if in.Err() != nil {
		calls = append(calls, unwind.UnreadCalls(runtimeName, in.Err()))
	}
	return calls
}

func (r *runtime) number(call target.Addr) string {
	in := r.mem.Reader()
	if n := int64(in.U64(r.n.At(in, call))); in.Err() == nil {
		return strconv.FormatInt(n, 10)
	}
	return value.Unavailable
}
