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

	callees    process.Cache[addr, *Callee] // by token
	names      process.Cache[addr, string]  // by function
	files      process.Cache[addr, string]  // by script, as are the next two
	bodies     process.Cache[addr, Body]
	signatures target.Cache[addr, *signature]
	texts      target.Cache[Value, string]
	classes    target.Cache[addr, string] // by JSClass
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
	call.File, err = h.FileOf(c.Script)
	call.DoubtIf(unwind.File, err)
}

// SetLine gives a call the line of a bytecode offset, unless err says why that is unknown.
func (h *Heap) SetLine(call *unwind.Call, c *Callee, offset addr, err error) Place {
	if err == nil {
		call.Line, err = h.LineAt(c.Script, offset)
	}
	call.DoubtIf(unwind.Line, err)
	return Place{offset, err == nil}
}
