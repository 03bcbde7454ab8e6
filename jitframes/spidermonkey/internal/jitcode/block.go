// Package jitcode finds the blocks of SpiderMonkey's generated code, and reads their instructions and tables.
//
// All generated code lies in one large anonymous reservation, in blocks that are each preceded by a
// pointer to their JitCode object. WebAssembly shares the reservation, but has no such pointers.
package jitcode

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

type addr = target.Addr

// Alignment is that of the start of any code.
const Alignment = 16

// Class says what a block of code is. The engine's own kinds are coarser:
// they do not tell a script's code from its inline caches.
type Class uint8

const (
	Shared Class = iota // trampolines, fallback stubs and other helpers
	Interpreter
	Baseline
	Ion
	BaselineIC
	IonIC
	RegExp
)

// classes follows the numbering of CodeKind in jit/ExecutableAllocator.h.
var classes = [8]Class{IonIC, BaselineIC, RegExp}

// A Block is the code of one JitCode.
type Block struct {
	decode.Range[addr]
	Object      addr // the JitCode
	Class       Class
	Invalidated bool
	Prologue    addr // where Baseline code and the interpreter push the frame pointer
	IonScript   addr
	m           *Map
}

// HasBaselineFrame reports whether the code keeps a BaselineFrame under its frame pointer.
func (b *Block) HasBaselineFrame() bool { return b.Class == Interpreter || b.Class == Baseline }

// A Map is the generated code at one stop.
type Map struct {
	*process.View
	*Convention
	blocks   decode.Index[addr, *Block]
	searches target.Cache[addr, *Block]  // by pc
	tables   process.Cache[addr, []byte] // by the field that locates them
}

// BlockAt returns the block that holds pc, or nil.
func (m *Map) BlockAt(pc addr) *Block {
	return m.searches.Get(m.Mem, pc, func() *Block {
		below, _ := m.blocks.Last(pc)
		if below.Contains(pc) {
			return below.Value
		} else if floor, ok := m.CodeFloor(pc); ok {
			return m.addBlock(pc, max(floor, below.End))
		}
		return nil
	})
}

// IsGenerated reports whether pc is in generated code, even if that is being patched.
func (m *Map) IsGenerated(pc addr) bool { return m.IsExecutable(pc) || m.BlockAt(pc) != nil }

func (m *Map) addBlock(pc, floor addr) (b *Block) {
	// The search follows words that are no pointers, so a fault counts only if it comes to nothing.
	if fault := m.Mem.Probe(func() { b = m.findBlock(pc, floor) }); b == nil || !b.Contains(pc) {
		m.Mem.NoteFault(fault)
		return nil
	}
	if overlapped, _ := m.blocks.Last(b.End - 1); overlapped.Start > pc {
		return nil
	}
	// A script's code that cannot be read would pass for an inline cache, and its call be left out.
	if coarse := b.Class; m.Mem.TrackReadFaults(b.classify) != nil && b.Class == coarse {
		return nil
	}
	m.blocks.Add(b.Start, b.End, b)
	return b
}

// findBlock searches down from pc for the nearest block: a place whose preceding
// word points to an object that points back at it.
func (m *Map) findBlock(pc, floor addr) *Block {
	l, r := &m.Layout.Code, m.Mem.Reader()
	gap := addr(l.PointerGap.Get(r))
	for start := pc &^ (Alignment - 1); start >= floor+gap && pc-start < process.MaxCodeSize; start -= Alignment {
		object := r.Word(start - gap)
		if r.Err() != nil {
			return nil
		}
		if !process.IsPointer(object) || !m.IsMapped(object) || r.Word(l.Start.At(r, object)) != start {
			r.Reset()
			continue
		}
		b := &Block{m: m, Object: object, Class: classes[r.U8(l.Kind.At(r, object))>>layout.CodeKindShift]}
		b.Start, b.End, b.Invalidated = start, start+addr(r.U32(l.Size.At(r, object))), r.U8(l.Flags.At(r, object))&1 != 0
		if r.Err() != nil || b.End-start > process.MaxCodeSize {
			return nil
		}
		return b
	}
	return nil
}

// classify picks out the blocks that run scripts, by their instructions.
func (b *Block) classify() {
	switch b.Class {
	case IonIC:
		if b.IonScript = b.embeddedIonScript(); b.IonScript != 0 {
			b.Class = Ion
		}
	case BaselineIC:
		if b.Prologue = b.baselinePrologue(); b.Prologue != 0 {
			b.Class = Baseline
		}
	case Shared:
		if b.Prologue = b.baselinePrologue(); b.Prologue != 0 {
			b.Class = Interpreter
		}
	}
}

// baselinePrologue finds where code that builds a BaselineFrame pushes the frame pointer, or returns zero.
// Only such code has a jump over the profiler's instrumentation next to that push:
// before it, or after it and up to the instruction that makes room for the frame.
func (b *Block) baselinePrologue() addr {
	if !b.LinksFrame(b.Start) {
		if push := b.toggledJump(b.Start); b.Has(push, b.m.EnterFrame) {
			return push
		}
		return 0
	}
	added, _ := b.AddsToSP(b.toggledJump(b.Start + addr(len(b.m.LinkFrame))))
	if added >= 0 {
		return 0
	}
	if l := b.m.Layout; l.Borrowed {
		l.Baseline.FrameSize.Fill(layout.Probed(addr(-added)))
	}
	return b.Start
}

// embeddedIonScript finds the pointer that Ion code keeps to its IonScript for
// the day it is invalidated, when its script no longer leads there.
func (b *Block) embeddedIonScript() addr {
	for code := b.m.Mem.Reader().Bytes(b.Start, int(b.End-b.Start)); ; {
		if _, code, _ = bytes.Cut(code, b.m.LoadIonScript); len(code) < target.WordSize {
			return 0
		}
		if script := addr(binary.LittleEndian.Uint64(code)); b.belongsTo(script) {
			return script
		}
	}
}

// belongsTo reports whether the code is that of an IonScript.
func (b *Block) belongsTo(script addr) bool {
	l, r := b.m.Layout, b.m.Mem.Reader()
	if r.Word(l.Ion.Method.At(r, script)) != b.Object {
		if l.Proven.IonMethod {
			return false
		}
		offset, ok := b.m.FindField(script, func(method addr) bool { return method == b.Object })
		if !ok {
			return false
		}
		l.Ion.Method.Fill(layout.Probed(offset))
	}
	l.Proven.IonMethod = true
	return true
}
