package dotnet

import (
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
)

// stubPrefix begins the names of the methods that the runtime makes for itself, as to call native code.
const stubPrefix = "IL_STUB_"

// Calls implements unwind.Activation.
func (a *activation) Calls(frame *unwind.Frame) []unwind.Call {
	return a.calls.Get(a.r.mem, func() []unwind.Call { return a.describe(frame.LookupPC()) })
}

// CallsAt implements unwind.AddressNamer.
func (r *runtime) CallsAt(frame *unwind.Frame) []unwind.Call {
	if !r.clr().Known || r.space.Module(frame.LookupPC()) != nil {
		return nil
	}
	return r.activationAt(frame).Calls(frame)
}

// Code implements unwind.CodeFinder.
func (a *activation) Code() unwind.Code { return unwind.Code{Start: a.code.Start, End: a.code.End} }

func (a *activation) describe(pc addr) []unwind.Call {
	if a.notFound == nil && a.code.IsStub() {
		return unwind.InternalCall(runtimeName, "stub")
	}
	call, method, err := unwind.Call{Runtime: runtimeName, Kind: "jit"}, clr.Method{}, a.notFound
	if a.code.Precompiled {
		call.Kind = "r2r"
	}
	if err == nil {
		method, err = a.r.clr().MethodOf(&a.code)
	}
	if method.Handler != "" {
		call.Kind += "-" + method.Handler
		call.DoubtIf(unwind.Kind, method.HandlerErr)
	}
	switch {
	case err != nil:
		call.Doubt(unwind.Function, err)
	case method.Module == nil && strings.HasPrefix(method.Name, stubPrefix):
		return unwind.InternalCall(runtimeName, method.Name)
	case method.Module == nil:
		call.Function = method.Name
	default:
		if call.Function, err = method.Module.MethodName(method.Row); err != nil {
			call.Doubt(unwind.Function, err)
		} else {
			a.addPlace(&call, &method, pc)
		}
	}
	return []unwind.Call{call}
}

// explain says where the step comes from, and gives the offset that tools for IL go by.
func (a *activation) explain(step *unwind.Step) {
	step.Notef("by the unwind codes or the epilogue of the function at %v, the return address is at %s%+d",
		a.code.Start, step.Arch.Names[a.rule.Base], a.rule.Return)
	if method, err := a.r.clr().MethodOf(&a.code); err == nil {
		if code, _ := a.statements(&method, step.Frame.LookupPC()); len(code) == 1 && code[0].First == code[0].Last {
			step.Notef("the statement starts at IL offset %d", code[0].First)
		}
	}
}
