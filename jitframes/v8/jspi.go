package v8

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// With JSPI, WebAssembly runs on a stack of its own, so that it can be suspended.
// Its calls to script or C++ move rsp back to the thread's stack, and leave rbp.
// The first frame of such a stack has no caller in it. The isolate names the
// active stack, and each stack names the one that started or resumed it, which
// has saved its sp, fp and pc:
//
//	r13 -> isolate -> StackMemory -> parent StackMemory -> ... -> the thread's own
const (
	// rootRegister points into the isolate wherever V8's code runs.
	rootRegister = target.R13

	wasmToScriptFrame frameKind = "WasmToJs"
	jspiFrame         frameKind = "WasmJspi"
	// stackSwitchFrame is the earlier name of jspiFrame.
	stackSwitchFrame frameKind = "StackSwitch"

	// Offsets in a StackMemory.
	stackLimit, stackSize                    = 0, 8
	stackSavedSP, stackSavedFP, stackSavedPC = 0x18, 0x20, 0x28
	stackParent                              = 0x38
	// Up to node 24, a WasmContinuationObject holds each stack and names the parent.
	continuationParent, continuationStack = 8, 16

	maxNestedStacks = 1 << 12

	// stackStarter is the builtin that starts a stack.
	stackStarter                   = "WasmReturnPromiseOnSuspendAsm"
	minStarterSize, maxStarterSize = 512, 2048
)

// stackStarter has these instructions, with the offset of the active stack between them.
var (
	opLoadFromRoot = []byte{0x49, 0x8b, 0x85} // mov OFFSET(%r13), %rax
	opKeepOldFP    = []byte{0x4c, 0x8b, 0xcd} // mov %rbp, %r9
)

var errNoParentStack = errors.New("WebAssembly runs on a stack of its own (JSPI), and V8's record of the stack that entered it was not found")

func (k frameKind) switchesStacks() bool { return k == jspiFrame || k == stackSwitchFrame }

// A jspiStack is one that is in use, and where its parent will go on.
type jspiStack struct {
	sp, fp, pc addr
}

// noteRoot keeps the root register for the frames that follow.
func noteRoot(step *unwind.Step, f *frame) {
	if root, known := step.Frame.Regs.Get(rootRegister); known && roleOf(f.builtin.name) != entersV8 {
		f.root = root
	}
}

// hasLeftStack reports whether a frame lies on another stack than its callee.
func (r *runtime) hasLeftStack(fp, sp addr) bool {
	kind, _ := r.kindAt(fp)
	if kind != wasmToScriptFrame && !kind.isExit() {
		return false
	}
	stack, mapped := r.space.Mapping(fp)
	return mapped && !stack.Contains(sp)
}

// placeOnJSPIStack gives a frame that lies on such a stack a CFA on the thread's
// own, since gdb stops where a caller's CFA is below its callee's.
func (r *runtime) placeOnJSPIStack(step *unwind.Step, f *frame) {
	if r.mayHaveJSPIStack(step, f) {
		if stack, ok := r.jspiStackOf(f); ok {
			step.Frame.CFA, step.Frame.SecondCFA = stack.sp, f.fp+receiverSlot
		}
	}
}

// mayHaveJSPIStack spares script frames the search.
func (r *runtime) mayHaveJSPIStack(step *unwind.Step, f *frame) bool {
	const maxFrameSize = 1 << 14
	return f.fp-step.Frame.SP > maxFrameSize || f.kind.switchesStacks() ||
		strings.HasPrefix(string(f.kind), string(wasmFrame)) || strings.HasPrefix(f.builtin.name, string(wasmFrame))
}

// returnToParentStack unwinds the first frame of a JSPI stack.
func (r *runtime) returnToParentStack(step *unwind.Step, f *frame) error {
	var stack jspiStack
	var found bool
	if lost := r.mem.TrackReadFaults(func() { stack, found = r.jspiStackOf(f) }); !found && lost != nil {
		return lost
	} else if !found {
		return errNoParentStack
	}
	step.Notef("this is the first frame of a JSPI stack, and the stack that entered it has saved its registers")
	step.Set(target.RSP, stack.sp)
	step.Set(target.RBP, stack.fp)
	step.Set(target.RIP, stack.pc)
	return nil
}

// jspiStackOf finds the stack in use that holds a frame, unless that is the thread's own.
func (r *runtime) jspiStackOf(f *frame) (jspiStack, bool) {
	fp, root, offset := f.fp, f.root, r.activeStackOffset()
	if root == 0 || offset == 0 {
		return jspiStack{}, false
	}
	read := r.mem.Reader()
	// open returns a link's StackMemory and the next link.
	open := func(link addr) (memory, parent addr) {
		if isObject(link) {
			return read.Word(fieldAt(link, continuationStack)), read.Word(fieldAt(link, continuationParent))
		}
		return link, read.Word(link + stackParent)
	}
	link := read.Word(root + offset)
	for n := 0; link != 0 && n < maxNestedStacks && read.Err() == nil; n++ {
		memory, parent := open(link)
		if parent == 0 || isObject(parent) && r.typeOf(parent) != r.typeOf(link) {
			break
		}
		if start := read.Word(memory + stackLimit); fp-start < read.Word(memory+stackSize) {
			saved, _ := open(parent)
			stack := jspiStack{sp: read.Word(saved + stackSavedSP), fp: read.Word(saved + stackSavedFP), pc: read.Word(saved + stackSavedPC)}
			kind, _ := r.kindAt(stack.fp)
			_, inBuiltin := r.builtinAt(stack.pc)
			return stack, read.Err() == nil && kind.switchesStacks() && inBuiltin && stack.sp <= stack.fp
		}
		link = parent
	}
	return jspiStack{}, false
}

// activeStackOffset returns where the isolate names its active stack, or zero if V8's code does not show that.
func (r *runtime) activeStackOffset() addr {
	if r.activeStack == nil {
		var offset addr
		if r.mem.TrackReadFaults(func() { offset = r.findActiveStackOffset() }) != nil {
			return offset
		}
		r.activeStack = &offset
	}
	return *r.activeStack
}

func (r *runtime) findActiveStackOffset() addr {
	const offsetSize = 4
	for _, p := range r.blob.pieces {
		// Going by size first spares reading most names.
		if p.size < minStarterSize || p.size > maxStarterSize || r.nameIn(r.nameTable(), p.id) != stackStarter {
			continue
		}
		before, _, found := bytes.Cut(r.mem.Reader().Bytes(r.blob.start+p.offset, int(p.size)), opKeepOldFP)
		if at := len(before) - offsetSize; found && at >= 0 && bytes.HasSuffix(before[:at], opLoadFromRoot) {
			return addr(binary.LittleEndian.Uint32(before[at:]))
		}
		break
	}
	return 0
}
