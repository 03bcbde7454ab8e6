package spidermonkey

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
)

// Code implements unwind.CodeFinder.
func (l *located) Code() unwind.Code {
	if code := l.wasm.Code; code != nil {
		return unwind.Code{Start: code.Start, End: code.End}
	}
	block := l.frame.code
	if block == nil {
		return unwind.Code{}
	}
	code := unwind.Code{Start: block.Start, End: block.End}
	switch {
	case block.Class == jitcode.Interpreter:
		code.Shared = "BaselineInterpreter"
	case block.Class == jitcode.Shared:
		code.Shared = "Trampolines" // one block holds those of many kinds of frame
	case block.Class != jitcode.Baseline && block.Class != jitcode.Ion:
		code.Shared = cmp.Or(l.frame.label, "Stub")
	}
	return code
}
