package hotspot

import "strings"

// The names of the blobs that need a treatment of their own. Any other name is just a stub's label.
const (
	interpreterName = "Interpreter"
	compiledName    = "nmethod"
	wrapperName     = "native nmethod"
	// The foreign-function API calls C through the first, and is called from C through the second.
	downcallName = "nep_invoker_blob"
	upcallName   = "upcall_stub"
	// These four work on their caller's frame.
	exceptionName = "ExceptionBlob"
	deoptName     = "DeoptimizationBlob"
	trapName      = "UncommonTrapBlob"
	safepointName = "SafepointBlob"
	// routinesPrefix starts the name of a blob that holds many routines, such as the intrinsics.
	routinesPrefix = "StubRoutines"
	// continuationsPrefix starts that of the one with the return barrier and the code that thaws frames.
	continuationsPrefix = "StubRoutines (continuation"
)

// A blob is one piece of generated code.
type blob struct {
	// addr is the CodeBlob, which for a method is an nmethod.
	addr addr
	name string
	code span
	// frameSize is in bytes, with the return address. It is zero if the code has no one size of frame.
	frameSize addr
	// deoptHandlers are the addresses to which a compiled method's deoptimised frames return.
	deoptHandlers []addr
	err           error
}

func (r *runtime) readBlob(block addr) *blob {
	in := r.reader()
	if in.Int(in.At(block, "HeapBlock::_header"), "HeapBlock::Header::_used") == 0 {
		in.Failf("it has been freed")
	}
	at := block + in.SizeOf("HeapBlock")
	b := &blob{addr: at, name: in.Text(at, "CodeBlob::_name")}
	if in.Has("CodeBlob::_code_begin") {
		b.code = span{Start: in.Pointer(at, "CodeBlob::_code_begin"), End: in.Pointer(at, "CodeBlob::_code_end")}
	} else {
		b.code = span{Start: at.Add(in.Int(at, "CodeBlob::_code_offset")), End: at.Add(in.Int(at, "CodeBlob::_data_offset"))}
	}
	if b.name == compiledName {
		b.deoptHandlers = in.deoptHandlers(at)
	}
	if b.name != interpreterName && !strings.HasPrefix(b.name, routinesPrefix) {
		b.frameSize = addr(max(0, in.Int(at, "CodeBlob::_frame_size"))) * wordSize
	}
	b.err = in.Err()
	return b
}
