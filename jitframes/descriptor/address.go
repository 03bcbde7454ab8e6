package descriptor

import "github.com/jitbt/jitbt/internal/unwind"

// CallsAt implements unwind.AddressNamer. What the descriptor would read from
// registers or the stack is left out.
func (r *runtime) CallsAt(frame *unwind.Frame) []unwind.Call {
	at, ok := r.locate(frame.LookupPC())
	if !ok {
		return nil
	}
	e := r.evaluator
	e.enterFrame(frame, at)
	// Where a condition needs more than the pc, several rules may be the frame's.
	var candidates []unwind.Call
	for _, rule := range r.rules {
		if rule.code != nil && rule.code != at.code {
			continue
		}
		e.err = nil
		holds := e.holds(rule.when)
		certain := e.err == nil
		if holds || !certain {
			shown := rule.display.over(at.code.display)
			shown.args = nil
			candidates = append(candidates, e.show(shown, nil))
		}
		if holds && certain {
			break
		}
	}
	return []unwind.Call{r.common(candidates)}
}

// common returns as much of a call as all the candidates agree on.
func (r *runtime) common(candidates []unwind.Call) unwind.Call {
	unknown := unwind.Call{Runtime: r.name, Kind: r.name}
	if len(candidates) == 0 {
		return unknown
	}
	call := candidates[0]
	for _, other := range candidates[1:] {
		if other.Function != call.Function || other.Internal != call.Internal {
			return unknown
		}
		if other.Kind != call.Kind {
			call.Kind = r.name
		}
		if other.File != call.File {
			call.File, call.Line = "", 0
		} else if other.Line != call.Line {
			call.Line = 0
		}
	}
	return call
}
