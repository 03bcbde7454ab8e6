// Package layout says where one build of V8 keeps things. Most offsets and type numbers
// come from its v8dbg_* constants, and the rest from rows with a value for each of Versions.
// Offsets are in bytes from the start of an untagged object.
package layout

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/layout"
)

// A Field is a number that a build may lack.
type Field = layout.Field

// Versions lists the branches that have a table: those of node 20, 22, 24 and 26.
var Versions = [...]Version{{11, 3}, {12, 4}, {13, 6}, {14, 6}}

const (
	none = layout.None
	// checked is the origin of a value that a version without a table is tried with.
	// What is read through it must have the right type, or the read fails.
	checked layout.Origin = "other versions, checked at each use"
	// adjacent is the origin of a value that V8 declares right after one that it exports.
	adjacent layout.Origin = "their place after " + fromMetadata
	// fullSlot is the only size of a heap slot that is supported.
	fullSlot = 8
)

// A Layout describes one build. It must not be copied.
type Layout struct {
	layout.Set
	version Version
	meta    Metadata
	table   layout.Table

	// SlotSize is that of a tagged field in the heap, or zero if unknown. A stack slot is always a whole word.
	SlotSize int
	// FrameTypes names the numbers that typed frames hold.
	FrameTypes map[int]string
	// Frame has offsets from an interpreted frame's fp. ExitArguments counts the words that the caller
	// of a C++ builtin pushes below the receiver: new.target, callee, count and perhaps padding.
	Frame struct{ Bytecode, BytecodeOffset, ExitArguments Field }
	// Deoptimizer.Input points to a FrameDescription, which starts with the frame's size and has its words at Content.
	Deoptimizer struct{ Input, Content Field }

	objects
	values
	promises
	compiled
	Wasm Wasm
}

// New returns the layout of a version. meta is nil for a build that exports no constants.
func New(version Version, meta Metadata) *Layout {
	l := &Layout{version: version, meta: meta, SlotSize: meta["TaggedSize"], FrameTypes: meta.frameTypes()}
	l.table = layout.TableFor(version, Versions[:]...)
	l.add(&l.Frame.Bytecode, "off_fp_bytecode_array")
	l.add(&l.Frame.BytecodeOffset, "off_fp_bytecode_offset")
	l.add(&l.Frame.ExitArguments, "BuiltinArguments.extra_args", l.table.Of(4, 4, 4, 3))
	l.add(&l.Deoptimizer.Input, "Deoptimizer.input", l.table.Of(0x48, 0x48, 0x50, 0x50))
	l.add(&l.Deoptimizer.Content, "FrameDescription.frame_content", l.table.Of(0x148, 0x148, 0x1c8, 0x1c8))
	l.addTypes()
	l.addObjects()
	l.addFunctions()
	l.addValues()
	l.addPromises()
	l.addCode()
	l.addWasm()
	return l
}

// add fills a field from the constant of that name, or else from the other candidates.
func (l *Layout) add(f *Field, name string, others ...Field) {
	l.Add(f, name, l.meta.get(name))
	if !f.Known() {
		f.Fill(others...)
	}
}

// orChecked is for a value that every version with a table shares, and that each use checks.
func (l *Layout) orChecked(value int) (f Field) {
	f.Fill(l.table.Of(value), checked.GivesIf(value, l.HasMetadata()))
	return f
}

// after returns the value that lies a distance after a constant's.
func (l *Layout) after(name string, distance int) Field {
	value, found := l.meta[name]
	return adjacent.GivesIf(value+distance, found)
}

// HasTable reports whether the version is one of Versions.
func (l *Layout) HasTable() bool { return l.table.Known() }

// HasMetadata reports whether the build exports v8dbg_* constants.
func (l *Layout) HasMetadata() bool { return len(l.meta) > 0 }

// ReadsHeap reports whether objects can be read, and so functions named.
func (l *Layout) ReadsHeap() bool { return l.SlotSize == fullSlot && l.Type.Map.Known() }

// Summary says in a few words where the fields came from.
func (l *Layout) Summary() string {
	switch {
	case !l.HasMetadata():
		return "none; frames are walked by their links alone"
	case l.table.Known():
		return fmt.Sprintf("%s in the binary, and the table for %v", fromMetadata, l.version)
	}
	return fmt.Sprintf("%s in the binary, and no table", fromMetadata)
}

// Limitation says what cannot be shown of this build, if anything.
func (l *Layout) Limitation() string {
	const noNames = "its frames are walked, but the names and lines of scripts are unsupported"
	switch {
	case l.SlotSize != 0 && l.SlotSize != fullSlot:
		return "this build compresses pointers: " + noNames
	case !l.ReadsHeap():
		return fmt.Sprintf("this build has no %s, and may compress pointers: %s", fromMetadata, noNames)
	case !l.table.Known():
		return fmt.Sprintf("there is no table for this version, only for %v: its frames are walked, "+
			"but names and lines are shown only where they pass validation, and inlined calls may be missing", Versions)
	}
	return ""
}
