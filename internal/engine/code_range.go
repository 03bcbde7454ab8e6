package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// GeneratedCode returns the code that a frame runs, if that lies in no module and its bounds are known.
// Unless it is shared, it also returns the calls that any frame at this pc stands for.
func (e *Engine) GeneratedCode(frame *unwind.Frame) (code unwind.Code, calls []unwind.Call, ok bool) {
	pc := frame.LookupPC()
	if frame.Runtime == nil || frame.Signal || e.Space.Module(pc) != nil {
		return code, nil, false
	}
	if finder, ok := frame.Activation.(unwind.CodeFinder); ok {
		_ = e.Space.Mem.Probe(func() { code = finder.Code() })
	}
	if code.Shared == "" {
		calls = e.ownCalls(frame)
		if code.End == 0 || slices.Contains(e.described, unwind.Runtime(frame.Runtime)) {
			code, calls = e.codeByAddress(frame, cmp.Or(e.namedCode(pc), code), outermostName(calls))
		}
	}
	return code, calls, code.Start <= pc && pc < code.End
}

// codeByAddress is for code that may run other functions too, for all that its runtime
// says. It keeps as much of the code as has the frame's name by its address alone.
func (e *Engine) codeByAddress(frame *unwind.Frame, code unwind.Code, name string) (unwind.Code, []unwind.Call) {
	hasName := func(pc target.Addr) bool { return outermostName(e.frameAt(pc, true).Calls) == name }
	if name == "" || code.End == 0 || !hasName(frame.LookupPC()) || !hasName(code.Start) {
		return unwind.Code{}, nil
	}
	if !hasName(code.End - 1) {
		code.End = frame.PC + 1
	}
	return code, e.frameAt(frame.PC, frame.Interrupted).Calls
}

func outermostName(calls []unwind.Call) string {
	if len(calls) == 0 {
		return ""
	}
	last := &calls[len(calls)-1]
	if last.Internal {
		return last.Kind
	}
	return last.Function
}

// namedCode asks the sources of namesAt for the bounds of what they name.
func (e *Engine) namedCode(pc target.Addr) (code unwind.Code) {
	for _, registry := range e.registries {
		code = cmp.Or(code, registry.Code(e.Space.Mem, pc))
	}
	return cmp.Or(code, e.registered.Code(pc), e.sideFiles.Code(pc))
}
