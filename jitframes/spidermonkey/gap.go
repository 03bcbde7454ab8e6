package spidermonkey

import (
	"maps"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A context lists its live activations. One of the JIT records its last exit header.

const (
	// maxContextSearch bounds the stack in which an activation is looked for.
	maxContextSearch = 8 << 20
	// maxExitCall bounds the stack from an exit header down to the return address of its call.
	maxExitCall = 16 * wordSize
)

// Resume implements unwind.Resumer.
func (r *runtime) Resume(stack unwind.StackRest, _ unwind.Activation) (found unwind.Resumption, ok bool) {
	if r.layout == nil {
		return found, false
	}
	v := r.view()
	shape := &v.layout.interp.activation
	if shape.kind == 0 {
		return found, false // the two kinds cannot be told apart
	}
	for _, at := range v.activationsIn(stack, shape) {
		read := v.mem.Reader()
		if kind := read.Bytes(at+shape.kind, 1); read.Err() != nil {
			break
		} else if kind[0] == 0 {
			continue
		}
		// Its exit is the first field of its own, as sp is of the interpreter's.
		if exit := read.Word(at + shape.sp); stack.Low < exit && exit < at && exit%wordSize == 0 {
			if s, ok := v.callUnder(r.process.space, exit, stack.Low); ok {
				found.PC, found.SP, found.FP = s.pc, s.sp, s.fp
				return found, true
			}
		}
	}
	return found, false
}

// activationsIn lists the live activations in stack, innermost first. The stack only
// offers candidates for the context: which activations are live, the context says.
func (v *view) activationsIn(stack unwind.StackRest, l *activationLayout) []addr {
	for at := stack.Low; at < min(stack.High, stack.Low+maxContextSearch); at += wordSize {
		read := v.mem.Reader()
		context, previous := read.Word(at+l.context), read.Word(at+l.previous)
		if read.Err() != nil || !isPointer(context) || stack.Contains(context) || previous != 0 && !isOlder(previous, at) {
			continue
		}
		if list, _ := v.liveActivations(l, context, at); list.live[at] {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(list.live)), func(a addr) bool { return !stack.Contains(a) })
		}
	}
	return nil
}

// callUnder returns the call to C++ for which an exit was pushed. An activation keeps
// its exit after that call has returned, so the call must still be there and fit it.
func (v *view) callUnder(space *object.Space, exit, low addr) (site, bool) {
	own, callers := v.exitHeaders(exit)
	for sp := (exit - footerGap) &^ (target.StackAlignment - 1); sp > low && exit-sp < maxExitCall; sp -= target.StackAlignment {
		s := site{pc: v.mem.Reader().Word(sp - wordSize), sp: sp, regs: new(target.Registers)}
		code := v.blockAt(s.pc)
		if _, called := unwind.FollowsCall(space, s.pc); code == nil || !called {
			continue
		}
		// A wrapper returns through the exit. Other code pushes one within its own frame.
		isWrapper, header := code.class == sharedCode, callers
		if isWrapper {
			header = own
		}
		if v.layout.frames.chained {
			s.fp = header - recordGap
			s.regs.Set(target.RBP, s.fp)
		}
		s.regs.Set(target.RIP, s.pc)
		s.regs.Set(target.RSP, s.sp)
		f, l, err := v.follow(s)
		// A chained stub moves its return address, but its exit is checked against rbp.
		fits := l.slot == header || f.exits && (f.borrowed || v.layout.frames.chained)
		if err == nil && fits && (isWrapper || f.exits) {
			return s, true
		}
	}
	return site{}, false
}

// exitHeaders returns where an exit's header is, and that of the frame which it leaves.
func (v *view) exitHeaders(exit addr) (own, callers addr) {
	if v.layout.frames.chained {
		return exit + recordGap, v.mem.Reader().Word(exit) + recordGap
	}
	h, err := v.headerAt(exit)
	if err != nil {
		return 0, 0
	}
	return exit, h.next()
}
