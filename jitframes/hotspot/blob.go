package hotspot

import (
	"cmp"
	"slices"
)

// The names of the blobs that run methods. Any other name is a stub's label.
const (
	interpreterName = "Interpreter"
	compiledName    = "nmethod"
	wrapperName     = "native nmethod"
)

// A blob is one piece of generated code.
type blob struct {
	// addr is the CodeBlob, which for a method is an nmethod.
	addr addr
	name string
	code span
	// frameSize is in bytes, with the return address. It is zero if the code has no one size of frame.
	frameSize addr
	// handlers are a compiled method's deoptHandlers.
	handlers []addr
	err      error
}

func (r *runtime) readBlob(block addr) *blob {
	in := r.reader()
	if in.int(in.at(block, "HeapBlock::_header"), "HeapBlock::Header::_used") == 0 {
		in.Failf("it has been freed")
	}
	at := block + in.sizeOf("HeapBlock")
	b := &blob{
		addr: at,
		name: in.text(at, "CodeBlob::_name"),
		code: span{
			in.either(at, "CodeBlob::_code_begin", at, "CodeBlob::_code_offset"),
			in.either(at, "CodeBlob::_code_end", at, "CodeBlob::_data_offset"),
		},
	}
	if b.name == compiledName {
		b.handlers = in.deoptHandlers(at)
	}
	// Frames that hang on rbp can do without a JVM's describing the size. But one
	// that is lost must not pass for zero, which means code with no frame.
	lost := r.mem.TrackReadFaults(func() { b.frameSize = addr(max(0, r.reader().int(at, "CodeBlob::_frame_size"))) * wordSize })
	b.err = cmp.Or(in.Err(), lost)
	return b
}

// isDeoptHandler reports whether pc is where a deoptimised frame of a compiled method returns to.
func (b *blob) isDeoptHandler(pc addr) bool { return slices.Contains(b.handlers, pc) }

// code reads all the code of a blob.
func (in reader) code(b *blob) []byte { return in.Bytes(b.code.start, int(b.code.end-b.code.start)) }
