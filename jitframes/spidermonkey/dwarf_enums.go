package spidermonkey

import (
	"math"
)

// What the members of the engine's enums mean, whatever their numbers.
var (
	frameTypesByName = map[string]frameType{
		"IonJS": ionFrame, "BaselineJS": baselineFrame, "BaselineStub": stubFrame, "CppToJSJit": entryFrame,
		"Rectifier": rectifierFrame, "IonICCall": icCallFrame, "WasmToJSJit": wasmFrame,
	}
	noteTypesByName = map[string]noteType{
		"Null": {}, "AssignOp": {}, "Breakpoint": {}, "StepSep": {}, "BreakpointStepSep": {}, "Unused7": {}, "LastGettable": {},
		"ColSpan": {operands: 1},
		"NewLine": {effect: nextLine}, "NewLineColumn": {effect: nextLine, operands: 1},
		"SetLine": {effect: setLine, operands: 1}, "SetLineColumn": {effect: setLine, operands: 2},
	}
	bytecodesByShape = map[callShape][]string{
		plainCall:      {"Call", "CallContent", "CallIter", "CallContentIter", "CallIgnoresRv"},
		construct:      {"New", "NewContent", "SuperCall"},
		funCall:        {"FunCall"},
		forwardingCall: {"FunApply"},
		getter:         {"GetProp", "CallProp", "GetElem", "CallElem", "Length"},
		setter:         {"SetProp", "StrictSetProp", "SetName", "StrictSetName", "SetGName", "StrictSetGName"},
	}
)

func (l *frameLayout) renumber(numbers map[string]uint64) bool {
	clear(l.callerTypes[:])
	for name, kind := range frameTypesByName {
		if n, ok := numbers[name]; ok && n < uint64(len(l.callerTypes)) {
			l.callerTypes[n] = kind
		}
	}
	return true
}

// renumber refuses a note that it does not know, since its operands would be misread.
func (l *noteLayout) renumber(numbers map[string]uint64) bool {
	notes := noteLayout{terminator: noteLongStep, relative: l.relative}
	for name, n := range numbers {
		if n >= uint64(len(notes.types)) {
			continue
		}
		kind, ok := noteTypesByName[name]
		if !ok {
			return false
		}
		notes.types[n] = kind
		if name == "Null" {
			notes.terminator = byte(n << noteTypeShift)
		}
	}
	*l = notes
	return true
}

func (l *snapshotLayout) renumberCalls(numbers map[string]uint64) bool {
	l.calls = map[byte]callShape{}
	for shape, names := range bytecodesByShape {
		for _, name := range names {
			if n, ok := numbers[name]; ok && n <= math.MaxUint8 {
				l.calls[byte(n)] = shape
			}
		}
	}
	return true
}

// renumberRecovers leaves the instructions that the table lacks without a name.
func (l *snapshotLayout) renumberRecovers(numbers map[string]uint64) bool {
	known := l.recovers
	l.recovers = make([]recoverOp, len(numbers))
	for _, op := range known {
		if n, ok := numbers["Recover_"+op.name]; ok && n < uint64(len(l.recovers)) {
			l.recovers[n] = op
		}
	}
	return true
}
