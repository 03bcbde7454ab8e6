package unwind

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A function that never returns has no epilogue to read. In a stripped file without
// call frame information, as musl's exit and the roots of its threads are, nothing
// marks its start either. So each start is tried, and the stack must agree with it.

// maxNoReturnSize bounds the search for the start of such a function.
const maxNoReturnSize = 512

// orNoReturn adds that search to a rule for a return address in a nameless function.
func orNoReturn(space *object.Space, rule nativeRule) nativeRule {
	var candidates []*codeRule
	searched := false
	return nativeRule{plain: rule.plain, apply: func(step *Step) error {
		err := rule.apply(step)
		if err == nil {
			return nil
		}
		frame := step.Frame
		if !searched {
			searched = true
			for start, layout := range machine.For(space.Arch, space.Mem).PossibleStarts(frame.PC, maxNoReturnSize) {
				candidates = append(candidates, &codeRule{Layout: layout, space: space, start: start})
			}
		}
		for _, candidate := range candidates {
			if candidate.fitsStack(frame) {
				step.reset()
				return candidate.apply(step)
			}
		}
		return err
	}}
}

// fitsStack reports whether the frame's return address, by this rule, follows a call
// to the rule's start, or is the one with which a program or thread began.
func (r *codeRule) fitsStack(frame *Frame) bool {
	ret, err := r.space.Mem.Word(frame.SP.Add(r.Size - target.WordSize))
	if err != nil {
		return false
	}
	callee, ok := FollowsCall(r.space, ret)
	module := r.space.ModuleOfCode(ret - 1)
	if !ok || module == nil {
		return false
	}
	return callee == r.start || inStartup(r.space, module, ret-1) ||
		machine.For(r.space.Arch, r.space.Mem).InClone(ret-1) == machine.OnNewSide
}
