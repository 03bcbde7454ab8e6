package sampler

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// An activation is one call of StgRun, which runs one Haskell thread.
type activation struct {
	stgStack
	// call is StgRun's, and depth is the length of the machine's shadow with it on top.
	call  link
	depth int
	// loaded means that rbp holds Sp. Until it does, former may still be shown.
	loaded bool
	former [][]target.Addr
	edit   *edit
}

// An edit is a call of a C function that rearranges the stack.
type edit struct {
	name  string
	depth int
	tso   target.Addr
	// result has the readings of the stack that it left, once it has returned.
	result [][]target.Addr
}

// An stgShadow keeps the Haskell stacks by watching each instruction.
type stgShadow struct {
	*shadow
	*ghcProgram
	activations []*activation // outermost first
}

// editors are the functions that change a saved stack. All but the last take the thread second.
var editors = []string{"threadPaused", "threadStackUnderflow", "raiseExceptionHelper", "findRetryFrameHelper", "resumeThread"}

// mustStep reports whether the function just called has to be watched.
func (s *stgShadow) mustStep() bool {
	name := s.names[s.pc()]
	return name == stgRun || name == "suspendThread" || slices.Contains(editors, name)
}

func (s *stgShadow) enter() error {
	stack, err := s.savedStack(s.word(target.Addr(s.regs.Rsi) + currentTSO))
	s.activations = append(s.activations, &activation{stgStack: stack, call: *s.top(), depth: len(s.links)})
	return err
}

// advance runs one instruction and reports whether it was a call.
func (s *stgShadow) advance() (called bool, err error) {
	pc, rbp, depth := s.pc(), target.Addr(s.regs.Rbp), len(s.links)
	if called, err = s.shadow.advance(); err != nil {
		return false, err
	}
	if called && s.names[s.pc()] == stgRun {
		return true, s.enter()
	}
	if len(s.activations) == 0 {
		return called, nil
	}
	switch a := s.activations[len(s.activations)-1]; {
	case len(s.links) < a.depth:
		s.activations = s.activations[:len(s.activations)-1]
	case a.edit != nil && len(s.links) < a.edit.depth:
		err = s.finishEdit(a)
	case called && a.edit == nil && depth <= a.depth+1 && slices.Contains(editors, s.names[s.pc()]):
		a.edit = &edit{name: s.names[s.pc()], depth: len(s.links), tso: target.Addr(s.regs.Rsi)}
	case depth == a.depth && len(s.links) == depth && !s.within(stgRun, pc):
		err = s.follow(a, pc, rbp)
	}
	return called, err
}

func (s *stgShadow) finishEdit(a *activation) error {
	if a.edit.name == "resumeThread" {
		a.edit.tso = s.word(target.Addr(s.regs.Rax) + currentTSO)
	}
	stack, err := s.savedStack(a.edit.tso)
	if err != nil {
		return err
	}
	if a.edit.name == "raiseExceptionHelper" || a.edit.name == "findRetryFrameHelper" {
		// Control is passing to the frame that was found, as in a return.
		stack.frames[0].own = true
	} else if at, ok := a.find(a.sp); ok && a.frames[at].pc == stack.frames[0].pc {
		stack.frames[0].own = a.frames[at].own
	}
	a.edit.result = stack.readings()
	a.stgStack, a.former, a.loaded, a.edit = stack, a.readings(), false, nil
	return nil
}

// follow takes in the Haskell instruction at pc, which has just run.
func (s *stgShadow) follow(a *activation, pc, oldRBP target.Addr) error {
	rbp := target.Addr(s.regs.Rbp)
	if !a.loaded && rbp != a.sp {
		return nil
	}
	for at, _ := a.find(a.sp); at < len(a.frames) && a.frames[at].slot < rbp; at++ {
		a.frames[at].popped, a.frames[at].own = true, true
	}
	a.sp, a.loaded, a.former = rbp, true, nil
	code := s.bytes(pc, longestInstruction)
	if offset, ok := storeByRBP(code); ok {
		f := stgFrame{slot: oldRBP + offset, own: true}
		at, overwritten := a.find(f.slot)
		if overwritten {
			a.frames = slices.Delete(a.frames, at, at+1)
		}
		if f.pc = s.word(f.slot); s.isText(f.pc) && s.isReturnPoint(f.pc) {
			a.frames = slices.Insert(a.frames, at, f)
		}
		return nil
	}
	indirect := classify(code) == indirectJump
	if !indirect && !isDirectJump(code) {
		return nil
	}
	if (!indirect || isTableJump(code)) && !s.startsProcedure(s.pc()) {
		return nil
	}
	s.leaveProcedure(a)
	at, known := a.find(rbp)
	if known && s.isReturnPoint(s.pc()) {
		a.frames[at].own = true
	} else if indirect && s.isReturnPoint(s.pc()) && s.word(rbp) == s.pc() {
		return fmt.Errorf("the return from %v to %v was through no frame that is known", pc, s.pc())
	}
	return nil
}

// startsProcedure counts a return point as the start of one.
func (s *stgShadow) startsProcedure(pc target.Addr) bool {
	kind := s.closureType(pc)
	return s.names[pc] != "" || s.isReturnPoint(pc) || firstFunction <= kind && kind <= lastThunk
}

// leaveProcedure makes callers of the own frames, but for those that have been
// popped, or lie unerased among the fields of another.
func (s *stgShadow) leaveProcedure(a *activation) {
	free := a.sp
	a.frames = slices.DeleteFunc(a.frames, func(f stgFrame) bool {
		// A jump straight to a return point leaves that frame's first word unwritten.
		stale := f.popped && (f.slot != a.sp || s.isReturnPoint(s.pc()) && s.pc() != f.pc)
		if stale || f.slot < free || f.own && s.word(f.slot) != f.pc {
			return true
		}
		if f.own {
			free = s.frameEnd(f)
		}
		return false
	})
	for i := range a.frames {
		a.frames[i].own, a.frames[i].popped = false, false
	}
}

// storeByRBP decodes a move of a word to rbp+offset.
func storeByRBP(code []byte) (offset target.Addr, ok bool) {
	const rexW, rexR, fromRegister, fromImmediate, modAndBase, shortOffset, longOffset = 0x48, 4, 0x89, 0xc7, 0xc7, 0x45, 0x85
	if code[0]&^rexR != rexW || code[1] != fromRegister && code[1] != fromImmediate {
		return 0, false
	}
	if code[2]&modAndBase == shortOffset {
		return target.Addr(int8(code[3])), true
	}
	return target.Addr(int32(binary.LittleEndian.Uint32(code[3:]))), code[2]&modAndBase == longOffset
}

// isDirectJump is true of conditional jumps too.
func isDirectJump(code []byte) bool {
	return code[0] == 0xe9 || code[0] == 0xeb || code[0]&0xf0 == 0x70 || code[0] == 0x0f && code[1]&0xf0 == 0x80
}

// isTableJump reports whether an indirect jump is through an array, as a switch's is.
func isTableJump(code []byte) bool {
	const jumpByIndex = "\xff\x24"
	return string(code[:2]) == jumpByIndex || string(code[1:3]) == jumpByIndex
}
