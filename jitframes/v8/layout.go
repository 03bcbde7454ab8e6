package v8

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// noType equals no object's instance type.
	noType = -1
)

// A version is a branch of V8. Layouts do not change within one.
type version struct{ major, minor int }

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }

// The branches that have tables, by the release of Node.js that holds each.
var (
	node20 = version{11, 3}
	node22 = version{12, 4}
	node24 = version{13, 6}
	node26 = version{14, 6}

	tabledVersions = []version{node20, node22, node24, node26}
)

// Where every frame keeps its links, from its fp.
const (
	callerFPSlot = 0
	returnSlot   = 8
	receiverSlot = 16
)

// A layout describes one build. Offsets are in bytes from the start of an
// object, or from a frame's fp.
type layout struct {
	version version
	meta    metadata
	// tabled says that the version has tables for what meta lacks.
	tabled bool
	// compressed says that the heap holds 32-bit pointers, which are not read.
	compressed bool

	frameTypes map[int]frameKind
	// Slots of a frame.
	markerSlot, functionSlot, bytecodeArraySlot, bytecodeOffsetSlot int64

	mapInstanceType, arrayLength, arrayData int
	mapType, functionType, lastFunctionType int
	bytecodeArrayType                       int

	names namesLayout
	code  codeLayout
}

func newLayout(v version, meta metadata) *layout {
	l := &layout{
		version:    v,
		meta:       meta,
		tabled:     slices.Contains(tabledVersions, v),
		compressed: meta.or("TaggedSize", wordSize) != wordSize,

		frameTypes:         meta.frameTypes(),
		markerSlot:         int64(meta.or("off_fp_context_or_frame_type", -8)),
		functionSlot:       int64(meta.or("off_fp_function", -16)),
		bytecodeArraySlot:  int64(meta.or("off_fp_bytecode_array", -32)),
		bytecodeOffsetSlot: int64(meta.or("off_fp_bytecode_offset", -40)),

		mapInstanceType:   meta.field("Map", "instance_type", 12),
		arrayLength:       meta.field("FixedArrayBase", "length", 8),
		arrayData:         meta.field("FixedArray", "data", 16),
		mapType:           meta.instanceType("MAP_TYPE"),
		functionType:      meta.instanceType("JS_FUNCTION_TYPE"),
		bytecodeArrayType: meta.instanceType("BYTECODE_ARRAY_TYPE"),
	}
	l.lastFunctionType = meta.or("LastJSFunctionType", l.functionType+functionSubtypes)
	l.names, l.code = newNamesLayout(l), newCodeLayout(l)
	return l
}

// readsHeap reports whether objects can be read, and so functions named.
func (l *layout) readsHeap() bool { return !l.compressed && l.mapType != noType }

// shortfall says what cannot be shown of this build, if anything.
func (l *layout) shortfall() string {
	const noNames = "its frames are walked, but the names and lines of scripts are unsupported"
	switch {
	case l.compressed:
		return "this build compresses pointers: " + noNames
	case !l.readsHeap():
		return "this build has no " + metadataPrefix + "* constants, and may compress pointers: " + noNames
	case !l.tabled:
		return fmt.Sprintf("there is no table for this version, only for %v: its frames are walked, "+
			"but only the names and lines that check out are shown, and inlined calls may be missing", tabledVersions)
	}
	return ""
}

// functionSubtypes is how many types of constructor follow that of a plain
// function, in the versions that do not export the last.
const functionSubtypes = 15
