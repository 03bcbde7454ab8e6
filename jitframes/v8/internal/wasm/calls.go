package wasm

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

var (
	errNotListed = errors.New("the frame's module does not list this code")
	errAsmJS     = errors.New("compiled as asm.js")
)

// Calls lists the calls at pc, if the word is an instance of the module that holds it. As in
// V8's traces, a call's place is its offset in the module's bytes, which is shown as the line.
func (m *Modules) Calls(pc addr, interrupted bool, instance addr) ([]unwind.Call, error) {
	l, r := &m.layout.Code, m.mem.Reader()
	kindMask := l.KindMask.Get(r)
	c, ok := m.codeAt(r, pc, instance)
	if !ok {
		return nil, cmp.Or(r.Err(), errNotListed)
	}
	kind, function := int(r.U8(l.Flags.At(r, c.object)))&kindMask, int(r.I32(l.Index.At(r, c.object)))
	if r.Err() != nil {
		return nil, r.Err()
	} else if kind != 0 {
		return unwind.InternalCall(heap.RuntimeName, "WasmStub"), nil
	}
	table, inlined := m.tables(r, c)
	position, err := m.positionAt(m.index.Positions(table), c, pc, interrupted)
	points, inliningErr := expand(function, position, inlined, m.layout.InlinedSize.Get(r))
	if err = cmp.Or(r.Err(), err, inliningErr); err != nil {
		call, unknown := m.call(c, point{function, -1}), unwind.Line
		if len(inlined) > 0 || r.Err() != nil {
			unknown |= unwind.InlinedCalls
		}
		call.Doubt(unknown, err)
		return []unwind.Call{call}, nil
	}
	calls := make([]unwind.Call, len(points))
	for i, p := range points {
		calls[i] = m.call(c, p)
	}
	unwind.MarkInlined(calls)
	return calls, nil
}

// Code returns the bounds of the code at pc, if one of the words is an instance of its module.
func (m *Modules) Code(pc addr, instances ...addr) unwind.Code {
	for _, instance := range instances {
		r := m.mem.Reader()
		if c, ok := m.codeAt(r, pc, instance); ok {
			return unwind.Code{Start: c.start, End: c.start + addr(r.U32(m.layout.Code.Size.At(r, c.object)))}
		}
	}
	return unwind.Code{}
}

// positionAt allows for the table having entries only for calls and instructions that may trap.
func (m *Modules) positionAt(table code.PositionTable, c wasmCode, pc addr, interrupted bool) (code.Position, error) {
	position, found := table.At(int(pc - c.start))
	if interrupted {
		found = table.Has(int(pc - c.start))
	} else if fault := m.mem.Probe(func() { found = found && !m.isLeafCall(pc+1) }); fault != nil {
		return 0, fault
	}
	if !found {
		return 0, code.ErrNoPosition
	}
	return position, nil
}

// isLeafCall reports whether a return address is that of a barrier, or of a C function such as
// the one for memory.copy. V8 never walks the stack there, so the entry before may be another instruction's.
func (m *Modules) isLeafCall(returnAddress addr) bool {
	const maxCleanUp = 12 // instructions, before the one that undoes the alignment for C
	if role := m.builtins.CalleeRole(returnAddress); role == code.NeedsNoFrame || role == code.BuildsCaller {
		return true
	}
	pc, sp := returnAddress, m.heap.Space.Arch.SP
	for range maxCleanUp {
		here := m.builtins.Instructions.Decode(pc, nil)
		if from, loads := here.LoadInto(sp); loads && from.Reg == sp {
			return true
		} else if here.Control == isa.Call || !here.FallsThrough() {
			return false
		}
		pc = here.Next
	}
	return false
}

// A point is an offset in a function's body, or -1 if that is unknown.
type point struct{ function, offset int }

// expand lists the points of a position in a function's code, innermost first. A record of an
// inlined call is packed: the callee's index, perhaps a flag for a tail call, and the call's position.
func expand(function int, position code.Position, inlined []byte, recordSize int) (points []point, err error) {
	const indexSize, positionSize = 4, 8
	replaced := false // by its tail call
	for depth := 0; position.InliningID() >= 0; depth++ {
		at := position.InliningID() * recordSize
		if at+recordSize > len(inlined) || recordSize < indexSize+positionSize || depth > code.MaxInliningDepth {
			return nil, code.ErrBadInlining
		}
		record := inlined[at:][:recordSize]
		if !replaced {
			points = append(points, point{int(binary.LittleEndian.Uint32(record)), position.ScriptOffset()})
		}
		replaced = recordSize > indexSize+positionSize && record[indexSize] != 0
		position = code.Position(binary.LittleEndian.Uint64(record[recordSize-positionSize:]))
	}
	if !replaced {
		points = append(points, point{function, position.ScriptOffset()})
	}
	return points, nil
}

func (m *Modules) call(c wasmCode, p point) unwind.Call {
	names := m.names.Get(m.mem, c.module, func() names {
		r := m.mem.Reader()
		vector := r.Word(m.layout.Module.WireBytes.At(r, c.module))
		return readNames(r, r.Word(vector), r.Word(vector+wordSize))
	})
	call := unwind.Call{Runtime: heap.RuntimeName, Kind: code.Wasm, Function: names.of(p.function)}
	if call.Function == "" {
		call.Function = fmt.Sprintf("wasm-function[%d]", p.function)
		call.DoubtIf(unwind.Name, names.err)
	}
	r := m.mem.Reader()
	script := m.heap.Script(follow(r, c.instance, m.layout.ToScript))
	switch call.File = script.File; {
	case script.FileErr != nil:
		call.Doubt(unwind.File|unwind.Line, cmp.Or(r.Err(), script.FileErr))
	case p.offset < 0:
	case script.HasSource():
		call.Doubt(unwind.Line, errAsmJS)
	default:
		if body := m.bodyOffset(r, c.module, p.function); r.Err() == nil {
			call.Line = body + p.offset
		}
		call.DoubtIf(unwind.Line, r.Err())
	}
	return call
}
