package v8

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	wasmFrame frameKind = "Wasm"
	// wasmSegmentFrame is the first in a piece of a growable stack.
	wasmSegmentFrame frameKind = "WasmSegmentStart"
)

var (
	errNoWasmCode  = errors.New("the frame's module does not list this code")
	errInlinedWasm = errors.New("inlined into script")
	errAsmJS       = errors.New("compiled as asm.js")
)

// wasmFrameCalls lists the calls of a complete WebAssembly frame.
func (r *runtime) wasmFrameCalls(f *frame) []unwind.Call {
	if calls := r.wasmCalls(f, r.mem.Reader().Word(f.fp.Add(wasmInstanceSlot))); calls != nil {
		return calls
	}
	if r.layout.code.wasm == nil {
		return unknownWasmCall(errNoCodeTable)
	}
	return unknownWasmCall(errNoWasmCode)
}

func unknownWasmCall(why error) []unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: wasmTier}
	call.DoubtIf(unwind.Name|unwind.Line|unwind.InlinedCalls, why)
	return []unwind.Call{call}
}

// wasmCalls lists the calls at f.pc, if one of the words is an instance of the
// module that holds it. As in V8's traces, a call's place is its offset in the
// module's bytes, which is shown as the line.
func (r *runtime) wasmCalls(f *frame, instances ...addr) []unwind.Call {
	for _, instance := range instances {
		if c, ok := r.wasmCodeAt(f.pc, instance); ok {
			return r.wasmCodeCalls(c, f)
		}
	}
	return nil
}

func (r *runtime) wasmCodeCalls(c wasmCode, f *frame) []unwind.Call {
	l, read := r.layout.code.wasm, r.mem.Reader()
	if !l.isFunction(read, c) {
		return unwind.InternalCall(runtimeName, "WasmStub")
	}
	function, offset := int(read.I32(c.object.Add(l.codeIndex))), int(f.pc-c.start)
	if read.Err() != nil {
		return unknownWasmCall(read.Err())
	}
	table, inlined := l.wasmTables(read, c)
	positions := r.codePositions(table)
	position, found := positions.at(offset)
	var points []wasmPoint
	err := read.Err()
	if err == nil {
		// Only calls and instructions that may trap have entries.
		if f.interrupted {
			found = found && slices.Contains(positions, positionEntry{offset, position})
		} else {
			err = r.mem.TrackReadFaults(func() { found = found && !r.isLeafCall(f.pc+1) })
		}
		if err == nil && !found {
			err = errNoCodePosition
		}
	}
	if err == nil {
		points, err = l.wasmPoints(function, position, inlined)
	}
	if err != nil {
		call, unknown := r.wasmCall(c, wasmPoint{function, -1}), unwind.Line
		if len(inlined) > 0 {
			unknown = unwind.Line | unwind.InlinedCalls
		}
		call.DoubtIf(unknown, err)
		return []unwind.Call{call}
	}
	calls := make([]unwind.Call, len(points))
	for i, point := range points {
		calls[i] = r.wasmCall(c, point)
	}
	unwind.MarkInlined(calls)
	return calls
}

// isLeafCall reports whether a return address is that of a barrier, or of a C function such as
// the one for memory.copy. V8 never walks the stack there, so the entry before may be another instruction's.
func (r *runtime) isLeafCall(returnAddress addr) bool {
	const maxCleanUp = 12 // instructions, before the one that undoes the alignment for C
	if role := r.calleeRole(returnAddress); role == needsNoFrame || role == buildsCaller {
		return true
	}
	pc := returnAddress
	for range maxCleanUp {
		here := machine.For(r.space.Arch, r.mem).Decode(pc, nil)
		if from, loads := here.LoadInto(target.RSP); loads && from.Reg == target.RSP {
			return true
		} else if here.Control == isa.Call || !here.FallsThrough() {
			return false
		}
		pc = here.Next
	}
	return false
}

// A wasmPoint is an offset in a function's body, or -1 if that is unknown.
type wasmPoint struct{ function, offset int }

// wasmPoints expands a position in a function's code, innermost first. A record of an
// inlined call is packed: the callee's index, perhaps a flag for a tail call, and the call's position.
func (l *wasmLayout) wasmPoints(function int, position sourcePosition, inlined []byte) (points []wasmPoint, err error) {
	const indexSize = 4
	size := indexSize + wordSize
	if l.tailCalls {
		size++
	}
	replaced := false // by its tail call
	for depth := 0; position.inliningID() >= 0; depth++ {
		at := position.inliningID() * size
		if at+size > len(inlined) || depth > maxInliningDepth {
			return nil, errBadInlining
		}
		record := inlined[at:][:size]
		if !replaced {
			points = append(points, wasmPoint{int(binary.LittleEndian.Uint32(record)), position.scriptOffset()})
		}
		replaced = l.tailCalls && record[indexSize] != 0
		position = sourcePosition(binary.LittleEndian.Uint64(record[size-wordSize:]))
	}
	if !replaced {
		points = append(points, wasmPoint{function, position.scriptOffset()})
	}
	return points, nil
}

func (r *runtime) wasmCall(c wasmCode, point wasmPoint) unwind.Call {
	l := r.layout.code.wasm
	names := r.codes.wasmNames.Get(r.mem, c.module, func() wasmNames {
		read := r.mem.Reader()
		vector := read.Word(c.module.Add(l.wireBytes))
		return readWasmNames(read, read.Word(vector), read.Word(vector+wordSize))
	})
	call := unwind.Call{Runtime: runtimeName, Kind: wasmTier, Function: names.of(point.function)}
	if call.Function == "" {
		call.Function = fmt.Sprintf("wasm-function[%d]", point.function)
		call.DoubtIf(unwind.Name, names.err)
	}
	h := r.heap()
	script := r.script(l.toScript.follow(h.Reader, c.instance))
	call.File = script.file
	switch {
	case script.fileErr != nil:
		call.DoubtIf(unwind.File|unwind.Line, script.fileErr)
	case point.offset < 0:
	case script.source.length > 0: // that of real WebAssembly is empty
		call.DoubtIf(unwind.Line, errAsmJS)
	default:
		if body := l.bodyOffset(h.Reader, c.module, point.function); h.Err() == nil {
			call.Line = body + point.offset
		}
		call.DoubtIf(unwind.Line, h.Err())
	}
	return call
}
