package wasm

import "github.com/jitbt/jitbt/jitframes/v8/internal/heap"

// With JSPI, WebAssembly runs on a stack of its own, so that it can be suspended.
// Its calls to script or C++ move sp back to the thread's stack, and leave fp.
// The first frame of such a stack has no caller in it. The isolate names the
// active stack, and each stack names the one that started or resumed it, which
// has saved its sp, fp and pc:
//
//	isolate -> StackMemory -> parent StackMemory -> ... -> the thread's own
const (
	// Offsets in a StackMemory.
	stackLimit, stackSize                    = 0, 8
	stackSavedSP, stackSavedFP, stackSavedPC = 0x18, 0x20, 0x28
	stackParent                              = 0x38
	// Up to node 24, a WasmContinuationObject holds each stack and names the parent, in these slots.
	continuationParent, continuationStack = 1, 2

	maxNestedStacks = 1 << 12
)

// A Parent is where the stack that entered another will go on.
type Parent struct{ SP, FP, PC addr }

// ParentOf finds the stack in use that holds fp, unless that is the thread's own. active is the isolate's
// field for the innermost. No constant gives the offsets, so the caller must check the frame at the result.
func (m *Modules) ParentOf(fp, active addr) (Parent, bool) {
	r := m.heap.Reader()
	// open returns a link's StackMemory and the next link.
	open := func(link addr) (memory, parent addr) {
		if heap.IsObject(link) {
			return r.Slot(link, 0, continuationStack), r.Slot(link, 0, continuationParent)
		}
		return link, r.Word(link + stackParent)
	}
	for link, n := r.Word(active), 0; link != 0 && n < maxNestedStacks && r.Err() == nil; n++ {
		memory, parent := open(link)
		if parent == 0 || heap.IsObject(parent) && m.heap.TypeOf(parent) != m.heap.TypeOf(link) {
			break
		}
		if start := r.Word(memory + stackLimit); fp-start < r.Word(memory+stackSize) {
			saved, _ := open(parent)
			found := Parent{r.Word(saved + stackSavedSP), r.Word(saved + stackSavedFP), r.Word(saved + stackSavedPC)}
			_, inBuiltin := m.builtins.At(found.PC)
			return found, r.Err() == nil && inBuiltin && found.SP <= found.FP
		}
		link = parent
	}
	return Parent{}, false
}
