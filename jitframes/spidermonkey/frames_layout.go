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
	// chained says that frames are linked by rbp, not by the sizes in descriptors.
	chained bool
	// argcShift is where the argument count starts in the descriptor of a chained frame.
	argcShift uint
}

// The numbering of FrameType in jit/JSJitFrameIter.h, less the types that no
// caller has.
var sizedCallerTypes = [1 << descriptorTypeBits]frameType{
	0: ionFrame, 1: baselineFrame, 2: stubFrame, 3: entryFrame, 4: rectifierFrame, 5: icCallFrame, 8: wasmFrame,
}

// Of chained frames, only the first four types have kept their numbers. The walk
// tells the others by their code, and needs the rectifier's just for its name.
var (
	chainedCallerTypes   = [1 << descriptorTypeBits]frameType{0: ionFrame, 1: baselineFrame, 2: stubFrame, 3: entryFrame}
	rectifiedCallerTypes = [1 << descriptorTypeBits]frameType{0: ionFrame, 1: baselineFrame, 2: stubFrame, 3: entryFrame, 5: rectifierFrame}
)

var (
	frames78  = frameLayout{callerTypes: sizedCallerTypes, entryOverlap: 16}
	frames102 = frameLayout{callerTypes: sizedCallerTypes}
	frames115 = frameLayout{callerTypes: rectifiedCallerTypes, chained: true, argcShift: 5}
	frames140 = frames115
	frames153 = frameLayout{callerTypes: chainedCallerTypes, chained: true, argcShift: 6}
)
