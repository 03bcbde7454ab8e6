// The gdbplugin library is what the Python shim loads into gdb. The shim calls
// entry.c, which calls this file; abi.h has the types.
//
// The shim only translates. It passes on gdb's events and commands, and answers the queries
// in host.go. A session joins the engine to an inferior, which reads the process through those.
// A stack keeps the engine's walk in step with gdb's, frame by frame. What need not be fast is JSON.
//
// gdb is not thread-safe, so its callbacks are used only from the goroutine that gdb called. A query
// that makes frames comes back in through the unwinder. No panic gets out, and only gdb prints.
package main

// #include <stdlib.h>
// #include "abi.h"
import "C"

import (
	"encoding/json"
	"errors"
	"runtime"
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

func main() {}

// maxParallel keeps Go's threads, and their stacks, within what the shim has checked that there is room for.
const maxParallel = 4

// The shim has one inferior open at a time.
var current = &session{lasting: &lasting{outdated: true, settings: settings{loaded: map[processID]sidefile.Files{}}, told: map[string]bool{}}}

// guarded runs work. After a panic the user is told, and the session stands
// aside until there is another process.
func guarded(work func()) {
	if err := engine.Guard(func() error { work(); return nil }); err != nil {
		_ = engine.Guard(func() error { current.close(); return nil })
		*current = session{lasting: current.lasting}
		current.notify(report.Escape(err.Error()))
	}
}

// jitbtGoStart connects the callbacks, and returns the ABI's version.
//
//export jitbtGoStart
func jitbtGoStart(read C.jitbt_read_fn, query C.jitbt_query_fn) C.int {
	limits.PaceCollector()
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxParallel))
	current.host = host{
		read: func(p []byte, addr target.Addr) bool {
			return C.jitbt_host_read(read, C.uint64_t(addr), unsafe.Pointer(unsafe.SliceData(p)), C.size_t(len(p))) != 0
		},
		query: func(question []byte) []byte {
			text := C.CString(string(question))
			defer C.free(unsafe.Pointer(text))
			return []byte(C.GoString(C.jitbt_host_query(query, text)))
		},
	}
	return C.JITBT_ABI
}

// jitbtGoEvent passes on an event, with the number of its inferior if it has one.
//
//export jitbtGoEvent
func jitbtGoEvent(name *C.char, inferior C.int) {
	guarded(func() { current.handle(C.GoString(name), int(inferior)) })
}

// jitbtGoNewStack says that gdb has begun to unwind a thread from these registers, and so
// that memory may have changed. It returns 1 if earlier answers of JITBT_NATIVE no longer hold.
//
//export jitbtGoNewStack
func jitbtGoNewStack(inferior, pid, thread C.int, top *C.jitbt_frame) C.int {
	guarded(func() {
		current.newStack(processID{int(inferior), int(pid)}, int(thread), unpack(current.architecture.arch, top.known, top.value[:]))
	})
	if current.nativeAnswersHold {
		return 0
	}
	current.nativeAnswersHold = true
	return 1
}

// jitbtGoClaims says from the pc alone whether a frame may be ours.
//
//export jitbtGoClaims
func jitbtGoClaims(pc C.uint64_t) (answer C.int) {
	guarded(func() {
		switch claimed, settled := current.claims(target.Addr(pc)); {
		case claimed:
			answer = C.JITBT_CLAIMED
		case settled:
			answer = C.JITBT_NATIVE
		}
	})
	return answer
}

// jitbtGoUnwind unwinds gdb's frame at level. After JITBT_OUT_OF_STEP the shim asks
// again with resume set and the frame's registers in frame.
//
//export jitbtGoUnwind
func jitbtGoUnwind(level C.int, pc, sp C.uint64_t, resume C.int, frame *C.jitbt_frame) (answer C.int) {
	guarded(func() {
		current.hasClaimed = true
		if resume != 0 {
			current.stack.resume(unpack(current.arch, frame.known, frame.value[:]))
		}
		found := current.stack.follow(place{Level: int(level), PC: target.Addr(pc), SP: target.Addr(sp)})
		switch {
		case found == nil:
			answer = C.JITBT_OUT_OF_STEP
		case found.isOurs():
			answer = C.JITBT_CLAIMED
			cfa, secondCFA := current.idForGDB(found)
			frame.cfa, frame.start = C.uint64_t(cfa), C.uint64_t(found.Start)
			if found.CFA == 0 && found.Start == 0 {
				// Else its id would be that of a stripped callee, and gdb would drop it.
				frame.start = C.uint64_t(found.PC)
			}
			frame.second_cfa, frame.dead_end = C.uint64_t(secondCFA), C.uint64_t(current.stack.deadEnd)
			caller := found.callerForGDB()
			frame.known = C.uint64_t(caller.Known())
			for reg := range caller.Known().All() {
				value, _ := caller.Get(reg)
				frame.value[reg] = C.uint64_t(value)
			}
		}
	})
	return answer
}

// jitbtGoCalls returns the JSON list of what a backtrace shows for gdb's frame at level, which is
// null if the stack has ended before it. It returns NULL if the frame is to be shown as gdb has it.
//
//export jitbtGoCalls
func jitbtGoCalls(level C.int, pc C.uint64_t, kind C.int) (text *C.char) {
	guarded(func() {
		switch calls, misnamed := current.calls(int(level), target.Addr(pc)); {
		case misnamed && kind == C.JITBT_INLINE_FRAME:
			text = reply([]shownCall{})
		case calls != nil:
			text = reply(calls)
		case kind != C.JITBT_DUMMY_FRAME && current.isPastBreak(int(level), target.Addr(pc)):
			text = reply(nil)
		}
	})
	return text
}

// jitbtGoRequest serves everything that need not be fast. Both ways it is JSON.
//
//export jitbtGoRequest
func jitbtGoRequest(text *C.char) *C.char {
	var result any
	err := errors.New("internal error")
	guarded(func() {
		var r request
		if json.Unmarshal([]byte(C.GoString(text)), &r) == nil {
			result, err = current.serve(&r)
		}
	})
	if err != nil {
		return reply(map[string]any{"error": report.Escape(err.Error())})
	}
	return reply(map[string]any{"result": result})
}

var lastReply *C.char

// reply returns value as JSON that lasts until the next reply.
func reply(value any) *C.char {
	text, _ := json.Marshal(value)
	C.free(unsafe.Pointer(lastReply))
	lastReply = C.CString(string(text))
	return lastReply
}
