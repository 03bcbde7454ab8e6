package v8

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
)

// A stop says how a frame differs from a complete one.
type stop struct {
	// unbuilt means that the frame is missing or half made, so only its code can name it.
	unbuilt bool
	// rebuilt means that the deoptimiser has made it an interpreted frame, which has yet to run.
	rebuilt bool
	// function is the JSFunction whose call the code has in hand, if that is known.
	function addr
	// instances are words, one of which may be the WebAssembly instance that holds the code.
	instances []addr
	// handler is set in an interpreted frame whose bytecode offset may be stale.
	handler *runningHandler
}

// unwind picks the way to the caller, by what the code does with its frame.
func (s step) unwind() error {
	role := s.builtin.Role
	switch {
	case role == code.Deoptimises:
		return s.unwindDeoptimiser()
	case !s.inBuiltin() && s.deoptimisingSP == s.Frame.SP:
		// It has left its code through an exit, which is not a call like others.
		s.interrupted = true
		return s.unwindComplete()
	case role == code.Interprets && !s.interrupted:
		if s.handler != nil && s.handler.interpreterFP == s.fp {
			s.stop, s.handler = &stop{handler: s.handler}, nil
		}
		return s.unwindComplete()
	case !s.interrupted && !s.mayLackFrame():
		return s.unwindOwn()
	case role == code.EntersV8:
		return s.unwindEntry()
	}
	caller, err := s.findCaller()
	if err != nil {
		s.stop = &stop{unbuilt: true}
		return err
	}
	if role == code.HandlesBytecode {
		s.noteHandler(caller)
	}
	if !caller.ownsFrame {
		s.markUnbuilt(caller.sp, caller.fp)
		s.Notef("no frame of its own: the code ahead returns to %v", caller.pc)
		if s.setCaller(caller.pc, caller.sp, caller.fp); caller.function != 0 {
			s.Set(s.uses.function, caller.function)
		}
		return nil
	}
	s.fp = caller.fp
	if err = s.unwindOwn(); s.stop == nil && s.fp-s.Frame.SP < s.headerSize() {
		s.markUnbuilt(s.fp+receiverSlot, s.word(s.fp, callerFPSlot))
	}
	return err
}

// markUnbuilt gathers what may help to name code with no frame, given its caller's sp and fp.
func (s step) markUnbuilt(callerSP, callerFP addr) {
	function, _ := s.Frame.Regs.Get(s.uses.function)
	// It was passed in a register, is left in a frame just taken down, or is the caller's too.
	passed, _ := s.Stopped.Get(s.uses.wasmInstance)
	left, callers := s.word(callerSP, wasmInstanceSlot-receiverSlot), s.word(callerFP, wasmInstanceSlot)
	s.stop = &stop{unbuilt: true, function: function, instances: []addr{passed, left, callers}}
}

// headerSize is how much a frame must have pushed below fp before it can be read.
func (s step) headerSize() addr {
	switch last, known := s.layout.Frame.BytecodeOffset.Lookup(); {
	case s.builtin.Role == code.Interprets && known:
		return addr(-last)
	case s.kind == "Wasm":
		return -wasmInstanceSlot
	case s.kind == scriptFrame:
		return -argumentCountSlot
	}
	return -markerSlot
}

// mayLackFrame reports whether a frame that has made a call may have done so without building itself.
func (s step) mayLackFrame() (may bool) {
	mayBeFrameless := func(callee code.Role) bool {
		return s.inBuiltin() && callee == code.NeedsNoFrame || callee == code.BuildsCaller
	}
	fault := s.mem.Probe(func() {
		may = (s.inBuiltin() || s.isReturnAddress(s.word(s.Frame.SP, 0))) && mayBeFrameless(s.builtins.CalleeRole(s.Frame.PC))
	})
	// Taking it for complete would skip its caller, so if the call cannot be read, the callee's own frame decides.
	inner, ok := s.Inner.(*frame)
	return may || fault != nil && ok && mayBeFrameless(inner.builtin.Role)
}

