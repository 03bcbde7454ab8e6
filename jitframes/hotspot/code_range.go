package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

// Code implements unwind.CodeFinder.
func (f *frame) Code() unwind.Code {
	if f.blob == nil {
		return unwind.Code{}
	}
	code := unwind.Code{Start: f.blob.code.Start, End: f.blob.code.End}
	if f.kind != compiledFrame && f.kind != wrapperFrame {
		code.Shared = f.blob.name
	}
	return code
}
