package v8

import (
	"strings"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The isolate records the exit frame under the native code that is running. JSEntry
// saves that record in its frame and clears it, and links a handler into the isolate.

const (
	// rootBias is from an isolate to where its root register points.
	rootBias = 128
	// maxIsolateSearch bounds the stack in which a pointer to the isolate is looked for.
	maxIsolateSearch = 8 << 20
	maxEntrySize     = 4096 // of JSEntry
	// maxExitFrame has room for the floating-point registers, which older versions may save there.
	maxExitFrame = 64 * wordSize
)

// Resume implements unwind.Resumer.
func (r *runtime) Resume(stack unwind.StackRest, inner unwind.Activation) (unwind.Resumption, bool) {
	if f, ok := inner.(*frame); ok && f.kind.isEntry() && f.stop == nil {
		return r.exitAt(stack, r.word(f.fp, r.uses.entryExitSlot))
	}
	entry := string(r.builtins.Code("JSEntry", 0, maxEntrySize))
	exitField, handlerField := offsetAfter(entry, r.uses.pushExit), offsetAfter(entry, r.uses.storeHandler)
	// No symbol of a stripped build leads to the isolate, but V8's C++ frames all point at it.
	// The stack only offers candidates: which frame is live, the isolate says.
	for slot := stack.Low; exitField != 0 && handlerField != 0 && slot < min(stack.High, stack.Low+maxIsolateSearch); slot += wordSize {
		word := r.word(slot, 0)
		if !word.Plausible() || word%wordSize != 0 || stack.Contains(word) {
			continue
		}
		for _, root := range []addr{word + rootBias, word} {
			if found, ok := r.exitAt(stack, r.word(root, exitField)); ok && r.isHandlerOf(stack, r.word(root, handlerField), found.FP) {
				return found, true
			}
		}
	}
	return unwind.Resumption{}, false
}

// offsetAfter returns the 32 bits that follow the first opcode in some code, or zero.
func offsetAfter(code, opcode string) int64 {
	_, rest, _ := strings.Cut(code, opcode)
	c := decode.At([]byte(rest), 0)
	return c.Int(4)
}

// exitAt returns the exit frame at fp, if there is one.
func (r *runtime) exitAt(stack unwind.StackRest, fp addr) (unwind.Resumption, bool) {
	if !stack.Contains(fp) {
		return unwind.Resumption{}, false
	}
	sp := r.word(fp, exitSPSlot)
	found := unwind.Resumption{PC: r.word(sp, -wordSize), SP: sp, FP: fp}
	// A build without symbols does not say which types are exits.
	kind, err := r.kindAt(fp)
	return found, err == nil && found.PC != 0 && (kind.isExit() || kind == unknownFrame) && stack.Contains(sp) && sp < fp
}

// isHandlerOf reports whether handler is that of the Entry frame under which the frame at fp runs.
func (r *runtime) isHandlerOf(stack unwind.StackRest, handler, fp addr) bool {
	// The entry builtin makes its call just after it has pushed the handler.
	for callee := addr(0); stack.Contains(handler) && callee < fp && fp < handler; callee, fp = fp, r.word(fp, callerFPSlot) {
		if fp+returnSlot+wordSize == handler {
			_, inBuiltin := r.builtins.At(r.word(fp, returnSlot))
			return inBuiltin
		}
	}
	return false
}

// FindRegisters implements unwind.RegisterFinder. It finds the exit frame under native code that has not saved fp.
func (r *runtime) FindRegisters(at *unwind.Frame) {
	// Other code calls C with no exit frame, and may have an old one in its unused slots.
	if _, inBuiltin := r.builtins.At(at.LookupPC()); !inBuiltin || at.Interrupted || at.Regs.Known().Has(r.space.Arch.FP) {
		return
	}
	for fp := at.SP.Add(-exitSPSlot); fp-at.SP < maxExitFrame; fp += wordSize {
		if kind, err := r.kindAt(fp); err != nil {
			return
		} else if kind.isExit() && r.word(fp, exitSPSlot) == at.SP {
			at.Regs.Set(r.space.Arch.FP, fp)
			return
		}
	}
}
