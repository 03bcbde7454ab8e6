package wasm

import (
	"fmt"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

var labels = [...]string{
	nativeEntry: "Entry", jitEntry: "JSToWasm", nativeExit: "Exit", jitExit: "WasmToJS",
	builtinThunk: "WasmBuiltin", trapExit: "WasmTrap", throwStub: "WasmThrow",
	otherStub: "WasmStub", island: "WasmStub",
}

// A Place is where a WebAssembly frame stands.
type Place struct {
	Code        *Code
	PC          addr
	Interrupted bool
	// Trapped says that PC is where the code would resume after its trap.
	Trapped bool
}

// Calls returns what a frame stands for. As in the engine's own stacks, a
// call's line is its offset in the module's bytecode, but for asm.js.
func (m *Map) Calls(place Place) []unwind.Call {
	return m.calls.Get(m.Mem, place, func() []unwind.Call {
		c, label := place.Code, labels[place.Code.kind]
		if c.kind == function && (place.PC < c.direct || place.Trapped && place.PC == c.direct) {
			label = "WasmSignatureCheck" // of an indirect call; the engine blames its trap on the caller
		}
		if label != "" {
			stub := unwind.InternalCall(process.RuntimeName, label)
			if c.kind == throwStub {
				stub[0].Doubt(unwind.ScriptCalls, unwind.Caveatf("frames that the exception has left may be missing"))
			}
			return stub
		}
		if missing := fields.Require(c.layout.File.Field); missing != nil {
			call := unnamedCall(point{function: c.function})
			call.Doubt(unwind.Name|unwind.Line|unwind.InlinedCalls, fmt.Errorf("no table for this version, so %w", missing))
			return []unwind.Call{call}
		}
		points, err := m.points(place)
		if err != nil {
			call, unknown := m.call(c, point{function: c.function}), unwind.Line
			if c.layout.InlinedCallers.Known() {
				unknown = unwind.Line | unwind.InlinedCalls
			}
			call.Doubt(unknown, err)
			return []unwind.Call{call}
		}
		calls := make([]unwind.Call, len(points))
		for i, at := range points {
			calls[i] = m.call(c, at)
		}
		unwind.MarkInlined(calls)
		if last := len(points) - 1; points[last].function != c.function {
			// The engine forgets the inlined callers of an indirect call.
			host := m.call(c, point{function: c.function}).Function
			calls[last].Doubt(unwind.InlinedCalls, unwind.Caveatf("runs in the frame of %s; the engine omits the calls between", host))
		}
		return calls
	})
}

func unnamedCall(at point) unwind.Call {
	name := fmt.Sprintf("wasm-function[%d]", at.function)
	return unwind.Call{Runtime: process.RuntimeName, Kind: "wasm", Function: name, Line: int(at.bytecode)}
}

func (m *Map) call(c *Code, at point) unwind.Call {
	call, r := unnamedCall(at), m.Mem.Reader()
	if name := c.nameOf(r, int(at.function)); name != "" && r.Err() == nil {
		call.Function = name
	}
	call.DoubtIf(unwind.Name, r.Err())
	r.Reset()
	if file := r.Word(c.layout.File.From(r, c.entry)); file != 0 {
		call.File = r.CString(file, process.MaxText)
	}
	call.DoubtIf(unwind.File, r.Err())
	return call
}

func (c *Code) isAsmJS(r *target.Reader) bool {
	return r.U32(c.layout.AsmJS.From(r, c.entry)) != 0
}

// nameOf returns a function's name, after its module's, or nothing if it has none.
func (c *Code) nameOf(r *target.Reader, function int) string {
	const nameSize, nameLength = 8, 4 // a u32 offset in the payload, and a u32 length
	l := c.layout
	present := func(p *layout.Path) bool { return !p.Known() || r.U8(p.From(r, c.entry)) != 0 }
	if c.isAsmJS(r) {
		if names := readVector(r, l.AsmJSNames.From(r, c.entry), wordSize); function < names.length && r.Word(names.at(function)) != 0 {
			return r.CString(r.Word(names.at(function)), process.MaxText)
		}
		return ""
	}
	text := func(name addr) string {
		length := addr(r.U32(name + nameLength))
		if length == 0 {
			return ""
		}
		shown := string(r.Bytes(r.Word(l.Payload.From(r, c.entry))+addr(r.U32(name)), int(min(length, process.MaxText))))
		if length > process.MaxText {
			shown += "…"
		}
		return shown
	}
	names := readVector(r, l.Functions.From(r, c.entry), nameSize)
	if !present(&l.HasFunctions) || function >= names.length {
		return ""
	}
	name := text(names.at(function))
	if name != "" && present(&l.HasModule) {
		if module := text(l.Module.From(r, c.entry)); module != "" {
			return module + "." + name
		}
	}
	return name
}
