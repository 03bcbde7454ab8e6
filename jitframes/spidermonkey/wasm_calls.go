package spidermonkey

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	tierWasm = "wasm"
	// labelWasmCheck is the code before a function that checks an indirect call's
	// signature. The engine blames its trap on the caller.
	labelWasmCheck = "WasmSignatureCheck"
)

var wasmLabels = [...]string{
	wasmNativeEntry: labelEntry, wasmJitEntry: "JSToWasm", wasmNativeExit: labelExit, wasmJitExit: "WasmToJS",
	wasmBuiltinThunk: "WasmBuiltin", wasmTrapExit: "WasmTrap", wasmThrow: "WasmThrow",
	wasmOtherStub: "WasmStub", wasmIsland: "WasmStub",
}

var errNoWasmTable = errors.New("no table for this version")

// A wasmPlace is where a WebAssembly frame stands.
type wasmPlace struct {
	code        *wasmCode
	pc          addr
	interrupted bool
	// trapped says that pc is where the code would resume after its trap.
	trapped bool
}

// wasmCalls returns what a frame stands for. As in the engine's own stacks, a
// call's line is its offset in the module's bytecode, but for asm.js.
func (v *view) wasmCalls(place wasmPlace) []unwind.Call {
	return v.wasm.calls.Get(v.mem, place, func() []unwind.Call {
		c, label := place.code, wasmLabels[place.code.kind]
		if c.kind == wasmFunction && (place.pc < c.direct || place.trapped && place.pc == c.direct) {
			label = labelWasmCheck
		}
		if label != "" {
			stub := unwind.InternalCall(runtimeName, label)
			if c.kind == wasmThrow {
				stub[0].Doubt(unwind.ScriptCalls, unwind.Caveatf("frames that the exception has left may be missing"))
			}
			return stub
		}
		if c.layout.names.file == nil {
			call := unnamedWasmCall(wasmPoint{function: c.function})
			call.DoubtIf(unwind.Name|unwind.Line|unwind.InlinedCalls, errNoWasmTable)
			return []unwind.Call{call}
		}
		points, err := v.wasmPoints(c, place)
		if err != nil {
			call, unknown := v.wasmCall(c, wasmPoint{function: c.function}), unwind.Line
			if c.layout.sites.inlinedCallers != 0 {
				unknown = unwind.Line | unwind.InlinedCalls
			}
			call.DoubtIf(unknown, err)
			return []unwind.Call{call}
		}
		calls := make([]unwind.Call, len(points))
		for i, point := range points {
			calls[i] = v.wasmCall(c, point)
		}
		unwind.MarkInlined(calls)
		if last := len(points) - 1; points[last].function != c.function {
			// The engine forgets the inlined callers of an indirect call.
			host := v.wasmCall(c, wasmPoint{function: c.function}).Function
			calls[last].Doubt(unwind.InlinedCalls, unwind.Caveatf("runs in the frame of %s; the engine omits the calls between", host))
		}
		return calls
	})
}

func unnamedWasmCall(point wasmPoint) unwind.Call {
	name := fmt.Sprintf("wasm-function[%d]", point.function)
	return unwind.Call{Runtime: runtimeName, Kind: tierWasm, Function: name, Line: int(point.bytecode)}
}

func (v *view) wasmCall(c *wasmCode, point wasmPoint) unwind.Call {
	call, r := unnamedWasmCall(point), v.mem.Reader()
	if name := c.nameOf(r, int(point.function)); name != "" && r.Err() == nil {
		call.Function = name
	}
	call.DoubtIf(unwind.Name, r.Err())
	r = v.mem.Reader()
	if file := r.Word(follow(r, c.entry, c.layout.names.file)); file != 0 {
		call.File = r.CString(file, maxText)
	}
	call.DoubtIf(unwind.File, r.Err())
	return call
}

func (c *wasmCode) isAsmJS(r *target.Reader) bool {
	return r.U32(follow(r, c.entry, c.layout.names.asmJS)) != 0
}

// nameOf returns a function's name, after its module's, or nothing if it has none.
func (c *wasmCode) nameOf(r *target.Reader, function int) string {
	const nameSize, nameLength = 8, 4 // a u32 offset in the payload, and a u32 length
	l := &c.layout.names
	field := func(p path) addr { return follow(r, c.entry, p) }
	present := func(p path) bool { return p == nil || r.U8(field(p)) != 0 }
	if c.isAsmJS(r) {
		if names := readVector(r, field(l.asmJSNames), wordSize); function < names.length && r.Word(names.at(function)) != 0 {
			return r.CString(r.Word(names.at(function)), maxText)
		}
		return ""
	}
	text := func(name addr) string {
		length := addr(r.U32(name + nameLength))
		if length == 0 {
			return ""
		}
		shown := string(readBytes(r, r.Word(field(l.payload))+addr(r.U32(name)), min(length, maxText)))
		if length > maxText {
			shown += "…"
		}
		return shown
	}
	names := readVector(r, field(l.functions), nameSize)
	if !present(l.hasFunctions) || function >= names.length {
		return ""
	}
	name := text(names.at(function))
	if name != "" && present(l.hasModule) {
		if module := text(field(l.module)); module != "" {
			return module + "." + name
		}
	}
	return name
}
