// The gdbplugin library is what the Python shim loads into gdb. The shim calls
// entry.c, which calls this file; abi.h has the types.
//
// A session joins the engine to an inferior, which reads the process through the
// shim's callbacks and the facts that gdb has printed. A stack keeps the engine's
// walk in step with gdb's, frame by frame. All else is a request in JSON.
//
// gdb is not thread-safe, so its callbacks are used only from the goroutine
// that gdb called. Nothing here prints, and no panic gets out.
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
)

func main() {}

// maxParallel keeps Go's threads, and their stacks, within what the shim has checked that there is room for.
const maxParallel = 4

// The shim has one inferior open at a time.
var current = new(session)

// guarded runs work. After a panic the user is told, and the session stands
// aside until the shim opens another.
func guarded(work func()) {
	if err := engine.Guard(func() error { work(); return nil }); err != nil {
		_ = engine.Guard(func() error { current.reopen(nil); return nil }) // to unmap its files
		current = &session{host: current.host, settings: current.settings, notices: append(current.notices, report.Escape(err.Error()))}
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
		query:      func() []byte { return []byte(C.GoString(C.jitbt_host_query(query, 0))) },
		queryFiles: func() []byte { return []byte(C.GoString(C.jitbt_host_query(query, 1))) },
	}
	return C.JITBT_ABI
}

// jitbtGoNewStack says that gdb has begun to unwind a thread from these registers, and
// so that memory may have changed.
//
//export jitbtGoNewStack
func jitbtGoNewStack(thread C.int, top *C.jitbt_frame) {
	guarded(func() { current.newStack(int(thread), registers(top)) })
}

// jitbtGoModulesChanged says that gdb has seen a library come or go. It only
// takes note, as gdb may say so from within a callback.
//
//export jitbtGoModulesChanged
func jitbtGoModulesChanged(unloaded C.int) {
	current.modulesChanged = true
	current.moduleUnloaded = current.moduleUnloaded || unloaded != 0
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

// jitbtGoUnwind unwinds gdb's frame at level. After JITBT_LOST the shim asks
// again with resume set and the frame's registers in frame.
//
//export jitbtGoUnwind
func jitbtGoUnwind(level C.int, pc, sp C.uint64_t, resume C.int, frame *C.jitbt_frame) (answer C.int) {
	guarded(func() {
		if resume != 0 {
			current.stack.resume(registers(frame))
		}
		found := current.stack.follow(place{Level: int(level), PC: target.Addr(pc), SP: target.Addr(sp)})
		switch {
		case found == nil:
			answer = C.JITBT_LOST
		case found.isOurs():
			answer = C.JITBT_CLAIMED
			frame.cfa, frame.start = C.uint64_t(found.cfaForGDB()), C.uint64_t(found.Start)
			if found.CFA == 0 && found.Start == 0 {
				// Else its id would be that of a stripped callee, and gdb would drop it.
				frame.start = C.uint64_t(found.PC)
			}
			frame.second_cfa, frame.dead_end = C.uint64_t(found.SecondCFA), C.uint64_t(current.stack.deadEnd)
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

// jitbtGoCalls returns the JSON list of the calls that runtimes have in gdb's
// frame at level, or NULL if there are none.
//
//export jitbtGoCalls
func jitbtGoCalls(level C.int, pc C.uint64_t) (text *C.char) {
	guarded(func() {
		if calls := current.calls(int(level), target.Addr(pc)); calls != nil {
			text = reply(calls)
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
		if err = json.Unmarshal([]byte(C.GoString(text)), &r); err == nil {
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

func registers(frame *C.jitbt_frame) (regs target.Registers) {
	for reg := range target.RegSet(frame.known).All() {
		setRegister(current.arch, &regs, int(reg), target.Addr(frame.value[reg]))
	}
	return regs
}
