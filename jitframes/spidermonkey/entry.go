package spidermonkey

import (
	"bytes"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// The entry frame, from its base. Below the base lie the arguments.
//
//	+56  return address into C++
//	+48  rbp
//	+8   r15, r14, r13, r12, rbx
//	+0   where to store the result
const (
	entrySavedOffset  = 8
	entryFPOffset     = 48
	entryReturnOffset = 56
)

// entrySaved lists the registers from entrySavedOffset up.
var entrySaved = [...]target.Reg{target.R15, target.R14, target.R13, target.R12, target.RBX, target.RBP}

// entryReturn reads the return address of the entry frame at base.
func (v *view) entryReturn(base addr) (addr, error) {
	r := v.mem.Reader()
	pc := r.Word(base + entryReturnOffset)
	if r.Err() == nil && !v.inEngine(pc) {
		return 0, damaged(base, "the entry frame's return address %#x is not in the engine", uint64(pc))
	}
	return pc, r.Err()
}

// entryCode is the trampoline through which C++ enters JIT code.
type entryCode struct {
	start, afterCall, end addr
}

// entryCodeAt returns the entry trampoline, if pc is in it.
func (v *view) entryCodeAt(code *block, pc addr) (entryCode, bool) {
	all := v.allCode(code)
	start := bytes.Index(all, opEntryPrologue)
	if start < 0 {
		return entryCode{}, false
	}
	afterCall, epilogue := bytes.Index(all[start:], opEntryReturn), bytes.Index(all[start:], opEntryEpilogue)
	entry := entryCode{start: code.start + addr(start)}
	entry.afterCall, entry.end = entry.start+addr(afterCall), entry.start+addr(epilogue+len(opEntryEpilogue))
	return entry, afterCall >= 0 && epilogue >= 0 && entry.start <= pc && pc < entry.end
}

// locateEntry finds the entry frame while its own trampoline runs.
func (v *view) locateEntry(code *block, entry entryCode, s site) (frame, error) {
	f := frame{kind: entryFrame, label: labelEntry, code: code}
	if s.pc >= entry.start+addr(len(opEntryPrologue)) && s.pc < entry.afterCall {
		if f.header = s.fp - entryFPOffset; s.fp > s.sp && v.confirms(f) {
			return f, nil
		}
		// To take over from the C++ interpreter, the trampoline builds a Baseline
		// frame, and rbp is left at its low end.
		h, ok := v.linkedHeader(s.fp + v.layout.baseline.frameSize + baselineFPGap)
		if ok && h.returnTo == entry.afterCall {
			return v.callerOf(h), nil
		}
	}
	return frame{label: labelEntry}, fmt.Errorf("cannot unwind %#x: SpiderMonkey's entry frame is half built or half popped", uint64(s.pc))
}
