package sampler

/*
#cgo LDFLAGS: -lunwind-ptrace -lunwind-generic
#include <libunwind-ptrace.h>

// native_stack stores the pc and sp of each caller of a stopped thread. It
// returns their number, or -1 unless it reaches the root.
static int native_stack(int tid, unw_word_t (*callers)[2], int room) {
	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	void *thread = _UPT_create(tid);
	unw_cursor_t cursor;
	int count = 0, more = unw_init_remote(&cursor, space, thread) == 0 ? 1 : -1;
	while (more > 0 && count < room && (more = unw_step(&cursor)) > 0) {
		unw_get_reg(&cursor, UNW_REG_IP, &callers[count][0]);
		unw_get_reg(&cursor, UNW_REG_SP, &callers[count++][1]);
	}
	_UPT_destroy(thread);
	unw_destroy_addr_space(space);
	return more == 0 ? count : -1;
}
*/
import "C"

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// nativeStack asks libunwind for the callers of a stopped thread, outermost
// first. It returns nil if libunwind does not reach the root.
func nativeStack(tid int) (links []link) {
	var callers [256][2]C.unw_word_t
	count := C.native_stack(C.int(tid), &callers[0], C.int(len(callers)))
	for _, caller := range slices.Backward(callers[:max(count, 0)]) {
		links = append(links, link{pc: target.Addr(caller[0]), slot: target.Addr(caller[1]) - target.WordSize})
	}
	return links
}
