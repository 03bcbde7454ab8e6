package v8

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/wasm"
)

// A step finds the caller of one frame.
type step struct {
	*unwind.Step
	*frame
}

func (r *runtime) Unwind(at *unwind.Step) (unwind.Activation, error) {
	if fault := r.builtins.Fault(); fault != nil {
		return nil, fault
	}
	s := step{at, &frame{runtime: r, pc: at.Frame.LookupPC(), interrupted: at.Frame.Interrupted, kind: unknownFrame}}
	if inner, ok := at.Inner.(*frame); ok {
		s.walkState = inner.walkState
	}
	s.fp, _ = at.Frame.Regs.Get(at.Arch.FP)
	s.builtin = s.findBuiltin()
	var foreign bool
	if fault := r.mem.Probe(func() { foreign = !s.inBuiltin() && s.isForeign() }); foreign {
		return nil, cmp.Or(fault, unwind.ErrDeclined)
	}
	at.Frame.Start = s.builtin.Start
	if root, known := at.Frame.Regs.Get(r.uses.root); known && s.builtin.Role != code.EntersV8 {
		s.root = root
	}
	err := s.unwind()
	if err != nil {
		// Its sp is its callee's CFA, and gdb would drop it as a repeat of an interpreted callee.
		at.Frame.CFA = at.Frame.SP + wordSize
	}
	return s.frame, err
}

// findBuiltin returns the builtin that the frame runs, or the zero one.
func (s step) findBuiltin() (found code.Builtin) {
	// The deoptimiser makes frames that return to a builtin's first instruction.
	for _, pc := range []addr{s.pc, s.Frame.PC} {
		if b, ok := s.builtins.At(pc); ok {
			return b
		}
	}
	// For profilers, --interpreted-frames-native-stack gives each function its own copy of the interpreter's entry.
	// Optimised code has any word in the slot that is tested, and Calls looks at the code again.
	s.mem.Probe(func() {
		if s.isInterpreted(s.fp) {
			if c, _ := s.code.At(s.pc); c.Kind == code.Ignition {
				found = code.Builtin{Name: "InterpreterEntryTrampolineForProfiling", Role: code.Interprets, Start: c.Start, Size: c.Size}
			}
		}
	})
	return found
}

// isForeign reports whether generated code belongs to something else in the
// process, such as an addon's JIT. Walking it by fp could skip frames unnoticed.
func (s step) isForeign() bool {
	// A prologue has linked its frame before it has marked it.
	inPrologue := s.interrupted && s.fp-s.Frame.SP <= 2*wordSize
	if s.mayRunGeneratedCode(s.fp) || inPrologue && s.mayRunGeneratedCode(s.word(s.fp, callerFPSlot)) {
		return false
	}
	_, known := s.code.At(s.pc)
	return !known
}

// unwindComplete finds the caller of a frame that is fully built at s.fp.
func (s step) unwindComplete() (err error) {
	if s.fp < s.Frame.SP && !s.hasLeftStack() || s.fp%wordSize != 0 {
		return s.BadFP("V8", s.fp)
	}
	if s.kind, err = s.kindAt(s.fp); err != nil {
		return err
	}
	if s.Tracing() {
		s.Notef("%s frame at %v, found from %s", s.kind, s.fp, s.Arch.Names[s.Arch.FP])
	}
	var saved []machine.Slot
	if s.kind.isEntry() {
		saved = s.uses.entrySaved
	} else if s.kind == regexpFrame {
		saved = s.uses.regexpSaved
		s.Keep(s.uses.regexpKept)
	}
	for _, slot := range saved {
		s.Restore(slot.Reg, s.fp.Add(slot.Offset))
	}
	if s.mayBeOnJSPIStack() {
		if done, err := s.unwindOnJSPIStack(); done {
			return err
		}
	}
	if err := s.Load(s.Arch.FP, s.fp+callerFPSlot); err != nil {
		return err
	}
	return s.Return(s.fp + returnSlot)
}

// setCaller gives the caller the three registers that V8's frames are found by.
func (s step) setCaller(pc, sp, fp addr) {
	s.Set(s.Arch.PC, pc)
	s.Set(s.Arch.SP, sp)
	s.Set(s.Arch.FP, fp)
}

// hasLeftStack reports whether the frame lies on another stack than its callee.
func (s step) hasLeftStack() bool {
	kind, _ := s.kindAt(s.fp)
	stack, mapped := s.space.Mapping(s.fp)
	return (kind == "WasmToJs" || kind.isExit()) && mapped && !stack.Contains(s.Frame.SP)
}

// mayBeOnJSPIStack spares script frames the search.
func (s step) mayBeOnJSPIStack() bool {
	const maxFrameSize = 1 << 14
	return s.fp-s.Frame.SP > maxFrameSize || s.kind.switchesStacks() ||
		strings.HasPrefix(string(s.kind), "Wasm") || strings.HasPrefix(s.builtin.Name, "Wasm")
}

var errNoParentStack = errors.New("WebAssembly runs on a stack of its own (JSPI), and V8's record of the stack that entered it was not found")

// unwindOnJSPIStack gives a frame on such a stack a CFA on the thread's own, since gdb stops where
// a caller's CFA is below its callee's. It is done if the frame is the first, whose caller is on the parent.
func (s step) unwindOnJSPIStack() (done bool, err error) {
	var parent wasm.Parent
	var found bool
	fault := s.mem.Probe(func() {
		if offset := s.activeStackOffset(); s.root != 0 && offset != 0 {
			parent, found = s.wasm.ParentOf(s.fp, s.root.Add(offset))
			kind, _ := s.kindAt(parent.FP)
			found = found && kind.switchesStacks()
		}
	})
	if found {
		s.Frame.CFA, s.Frame.SecondCFA = parent.SP, s.fp+receiverSlot
	}
	switch ret, err := s.mem.Word(s.fp + returnSlot); {
	case !s.kind.switchesStacks() || err != nil || ret != 0:
		return false, nil
	case !found:
		return true, cmp.Or(fault, errNoParentStack)
	}
	s.Notef("this is the first frame of a JSPI stack, and the stack that entered it has saved its registers")
	s.setCaller(parent.PC, parent.SP, parent.FP)
	return true, nil
}

// activeStackOffset returns where the isolate names its active stack, or zero if V8's code does not show that.
func (r *runtime) activeStackOffset() (offset int64) {
	const starter, minSize, maxSize, offsetSize = "WasmReturnPromiseOnSuspendAsm", 512, 2048, 4
	if r.activeStack != nil {
		return *r.activeStack
	}
	if r.mem.TrackReadFaults(func() {
		before, _, found := strings.Cut(string(r.builtins.Code(starter, minSize, maxSize)), r.uses.afterActiveStack)
		if at := len(before) - offsetSize - len(r.uses.loadActiveStack); found && at >= 0 {
			offset = offsetAfter(before[at:], r.uses.loadActiveStack)
		}
	}) == nil {
		r.activeStack = new(offset)
	}
	return offset
}
