package golang

import (
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/golang/internal/pclntab"
)

// A role says how a function of the runtime's differs from those that the compiler makes.
type role uint8

const (
	ordinary role = iota
	entryPoint
	signalReturn
	// calledFromC saves and restores the registers that C preserves.
	calledFromC
	// injected is made by a signal's handler to look as if the interrupted instruction had called it.
	injected
	// injects does that.
	injects
	// schedules runs when the thread has let go of the goroutine that called it.
	schedules
	recovers
	systemStack
	mcall
	moreStack
	callback
	resumes
	newThread
)

// roles is by name, since the IDs of functions change between versions.
var roles = map[string]role{
	"_rt0_amd64": entryPoint, "_rt0_amd64_linux": entryPoint,
	"runtime.sigreturn__sigaction": signalReturn, "runtime.sigreturn": signalReturn,
	"crosscall2": calledFromC, "crosscall2_trampoline": calledFromC, "setg_gcc": calledFromC, "_cgo_topofstack": calledFromC,
	"_rt0_amd64_lib": calledFromC, "_rt0_amd64_linux_lib": calledFromC, "racecallbackthunk": calledFromC, "runtime.racecallbackthunk": calledFromC,
	"runtime.sigtramp": calledFromC, "sigprofNonGoWrapper": calledFromC,
	"runtime.sigpanic": injected, "runtime.sigpanic0": injected, "runtime.asyncPreempt": injected, "runtime.debugCallV2": injected,
	"runtime.doSigPreempt": injects, "runtime.(*sigctxt).preparePanic": injects, "runtime.(*sigctxt).pushCall": injects,
	"runtime.schedule": schedules, "runtime.execute": schedules, "runtime.recovery": recovers,
	"runtime.systemstack": systemStack, "runtime.mcall": mcall, "runtime.morestack": moreStack,
	"runtime.cgocallback": callback, "gogo": resumes, "runtime.clone": newThread,
}

// A place is what the table says of one pc.
type place struct {
	runtime *runtime
	pclntab.Func
	pc, start addr
	role      role
	// size is that of the frame, if sized.
	size  addr
	sized bool
	// plain is its frames' Activation while the walk has learnt nothing.
	plain activation
	// calls is nil, and moves is empty, until it is needed.
	calls []unwind.Call
	moves moveCounts
}

// maxPlaces bounds their cache at some tens of megabytes.
const maxPlaces = 1 << 16

// placeOf returns nil unless pc is in one of Go's functions. It needs the text.
func (r *runtime) placeOf(pc addr) *place {
	if found, known := r.places[pc]; known {
		return found
	}
	if len(r.places) == maxPlaces {
		clear(r.places)
	}
	r.places[pc] = r.readPlace(pc)
	return r.places[pc]
}

func (r *runtime) readPlace(pc addr) *place {
	offset := r.text.offsetOf(pc)
	f, ok := r.text.FuncAt(offset)
	if !ok || !f.IsGo() {
		return nil
	}
	// A handler returns to the trampoline's first byte, so the one before it is looked up.
	if next, ok := r.text.FuncAt(offset + 1); ok && next.Entry != f.Entry && roles[next.Name()] == signalReturn {
		f = next
	}
	size, sized := f.FrameSize(offset)
	p := &place{runtime: r, Func: f, pc: pc, start: r.text.start + addr(f.Entry), role: roles[f.Name()], size: addr(size), sized: sized}
	p.plain.place = p
	return p
}

// The Kinds of call. A wrapper is a function that the compiler adds, and that Go's tracebacks leave out.
const goKind, wrapperKind = "go", "wrapper"

// Calls implements unwind.Activation.
func (p *place) Calls(*unwind.Frame) []unwind.Call {
	if p.calls == nil {
		p.calls = p.readCalls()
	}
	return p.calls
}

func (p *place) readCalls() (calls []unwind.Call) {
	text := p.runtime.text
	found, err := p.Func.Calls(text.offsetOf(p.pc))
	if err != nil {
		found = []pclntab.Call{{Function: p.Name(), ID: p.ID}}
	}
	for _, each := range found {
		call := unwind.Call{Runtime: runtimeName, Kind: goKind, Function: withoutShapes(each.Function), File: each.File, Line: each.Line}
		if each.ID == text.wrapperID && each.ID != 0 {
			call.Kind, call.Internal = wrapperKind, true
		}
		if call.DoubtIf(unwind.Line|unwind.InlinedCalls, err); p.runtime.module.Unverified() {
			call.Doubt(unwind.Function, unwind.ErrUnverified)
		}
		calls = append(calls, call)
	}
	unwind.MarkInlined(calls)
	return calls
}

// withoutShapes writes a generic function as Go's tracebacks do. What stands
// in the brackets is a class of types that share the code, and not the call's own.
func withoutShapes(name string) string {
	open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']')
	if open < 0 || end < open {
		return name
	}
	return name[:open] + "[...]" + name[end+1:]
}

// CallsAt implements unwind.AddressNamer.
func (r *runtime) CallsAt(frame *unwind.Frame) []unwind.Call {
	if err := r.findText(); err != nil {
		return []unwind.Call{{Runtime: runtimeName, Kind: goKind, Doubts: []unwind.Doubt{{Part: unwind.Function, Cause: err}}}}
	}
	return r.placeOf(frame.LookupPC()).Calls(frame)
}
