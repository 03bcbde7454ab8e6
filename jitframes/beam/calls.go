package beam

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The kinds of call: compiled Erlang, and the two kinds of function that are written in C.
const (
	erlangKind = "erlang"
	bifKind    = "bif"
	nifKind    = "nif"
)

// A site is where in its code a frame is.
type site struct {
	// pc lies within the instruction, as a frame's LookupPC does.
	pc target.Addr
	// interrupted means that the emulator itself would never see the frame there.
	interrupted bool
}

// A builtin is a call of a function that is written in C. The zero one is none.
type builtin struct {
	kind string
	// name is the address of its module, function and arity.
	name target.Addr
}

// An activation is one frame.
type activation struct {
	runtime *runtime
	site
	// runs is what a fragment calls, and so stands for. awaits is what a function has called that has no frame.
	runs, awaits builtin
	// caller is what the step has learnt about the next frame.
	caller link
}

func (a *activation) Calls(*unwind.Frame) []unwind.Call {
	r := a.runtime
	if a.runs.name != 0 {
		return []unwind.Call{r.builtinCall(a.runs)}
	}
	if r.space.Module(a.pc) != nil {
		return nil // the loop of a dirty scheduler is named as native code is
	}
	own := r.calls.Get(r.mem, a.site, func() []unwind.Call { return r.callsAt(a.site) })
	if a.awaits.name != 0 {
		return append([]unwind.Call{r.builtinCall(a.awaits)}, own...)
	}
	return own
}

// Code implements unwind.CodeFinder.
func (a *activation) Code() unwind.Code {
	at := a.runtime.placeOf(a.pc)
	if at.kind == function {
		return unwind.Code{Start: at.start, End: at.end}
	}
	return unwind.Code{Start: at.start, End: at.end, Shared: string(at.name)}
}

// CallsAt implements unwind.AddressNamer.
func (r *runtime) CallsAt(frame *unwind.Frame) []unwind.Call {
	if r.info.Unsupported != "" {
		return nil
	}
	return (&activation{runtime: r, site: site{frame.LookupPC(), frame.Interrupted}}).Calls(frame)
}

func (r *runtime) builtinCall(b builtin) unwind.Call {
	call, read := unwind.Call{Runtime: runtimeName, Kind: b.kind, SharesCode: true}, r.mem.Reader()
	if name := r.functionName(read, b.name); read.Err() == nil {
		call.Function = name
	}
	call.DoubtIf(unwind.Name, read.Err())
	return call
}

func (r *runtime) callsAt(where site) []unwind.Call {
	at := r.placeOf(where.pc)
	call := unwind.Call{Runtime: runtimeName, Kind: erlangKind}
	switch at.kind {
	case unlisted:
		call.Doubt(unwind.Function, r.whyUnlisted(at, where.pc))
	case function:
		call.Function = string(at.name)
		r.locate(&call, at, where)
	case trampoline:
		return unwind.InternalCall(runtimeName, "trampoline")
	default:
		return unwind.InternalCall(runtimeName, string(at.name))
	}
	return []unwind.Call{call}
}

// locate gives a call its file and line.
func (r *runtime) locate(call *unwind.Call, at *place, where site) {
	read := r.mem.Reader()
	lines := r.recordsOf(read, at)
	var found location
	i := lines.before(where.pc)
	if i >= 0 {
		found = lines.location(i)
	}
	if found != 0 {
		file, proven := r.fileOf(lines, found), !where.interrupted || r.provesLine(lines, i, at, where.pc)
		if read.Err() == nil {
			if file.err == nil {
				call.File = file.text
			}
			call.DoubtIf(unwind.File, file.err)
			if proven {
				call.Line = found.line()
			} else {
				call.Doubt(unwind.Line, nil)
				call.Hint([]unwind.Call{{Function: call.Function, Line: found.line()}})
			}
		}
	}
	call.DoubtIf(unwind.File|unwind.Line, read.Err())
}
