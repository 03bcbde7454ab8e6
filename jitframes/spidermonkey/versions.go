package spidermonkey

import (
	"cmp"
	"maps"
	"slices"
)

// The tables by major version: of engines whose descriptors hold sizes, and of
// those that link their frames by frame pointers.
var (
	layouts        = map[int]*layout{78: &layout78, 102: &layout102}
	chainedLayouts = map[int]*layout{115: &layout115, 140: &layout140, 153: &layout153}
)

// tabledVersions lists those of both, in ascending order.
var tabledVersions = slices.Concat(slices.Sorted(maps.Keys(layouts)), slices.Sorted(maps.Keys(chainedLayouts)))

// tableOf returns nil for a version that has none.
func tableOf(major int) *layout { return cmp.Or(layouts[major], chainedLayouts[major]) }

var text78 = textLayout{
	length: 4, chars: 8, linearFlag: 1 << 4, inlineFlag: 1 << 6, latin1Flag: 1 << 9,
	boxChars: 0, boxLength: 8,
}

var text140 = textLayout{
	length: 4, chars: 8, linearFlag: 1 << 4, inlineFlag: 1 << 6, latin1Flag: 1 << 10,
	boxChars: 0, boxLength: 8,
}

// The numbering of SrcNoteType in frontend/SourceNotes.h.
var (
	noteTypes78 = [8]noteType{2: {operands: 1}, 3: {effect: nextLine}, 4: {effect: setLine, operands: 1}}
	notes78     = noteLayout{types: noteTypes78}
	notes102    = noteLayout{types: noteTypes78, relative: true}
	notes140    = noteLayout{terminator: noteLongStep, relative: true, types: [8]noteType{
		0: {operands: 1}, 1: {effect: nextLine}, 2: {effect: nextLine, operands: 1},
		3: {effect: setLine, operands: 1}, 4: {effect: setLine, operands: 2},
	}}
)

var (
	code102     = codeLayout{pointerGap: 8, start: 0, size: 20, kind: 36, flags: 37}
	function115 = functionLayout{flags: 24, formals: 26, script: 40, name: 48}
	baseline102 = baselineLayout{frameSize: 72, interpreterPC: 8, method: 0, returns: 32}
	ion115      = ionLayout{
		constants: 0, osiIndex: 12, safepointIndex: 16, safepoints: 24, snapshots: 28, values: 32, recovers: 36,
		method: 48, frameSize: 92,
	}
)

var layout78 = layout{
	frames:   frames78,
	code:     codeLayout{pointerGap: 16, start: 0, size: 20, kind: 36, flags: 37},
	function: functionLayout{flags: 34, formals: 32, script: 48, name: 56, boundFlag: 1 << 8},
	script: scriptLayout{
		function: 8, sourceObject: 16, firstLine: 40, sharedData: 64, jitScript: 72,
		source: 32, filename: optional{box: 88, present: 96}, display: optional{box: 136, present: 144},
		immutableData: 8, notesEnd: 0, codeLength: 4, bytecode: 33,
		baselineScript: 128, ionScript: 136,
	},
	text:     text78,
	notes:    notes78,
	baseline: baselineLayout{frameSize: 64, interpreterPC: 8, method: 0, returns: 32},
	ion: ionLayout{
		constants: 0, osiIndex: 8, safepointIndex: 12, safepoints: 24, snapshots: 28, values: 32, recovers: 36,
		method: 48, frameSize: 100,
	},
	snapshot: snapshot78,
	interp:   interp78,
	values:   values78,
	wasm:     wasm78,
}

var layout102 = layout{
	frames:   frames102,
	code:     code102,
	function: functionLayout{flags: 24, formals: 26, script: 40, name: 48, boundFlag: 1 << 8},
	script: scriptLayout{
		function: 16, sourceObject: 24, firstLine: 48, sharedData: 72, jitScript: 8,
		source: 24, filename: optional{box: 112}, display: optional{box: 128},
		immutableData: 8, notesEnd: 0, codeLength: 4, bytecode: 33,
		baselineScript: 112, ionScript: 120,
	},
	text:     text78,
	notes:    notes102,
	baseline: baseline102,
	ion: ionLayout{
		constants: 0, osiIndex: 12, safepointIndex: 16, safepoints: 28, snapshots: 32, values: 36, recovers: 40,
		method: 48, frameSize: 92,
	},
	snapshot: snapshot102,
	interp:   interp102,
	values:   values102,
	wasm:     wasm102,
}

var layout115 = layout{
	frames:   frames115,
	code:     code102,
	function: function115,
	script: scriptLayout{
		function: 16, sourceObject: 24, firstLine: 48, sharedData: 72, jitScript: 8,
		source: 24, filename: optional{box: 104}, display: optional{box: 128},
		immutableData: 8, notesEnd: 0, codeLength: 4, bytecode: 33,
		baselineScript: 104, ionScript: 112,
	},
	text:     text78,
	notes:    notes102,
	baseline: baseline102,
	ion:      ion115,
	snapshot: snapshot115,
	interp:   interp115,
	values:   values115,
	wasm:     wasm115,
}

var layout140 = layout{
	frames:   frames140,
	code:     code102,
	function: function115,
	script: scriptLayout{
		function: 16, sourceObject: 24, firstLine: 48, sharedData: 72, jitScript: 8,
		source: 24, filename: optional{box: 104}, display: optional{box: 128},
		immutableData: 8, notesEnd: 0, codeLength: 4, bytecode: 33,
		baselineScript: 40, ionScript: 48,
	},
	text:     text140,
	notes:    notes140,
	baseline: baseline102,
	ion:      ion115,
	snapshot: snapshot140,
	interp:   interp140,
	values:   values140,
	wasm:     wasm140,
}

var layout153 = layout{
	frames:   frames153,
	code:     code102,
	function: function115,
	script: scriptLayout{
		function: 16, sourceObject: 24, firstLine: 48, sharedData: 72, jitScript: 8,
		source: 32, filename: optional{box: 104}, display: optional{box: 128},
		immutableData: 8, notesEnd: 0, codeLength: 4, bytecode: 33,
		baselineScript: 40, ionScript: 48,
	},
	text:     text140,
	notes:    notes140,
	baseline: baseline102,
	ion:      ion115,
	snapshot: snapshot153,
	interp:   interp153,
	values:   values153,
	wasm:     wasm153,
}
