package hotspot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A virtual thread runs on its carrier's stack, above a frame of enterSpecial.
// That frame starts with a ContinuationEntry, and the carrier lists those. When
// the thread goes on after parking, only its innermost frames are thawed. They
// return to a barrier, which thaws more. The barrier has no frame, so here it
// stands for the frames in the heap and for that of enterSpecial.
const (
	continuationClass = "jdk/internal/vm/Continuation"
	enterMethod       = "jdk.internal.vm.Continuation.enterSpecial"
	yieldMethod       = "jdk.internal.vm.Continuation.yield0"
	freezeMethod      = "jdk.internal.vm.Continuation.doYield"
	// continuationStubs starts the name of the blob with the barrier and the code that thaws.
	continuationStubs = "StubRoutines (continuation"
	// parentOffset leads from an entry's Continuation to its link to the next entry.
	parentOffset = -wordSize
)

// barrierStart is "mov rsp, [r15+offset]", whose 32-bit offset follows. It is
// that of the innermost entry in a JavaThread, which the tables do not give.
var barrierStart = []byte{0x49, 0x8b, 0xa7}

// continuationStore is how enterSpecial puts its first argument, from rsi, in the entry.
var continuationStore = stackStore{target.RSI, 0x48, 6 << 3}

var errInTransit = errors.New("they are being moved between stack and heap")

// An enterCode describes enterSpecial.
type enterCode struct {
	method, frameSize addr
	// entryOffset is where a JavaThread has its innermost ContinuationEntry.
	entryOffset addr
	// continuationOffset is where an entry has its Continuation. It differs between builds.
	continuationOffset addr
}

func (b *blob) isContinuationStubs() bool { return strings.HasPrefix(b.name, continuationStubs) }

// aboutToYield reports whether f is doYield, and still has its callers. The code
// ahead would mislead, since it drops them as the barrier does and returns to the carrier.
func (r *runtime) aboutToYield(f *frame) bool {
	in := r.reader()
	return r.methodAt(in.pointer(f.blob.addr, "nmethod::_method")).name == freezeMethod &&
		int(f.pc-f.blob.code.start) <= bytes.Index(in.code(f.blob), barrierStart)
}

func (r *runtime) unwindBarrier(step *unwind.Step, f *frame) error {
	entry, err := r.entryAbove(f)
	if err != nil {
		return fmt.Errorf("the carrier of this virtual thread cannot be found: %w", err)
	}
	step.Notef("the virtual thread's entry is at %v", entry)
	return leave(step, entry+r.enter.frameSize-linkSize)
}

// entryAbove finds the ContinuationEntry that a frame of the continuation stubs belongs to.
func (r *runtime) entryAbove(f *frame) (addr, error) {
	in := r.reader()
	if r.enter == nil {
		enter := r.readEnter(in, f.blob)
		if in.Err() != nil {
			return 0, in.Err()
		}
		r.enter = enter
	}
	for _, thread := range r.javaThreads() {
		if !thread.stack.contains(f.sp) {
			continue
		}
		for below, entry := addr(0), in.Word(thread.addr+r.enter.entryOffset); entry > below && thread.stack.contains(entry); {
			if entry >= f.sp {
				return entry, nil
			}
			below, entry = entry, in.Word((entry + r.enter.continuationOffset).Add(parentOffset))
		}
	}
	in.Failf("no thread has entered a continuation above %v", f.sp)
	return 0, in.Err()
}

func (r *runtime) readEnter(in reader, stubs *blob) *enterCode {
	method := r.methodNamed(in, in.bootClass(continuationClass), enterMethod)
	header := in.pointer(method, "Method::_code")
	if in.Err() != nil {
		return nil
	}
	enter := r.readBlob(header - in.sizeOf("HeapBlock"))
	_, operand, _ := bytes.Cut(in.code(stubs), barrierStart)
	slot, _, found := findStores(in.code(enter), continuationStore)
	if enter.err != nil || !found || len(operand) < narrowSize {
		in.Failf("this JVM enters continuations in an unknown way")
		return nil
	}
	return &enterCode{
		method:             method,
		frameSize:          enter.frameSize,
		entryOffset:        addr(binary.LittleEndian.Uint32(operand)),
		continuationOffset: addr(slot),
	}
}

// barrierCalls lists the barrier, the calls in the heap, and enterSpecial.
func (r *runtime) barrierCalls(f *frame) []unwind.Call {
	calls := unwind.InternalCall(runtimeName, "return barrier")
	entry, err := r.entryAbove(f)
	if err != nil {
		return calls
	}
	frozen, err := r.frozenCalls(f, entry)
	if calls = append(calls, frozen...); err != nil {
		gap := unwind.InternalCall(runtimeName, "gap")[0]
		gap.Doubt(unwind.Callers, unwind.Caveatf("frames of this virtual thread are missing: %w", err))
		calls = append(calls, gap)
	}
	return append(calls, r.call(r.methodAt(r.enter.method), "", unknownBCI))
}

// frozenCalls lists the calls of a mounted virtual thread that are still in the heap.
func (r *runtime) frozenCalls(f *frame, entry addr) (calls []unwind.Call, err error) {
	h := r.heap()
	continuation := h.objectAt(h.Word(entry + r.enter.continuationOffset))
	atBarrier := bytes.Equal(h.Bytes(f.pc, len(barrierStart)), barrierStart)
	// A thread that is preempted or yields has its frames both in the heap and on the stack for a moment.
	preempted := h.number(continuation, "preempted", 1) != 0
	if h.Err() != nil {
		return nil, h.Err()
	}
	if !atBarrier || preempted {
		return nil, errInTransit
	}
	err = r.frozenFrames(continuation, func(frozen *frame) bool {
		calls = append(calls, r.calls(frozen)...)
		return calls[0].Function != yieldMethod
	})
	switch {
	case err != nil:
		return calls, err
	case len(calls) == 0 || calls[0].Function == yieldMethod:
		return nil, errInTransit
	}
	return calls, nil
}
