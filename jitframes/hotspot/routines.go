package hotspot

import "strings"

const (
	// routinesPrefix starts the name of a blob that holds many routines, such as the intrinsics.
	routinesPrefix = "StubRoutines"
	// routineList is StubCodeDesc::_list. The tables omit it, so a stripped libjvm has only the blob's name.
	routineList = "_ZN12StubCodeDesc5_listE"
	maxRoutines = 1 << 12

	// The fields of a StubCodeDesc.
	routineNext  = 0 * wordSize
	routineName  = 2 * wordSize
	routineBegin = 3 * wordSize
	routineEnd   = 4 * wordSize
)

// stubName gives the JVM's own label for the code of a stub's frame.
func (r *runtime) stubName(f *frame) string {
	if !strings.HasPrefix(f.blob.name, routinesPrefix) {
		return f.blob.name
	}
	pc := f.pc
	if !f.interrupted {
		pc--
	}
	return r.routines.Get(r.mem, pc, func() string {
		if name := r.routineAt(f.blob, pc); name != "" {
			return routinesPrefix + "::" + name
		}
		return f.blob.name
	})
}

func (r *runtime) routineAt(b *blob, pc addr) string {
	list, found := r.module.Lookup(routineList)
	if !found {
		return ""
	}
	in := r.mem.Reader()
	at := in.Word(list.Addr)
	for n := 0; at != 0 && n < maxRoutines; n++ {
		code := span{in.Word(at + routineBegin), in.Word(at + routineEnd)}
		if code.contains(pc) && b.code.contains(code.start) && b.code.contains(code.end-1) {
			return in.CString(in.Word(at+routineName), maxNameSize)
		}
		at = in.Word(at + routineNext)
	}
	return ""
}