// unwindOwn is unwindComplete, but allows for a builtin that runs in the frame of a
// script function, which has jumped to it or is about to be jumped to.
func (s step) unwindOwn() error {
	resumes := s.builtin.Role == code.ResumesFrame
	if resumes && !s.isReturnAddress(s.word(s.fp, returnSlot)) && s.isReturnAddress(s.word(s.fp, returnSlot+wordSize)) {
		// It saved the accumulator before it made a frame of its own.
		s.stop = &stop{unbuilt: true}
		return cmp.Or(s.Load(s.Arch.FP, s.fp+callerFPSlot), s.Return(s.fp+returnSlot+wordSize))
	}
	if s.builtin.Role.SharesFrame() {
		if kind, _ := s.kindAt(s.fp); kind == scriptFrame && s.fp >= s.Frame.SP.Add(-functionSlot) {
			rebuilt := resumes && !s.interrupted && s.Frame.PC == s.builtin.Start && s.isInterpreted(s.fp)
			s.stop = &stop{function: s.word(s.fp, functionSlot), rebuilt: rebuilt}
		}
	}
	return s.unwindComplete()
}

// unwindEntry unwinds JSEntry by running it to its end, where the C caller's registers are all back.
func (s step) unwindEntry() error {
	s.stop = &stop{unbuilt: true}
	end := machine.First(s.Arch, s.mem, s.Frame.Regs, machine.Returns)
	if end == nil {
		return fmt.Errorf("the entry to V8 at %v does not lead to a return", s.Frame.PC)
	}
	s.SetFrom(&end.Regs, s.Arch.Preserved)
	return s.Return(end.SP())
}

var errDeoptimising = errors.New("the deoptimiser is replacing a frame, and the way to its caller is not on the stack")

// unwindDeoptimiser unwinds the builtin that optimised code calls to give up. It
// makes no frame. It pushes all registers and calls C++ to make a Deoptimizer,
// pops the optimised frame into that, calls C++ again to work out the interpreter's
// frames, and pushes those. For each call it aligns sp, and keeps the old one on top.
func (s step) unwindDeoptimiser() error {
	s.stop = &stop{unbuilt: true}
	// Any aligned sp will do to measure the pushes.
	entry, entrySP := target.Registers{}, s.Frame.SP&^(target.PageSize-1)
	entry.Set(s.Arch.PC, s.builtin.Start)
	entry.Set(s.Arch.SP, entrySP)
	firstCall, pushedTo := s.nextAlignedCall(entry)

	call, saved := s.pc, s.word(s.Frame.SP, 0)
	if s.interrupted {
		call, saved = s.nextAlignedCall(s.Frame.Regs)
	}
	switch {
	case firstCall == 0 || call == 0:
		return errDeoptimising
	case call-firstCall < s.uses.maxCallSize:
		s.Keep(target.SetOf(s.Arch.FP))
		s.deoptimisingSP = saved + entrySP - pushedTo + wordSize
		return s.Return(s.deoptimisingSP - wordSize)
	case s.interrupted:
		return errDeoptimising
	}
	return s.unwindCopiedFrame(saved)
}

// nextAlignedCall returns the address of the next call, and the sp that is saved for it.
func (s step) nextAlignedCall(regs target.Registers) (call, savedSP addr) {
	if state := machine.First(s.Arch, s.mem, regs, machine.Calls); state != nil {
		call = state.PC
		savedSP, _ = state.Word(state.SP())
	}
	return call, savedSP
}

// unwindCopiedFrame reads the optimised frame from the Deoptimizer, to which the word at top points.
func (s step) unwindCopiedFrame(top addr) error {
	l, r := &s.layout.Deoptimizer, s.mem.Reader()
	description := r.Word(l.Input.At(r, r.Word(top)))
	size := r.Word(description)
	depth := s.fp - (top + wordSize - size) // of fp in the copy
	fp := l.Content.At(r, description) + depth
	function := r.Word(fp.Add(functionSlot))
	if r.Err() != nil {
		return fmt.Errorf("%w: %w", errDeoptimising, r.Err())
	} else if depth >= size || !s.heap.IsFunction(function) {
		return errDeoptimising
	}
	s.stop = &stop{function: function}
	s.Set(s.Arch.SP, top+wordSize)
	return cmp.Or(s.Load(s.Arch.FP, fp+callerFPSlot), s.Load(s.Arch.PC, fp+returnSlot))
}
