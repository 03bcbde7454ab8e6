package v8

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/unwind"
)

// The isolate records the exit frame under the native code that is running. JSEntry
// saves that record in its frame and clears it, and links a handler into the isolate.

const (
	// savedExitSlot is where an Entry frame keeps the exit frame before it.
	savedExitSlot = -64
	// rootBias is from an isolate to where its root register points.
	rootBias = 128
	// maxIsolateSearch bounds the stack in which a pointer to the isolate is looked for.
	maxIsolateSearch = 8 << 20
	// maxEntryCode is more than JSEntry takes up to its call.
	maxEntryCode = 512
)

// The instructions by which JSEntry gives the offsets away. Each ends in 32 bits of offset.
var (
	opPushFromRoot = []byte{0x41, 0xff, 0xb5} // push [r13+offset]
	opStoreSP      = []byte{0x49, 0x89, 0xa5} // mov [r13+offset], rsp
)

// Resume implements unwind.Resumer.
func (r *runtime) Resume(stack unwind.StackRest, inner unwind.Activation) (unwind.Resumption, bool) {
	if f, ok := inner.(*frame); ok && f.kind.isEntry() && f.stop == nil {
		return r.exitAt(stack, r.mem.Reader().Word(f.fp.Add(savedExitSlot)))
	}
	entry, ok := r.entryBuiltin()
	if !ok {
		return unwind.Resumption{}, false
	}
	code := r.mem.Reader().Bytes(entry.start, int(min(entry.size, maxEntryCode)))
	exitField, hasExit := offsetAfter(code, opPushFromRoot)
	handlerField, hasHandler := offsetAfter(code, opStoreSP)
	if !hasExit || !hasHandler {
		return unwind.Resumption{}, false
	}
	// No symbol of a stripped build leads to the isolate, but V8's C++ frames all point at it.
	// The stack only offers candidates: which frame is live, the isolate says.
	for slot := stack.Low; slot < min(stack.High, stack.Low+maxIsolateSearch); slot += wordSize {
		word, err := r.mem.Word(slot)
		if err != nil || !word.Plausible() || word%wordSize != 0 || stack.Contains(word) {
			continue
		}
		for _, root := range []addr{word + rootBias, word} {
			read := r.mem.Reader()
			fp, handler := read.Word(root.Add(exitField)), read.Word(root.Add(handlerField))
			if found, ok := r.exitAt(stack, fp); ok && r.isHandlerOf(stack, handler, fp) {
				return found, true
			}
		}
	}
	return unwind.Resumption{}, false
}

func offsetAfter(code, opcode []byte) (int64, bool) {
	_, rest, _ := bytes.Cut(code, opcode)
	if len(rest) < 4 {
		return 0, false
	}
	return int64(int32(binary.LittleEndian.Uint32(rest))), true
}

// entryBuiltin returns JSEntry.
func (r *runtime) entryBuiltin() (builtin, bool) {
	if r.blobOffset(r.builtins.module.Start); r.blob == nil {
		return builtin{}, false
	}
	for _, p := range r.blob.pieces {
		if r.nameIn(r.nameTable(), p.id) == "JSEntry" {
			return r.builtinAt(r.blob.start + p.offset)
		}
	}
	return builtin{}, false
}

// exitAt returns the exit frame at fp, if there is one.
func (r *runtime) exitAt(stack unwind.StackRest, fp addr) (unwind.Resumption, bool) {
	if !stack.Contains(fp) {
		return unwind.Resumption{}, false
	}
	read := r.mem.Reader()
	sp := read.Word(fp.Add(exitSPSlot))
	found := unwind.Resumption{PC: read.Word(sp - wordSize), SP: sp, FP: fp}
	kind, _ := r.kindAt(fp)
	// A build without symbols does not say which types are exits.
	isExit := kind.isExit() || kind == unknownFrame
	return found, read.Err() == nil && isExit && stack.Contains(sp) && sp < fp
}

// isHandlerOf reports whether handler is that of the Entry frame under which the frame at fp runs.
func (r *runtime) isHandlerOf(stack unwind.StackRest, handler, fp addr) bool {
	if !stack.Contains(handler) {
		return false
	}
	// The entry builtin makes its call just after it has pushed the handler.
	for read := r.mem.Reader(); fp < handler; {
		if fp+returnSlot+wordSize == handler {
			_, inBuiltin := r.builtinAt(read.Word(fp + returnSlot))
			return inBuiltin
		}
		caller := read.Word(fp + callerFPSlot)
		if caller <= fp {
			break
		}
		fp = caller
	}
	return false
}
