// Package heap reads SpiderMonkey's functions, scripts, strings and values.
package heap

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

type addr = target.Addr

const wordSize = target.WordSize

// A Heap is the engine's objects at one stop.
type Heap struct {
	*process.View
	// ReadsStrings is object.Space.Values.
	ReadsStrings bool
	Sources      *Sources

	callees    process.Cache[addr, *Callee] // by token
	names      process.Cache[addr, string]  // by function
	origins    process.Cache[addr, origin]  // by script, as are the next three
	longLines  target.Cache[addr, bool]
	bodies     process.Cache[addr, Body]
	signatures target.Cache[addr, *signature]
	texts      target.Cache[Value, string]
	classes    target.Cache[addr, string] // by JSClass
	shapes     process.Cache[addr, *properties]
	scopes     process.Cache[addr, *scope]
}

// A Place is a call's offset in its bytecode, if known.
type Place struct {
	Offset addr
	Known  bool
}

// Describe fills in a call's function and file.
func (h *Heap) Describe(call *unwind.Call, c *Callee) {
	var err error
	call.Function, err = h.NameOf(c.Function)
	call.DoubtIf(unwind.Name, err)
	from, err := h.originOf(c.Script)
	if call.DoubtIf(unwind.File, err); err != nil {
		return
	}
	call.File, call.Source = from.file, from.source
	if c.Function != 0 && h.Layout.Script.FirstColumn.Known() {
		call.Parameters.Line, call.Parameters.Column = from.extent.line, from.extent.column+1-h.Layout.Notes.Origin
	}
}
