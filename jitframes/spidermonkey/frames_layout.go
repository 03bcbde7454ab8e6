package spidermonkey

// frameType is a frame's type, whatever number a version gives it.
type frameType uint8

const (
	noFrame frameType = iota
	ionFrame
	baselineFrame // compiled or interpreted
	stubFrame
	entryFrame
	rectifierFrame
	icCallFrame
	wasmFrame
)

// frameLayout describes headers and the entry frame.
type frameLayout struct {
	// callerTypes maps the low bits of a descriptor to the caller's type.
	callerTypes [1 << descriptorTypeBits]frameType
	// entryOverlap is the part of the callee's header that an entry descriptor
	// counts a second time, as if it were locals.
	entryOverlap addr
}

// The numbering of FrameType in jit/JSJitFrameIter.h, less the types that no
// caller has.
var sizedCallerTypes = [1 << descriptorTypeBits]frameType{
	0: ionFrame, 1: baselineFrame, 2: stubFrame, 3: entryFrame, 4: rectifierFrame, 5: icCallFrame, 8: wasmFrame,
}

var (
	frames78  = frameLayout{callerTypes: sizedCallerTypes, entryOverlap: 16}
	frames102 = frameLayout{callerTypes: sizedCallerTypes}
	frames115 = frameLayout{}
	frames140 = frameLayout{}
	frames153 = frameLayout{}
)
