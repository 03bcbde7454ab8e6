package dotnet

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/unwindcode"
)

// A site is a frame's place in the code.
type site struct {
	pc          addr
	interrupted bool
}

// An activation is shared by all frames at one site.
type activation struct {
	r    *runtime
	code clr.Code
	rule unwindcode.Rule
	// notFound says why the code is unknown, and noRule why its caller is.
	notFound, noRule error
	calls            target.Memo[[]unwind.Call]
}

func (r *runtime) activationAt(frame *unwind.Frame) *activation {
	return r.activations.Get(r.mem, site{frame.PC, frame.Interrupted}, func() *activation {
		a := &activation{r: r}
		if a.code, a.notFound = r.clr().CodeAt(frame.LookupPC()); a.notFound == nil && !a.code.IsStub() {
			a.rule, a.noRule = findRule(&a.code, frame)
		}
		return a
	})
}

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	frame := step.Frame
	if !r.clr().Known {
		frame.Via = ""
		return nil, fmt.Errorf("nothing describes the code at %v, and %s", frame.PC, r.unsupported())
	}
	if r.space.Module(frame.LookupPC()) != nil {
		return r.unwindHelper(step)
	}
	a := r.activationAt(frame)
	switch {
	case a.notFound != nil:
		return a, fmt.Errorf("the .NET code at %v cannot be looked up: %w", frame.PC, a.notFound)
	case a.code.IsStub():
		return a, r.unwindStub(step, a.code.Mem)
	case a.noRule != nil:
		return a, fmt.Errorf("the .NET method at %v cannot be unwound: %w", frame.PC, a.noRule)
	}
	if frame.Start = a.code.Start; step.Tracing() {
		a.explain(step)
	}
	return a, r.apply(step, &a.rule)
}

func findRule(code *clr.Code, frame *unwind.Frame) (unwindcode.Rule, error) {
	in := code.Mem.Reader()
	if frame.Interrupted {
		rule, ok := unwindcode.InEpilogue(in.Bytes(frame.PC, int(min(code.End-frame.PC, unwindcode.MaxEpilogue))), func(distance int64) bool {
			to := frame.PC.Add(distance)
			leaves := to == code.Start || !code.Contains(to)
			if leaves && code.MayBeSplit {
				in.Fail(unwindcode.ErrSplit)
			}
			return leaves
		})
		if ok {
			return rule, in.Err()
		}
	}
	record := in.Bytes(code.UnwindCodes, unwindcode.Size(in.Bytes(code.UnwindCodes, unwindcode.HeaderSize)))
	if in.Err() != nil {
		return unwindcode.Rule{}, in.Err()
	}
	// Even a return address may be in the prologue, which calls a helper to probe a large frame.
	return unwindcode.At(record, uint64(frame.PC-code.Start))
}

func (r *runtime) apply(step *unwind.Step, rule *unwindcode.Rule) error {
	base, err := step.Need(rule.Base)
	if err != nil {
		return err
	}
	slot := base.Add(rule.Return)
	if slot < step.Frame.SP {
		return step.BadFP(".NET", base)
	}
	step.Keep(step.Arch.Preserved)
	for _, saved := range rule.Saved {
		// A push of any other register only makes room.
		if step.Arch.Preserved.Has(saved.Reg) {
			step.Restore(saved.Reg, base.Add(saved.Offset))
		}
	}
	return r.returnFrom(step, slot)
}

// returnFrom is Step.Return for a return address that the runtime may have hijacked.
func (r *runtime) returnFrom(step *unwind.Step, slot addr) error {
	if ret, err := r.mem.ProbeWord(slot); err == nil && r.isHijack(ret) {
		return r.returnFromHijacked(step, slot)
	}
	return step.Return(slot)
}
