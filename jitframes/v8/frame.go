package v8

import (
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A frameKind is V8's name for the type that a frame holds.
type frameKind string

const (
	// scriptFrame holds a context and a function, and no type.
	scriptFrame         frameKind = "Script"
	entryFrame          frameKind = "Entry"
	constructEntryFrame frameKind = "ConstructEntry"
	exitFrame           frameKind = "Exit"
	// The continuations stand for a builtin that was inlined in deoptimised code.
	continuationFrame      frameKind = "JavaScriptBuiltinContinuation"
	catchContinuationFrame frameKind = "JavaScriptBuiltinContinuationWithCatch"
	builtinExitFrame       frameKind = "BuiltinExit"
	unknownFrame           frameKind = "Unknown"
)

func (k frameKind) isEntry() bool { return k == entryFrame || k == constructEntryFrame }
func (k frameKind) isExit() bool  { return strings.HasSuffix(string(k), string(exitFrame)) }

// A frame is V8's unwind.Activation.
type frame struct {
	runtime *runtime
	handed
	// pc is an address within the running instruction: the LookupPC.
	pc, fp      addr
	interrupted bool
	kind        frameKind
	// builtin is the code at pc. Its start is zero outside the blob.
	builtin builtin
	// stop says how the frame differs from a complete one, if it does.
	stop *stop
}

// handed is what each frame of a walk hands on to the next.
type handed struct {
	// root is the root register, which is known only at the innermost of a run of V8's frames.
	root addr
	// deoptimisingSP is the sp of the frame that has called the deoptimiser.
	deoptimisingSP addr
	// handler has been stopped, and its interpreted frame is yet to come.
	handler *runningHandler
}

func (f *frame) inBuiltin() bool { return f.builtin.start != 0 }

// entrySaved lists the C caller's registers as JSEntry pushes them, from entrySavedSlot down.
var entrySaved = []target.Reg{target.R12, target.R13, target.R14, target.R15, target.RBX}

const entrySavedSlot = -24

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	at := step.Frame
	f := &frame{runtime: r, pc: at.LookupPC(), interrupted: at.Interrupted, kind: unknownFrame}
	if inner, ok := step.Inner.(*frame); ok {
		f.handed = inner.handed
	}
	f.fp, _ = at.Regs.Get(target.RBP)
	f.builtin = r.builtinOf(f, at.PC)
	if !f.inBuiltin() && r.isForeign(f, at.SP) {
		return nil, unwind.ErrDeclined
	}
	at.Start = f.builtin.start
	noteRoot(step, f)
	done, err := r.unwindStop(step, f)
	if !done {
		err = r.unwindComplete(step, f)
	}
	if err != nil {
		// Its sp is its callee's CFA, and gdb would drop it as a repeat of an interpreted callee.
		at.CFA = at.SP + wordSize
	}
	return f, err
}

// builtinOf returns the builtin that a frame runs, or the zero one.
func (r *runtime) builtinOf(f *frame, resumesAt addr) builtin {
	// The deoptimiser makes frames that return to a builtin's first instruction.
	for _, pc := range []addr{f.pc, resumesAt} {
		if b, ok := r.builtinAt(pc); ok {
			return b
		}
	}
	// For profilers, --interpreted-frames-native-stack gives each function its own copy of the interpreter's entry.
	if r.isInterpreted(f.fp) {
		if c, ok := r.codeAt(f.pc); ok && c.kind == interpreterCode {
			return builtin{"InterpreterEntryTrampolineForProfiling", c.start, addr(c.size)}
		}
	}
	return builtin{}
}

// unwindComplete finds the caller of a frame that is fully built at f.fp.
func (r *runtime) unwindComplete(step *unwind.Step, f *frame) (err error) {
	if f.fp < step.Frame.SP && !r.hasLeftStack(f.fp, step.Frame.SP) || f.fp%wordSize != 0 {
		return step.BadFP("V8", f.fp)
	}
	if f.kind, err = r.kindAt(f.fp); err != nil {
		return err
	}
	if step.Tracing() {
		step.Notef("%s frame at %v, found from rbp", f.kind, f.fp)
	}
	if f.kind.isEntry() {
		for i, register := range entrySaved {
			step.Restore(register, f.fp.Add(entrySavedSlot-int64(i)*wordSize))
		}
	}
	if f.kind == regexpFrame {
		restoreFromRegexp(step, f.fp)
	}
	r.placeOnJSPIStack(step, f)
	if f.kind.switchesStacks() {
		if ret, err := r.mem.Word(f.fp + returnSlot); err == nil && ret == 0 {
			return r.returnToParentStack(step, f)
		}
	}
	if err := step.Load(target.RBP, f.fp+callerFPSlot); err != nil {
		return err
	}
	return step.Return(f.fp + returnSlot)
}

// kindAt reads the kind of the complete frame at fp.
func (r *runtime) kindAt(fp addr) (frameKind, error) {
	marker, err := r.mem.Word(fp.Add(r.layout.markerSlot))
	if err != nil {
		return unknownFrame, err
	}
	if !isSmi(marker) {
		return scriptFrame, nil
	}
	if kind, ok := r.layout.frameTypes[int(marker>>1)]; ok {
		return kind, nil
	}
	return unknownFrame, nil
}
