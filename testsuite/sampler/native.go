package sampler

/*
#cgo LDFLAGS: -ldw
#include <elfutils/libdwfl.h>

enum { ROOM = 1024, DWARF_SP = 7 };

typedef struct {
	int count;
	struct { Dwarf_Addr pc; Dwarf_Word sp; } frames[ROOM];
} Stack;

static int note(Dwfl_Frame *frame, void *arg) {
	Stack *stack = arg;
	if (stack->count == ROOM || !dwfl_frame_pc(frame, &stack->frames[stack->count].pc, NULL) ||
	    dwfl_frame_reg(frame, DWARF_SP, &stack->frames[stack->count].sp) != 0)
		return DWARF_CB_ABORT;
	stack->count++;
	return DWARF_CB_OK;
}

static int no_debuginfo() { return -1; }

// unwind reports whether it followed a stopped thread to its root.
static bool unwind(int pid, int tid, Stack *stack) {
	static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = (void *)no_debuginfo};
	Dwfl *dwfl = dwfl_begin(&callbacks);
	bool whole = dwfl_linux_proc_report(dwfl, pid) == 0 && dwfl_report_end(dwfl, NULL, NULL) == 0 &&
	    dwfl_linux_proc_attach(dwfl, pid, true) == 0 && dwfl_getthread_frames(dwfl, tid, note, stack) == 0;
	dwfl_end(dwfl);
	return whole;
}
*/
import "C"

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// nativeStack asks elfutils for the callers of the controlled thread, outermost
// first. It returns nil if elfutils does not reach the root.
func (t *tracee) nativeStack() (links []link) {
	var stack C.Stack
	if !C.unwind(C.int(t.PID()), C.int(t.tid), &stack) {
		return nil
	}
	for i, caller := range slices.Backward(stack.frames[1:stack.count]) {
		links = append(links, link{pc: target.Addr(caller.pc), slot: target.Addr(caller.sp) - target.WordSize, serial: -i})
	}
	return links
}

// nativeCallers asks elfutils for the controlled thread's pc and return addresses, as far as it gets.
func (t *tracee) nativeCallers() (pcs []target.Addr) {
	var stack C.Stack
	C.unwind(C.int(t.PID()), C.int(t.tid), &stack)
	for _, frame := range stack.frames[:stack.count] {
		pcs = append(pcs, target.Addr(frame.pc))
	}
	return pcs
}
