package layout

import (
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// From 3.13, _PyRuntime starts with a cookie, the version, a flag and then _Py_DebugOffsets.
// Those have no names, and each branch adds some in the middle.
const (
	cookie       = "xdebugpy"
	offsetsStart = 24

	fromOffsets layout.Origin = "_Py_DebugOffsets"
	maxOffset                 = 1 << 20
)

// offsetNames has the order of pycore_debug_offsets.h. A member that starts with a
// number came in that minor version.
var offsetNames = [][2]string{
	{"runtime", "size finalizing interpreters_head"},
	{"interpreter", "size id next threads_head 14:threads_main gc imports_modules sysdict builtins ceval_gil gil gil_enabled " +
		"gil_locked gil_holder 14:code_object_generation 14:tlbc_generation"},
	{"thread", "size prev next interp current_frame 15:base_frame 15:last_profiled_frame 15:last_profiled_frame_seq thread_id " +
		"native_thread_id datastack_chunk status 15:holds_gil 15:gil_requested 15:current_exception 15:exc_state"},
	{"err_stackitem", "15:exc_value"},
	{"frame", "size previous executable instr_ptr localsplus owner 14:stackpointer 14:tlbc_index"},
	{"code", "size filename name qualname linetable firstlineno argcount localsplusnames localspluskinds adaptive 14:tlbc"},
	{"object", "size type"},
	{"type", "size name repr flags 15:basicsize 15:dictoffset"},
	{"heap_type", "15:size 15:cached_keys"},
	{"tuple", "size item length"},
	{"list", "size item length"},
	{"set", "14:size 14:used 14:table 14:mask"},
	{"dict", "size keys values"},
	{"float", "size value"},
	{"long", "size tag digit"},
	{"bytes", "size length data"},
	{"unicode", "size state length ascii_size 15:compact_size"},
	{"gc", "size collecting 15:frame 15:generation_stats_size 15:generation_stats"},
	{"gen", "14:size 14:name 14:frame 14:frame_state"},
}

// debugOffsets holds them by name, as "thread.next".
type debugOffsets map[string]int

// readOffsets returns nil unless they agree with the order that the branch is known to have.
func readOffsets(r *target.Reader, state target.Addr, branch string) debugOffsets {
	offsets, at := debugOffsets{}, state+offsetsStart
	for _, group := range offsetNames {
		for _, name := range strings.Fields(group[1]) {
			if since, bare, isLater := strings.Cut(name, ":"); isLater {
				if name = bare; "3."+since > branch {
					continue
				}
			}
			offsets[group[0]+"."+name], at = int(min(r.U64(at), maxOffset)), at+target.WordSize
		}
	}
	// A member more or less anywhere before these would part them.
	header := offsets["object.size"]
	if r.Err() != nil || header != offsets["object.type"]+target.WordSize || header != offsets["unicode.length"] ||
		offsets["unicode.ascii_size"] != offsets["unicode.state"]+target.WordSize || offsets["code.adaptive"] >= offsets["code.size"] {
		return nil
	}
	return offsets
}

func (o debugOffsets) get(name string) Field {
	offset, found := o[name]
	return fromOffsets.GivesIf(offset, found && offset < maxOffset)
}

// getIfUsed is for a member that is zero in the builds that lack it.
func (o debugOffsets) getIfUsed(name string) Field { return fromOffsets.GivesIf(o[name], o[name] != 0) }
