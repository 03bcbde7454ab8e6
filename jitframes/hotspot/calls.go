package hotspot

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

const (
	// routineList is StubCodeDesc::_list. The tables omit it, so a stripped libjvm has only the blob's name.
	routineList = "_ZN12StubCodeDesc5_listE"
	maxRoutines = 1 << 12
)

func (f *frame) Calls(*unwind.Frame) []unwind.Call {
	switch r := f.runtime; {
	case f.blob == nil:
		return unwind.InternalCall(runtimeName, "unknown code")
	case f.kind == interpretedFrame:
		return f.withVariables(r.interpretedCall(f))
	case f.kind == compiledFrame, f.kind == wrapperFrame:
		at := r.callsAt(site{f.blob, f.pc, f.interrupted})
		if f.namesOnly {
			return at.calls
		}
		return f.withVariables(siteCalls{slices.Clone(at.calls), at.scopes})
	case f.kind == barrierFrame:
		return r.barrierCalls(f)
	}
	return unwind.InternalCall(runtimeName, f.runtime.stubName(f))
}

// CallsAt implements unwind.AddressNamer. Only an interpreted frame and the frames in the heap need more than a pc.
func (r *runtime) CallsAt(at *unwind.Frame) []unwind.Call {
	f, err := r.frameAt(at.LookupPC(), at.PC)
	if err != nil || f.kind == barrierFrame {
		return []unwind.Call{unwind.Generated}
	}
	f.namesOnly = true
	return f.Calls(at)
}

// withVariables gives a scope to each call whose method is known.
func (f *frame) withVariables(at siteCalls) []unwind.Call {
	if f.namesOnly {
		return at.calls
	}
	if f.chunk.At != 0 {
		f = new(*f) // a frame in the heap holds only until the next
	}
	for i, s := range at.scopes {
		if at.calls[i].Function != "" {
			at.calls[i].Scope = &callScope{f, s}
		}
	}
	return at.calls
}

// stubName gives the label of code that runs no method, which is mostly the JVM's own.
func (r *runtime) stubName(f *frame) string {
	switch {
	case f.kind == callStubFrame:
		return "call stub"
	case f.blob.name == upcallName:
		return "upcall"
	case f.blob.name == downcallName:
		return "downcall"
	case !strings.HasPrefix(f.blob.name, routinesPrefix):
		return f.blob.name
	}
	pc := f.pc
	if !f.interrupted {
		pc--
	}
	return r.routines.Get(r.mem, pc, func() (name string) {
		r.mem.Probe(func() { name = r.routineName(f.blob, pc) }) // a fault leaves the blob's name, which is true too
		return name
	})
}

// routineName searches the StubCodeDescs. Their offsets count only where they give a range in the blob.
func (r *runtime) routineName(b *blob, pc addr) string {
	in := r.reader()
	offset := func(name string, words int) addr {
		return in.Need(name, vm.OwnTable.Gives(words*wordSize)).At(in.Reader.Reader, 0)
	}
	list, found := r.module.Lookup(routineList)
	if !found {
		return b.name
	}
	for at := range in.List(in.Word(list.Addr), offset("StubCodeDesc::_next", 0), maxRoutines) {
		code := span{Start: in.Word(at + offset("StubCodeDesc::_begin", 3)), End: in.Word(at + offset("StubCodeDesc::_end", 4))}
		if code.Contains(pc) && b.code.Contains(code.Start) && b.code.Contains(code.End-1) {
			if name := in.CString(in.Word(at+offset("StubCodeDesc::_name", 2)), vm.MaxNameSize); name != "" {
				return routinesPrefix + "::" + name
			}
		}
	}
	return b.name
}
