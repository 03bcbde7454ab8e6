package ghc

import "github.com/jitbt/jitbt/internal/target"

const word = target.WordSize

// A frameType is the closure type in a return point's info table.
type frameType uint8

const (
	retBCO          frameType = 29
	retSmall        frameType = 30
	retBig          frameType = 31
	retFun          frameType = 32
	updateFrame     frameType = 33
	catchFrame      frameType = 34
	underflowFrame  frameType = 35
	stopFrame       frameType = 36
	atomicallyFrame frameType = 55
	catchRetryFrame frameType = 56
	catchSTMFrame   frameType = 57
	annotationFrame frameType = 65

	// The rest are ours, for code that has no frame on the Haskell stack.

	// running is Haskell code that was interrupted or has called C.
	running frameType = 0
	// stgRun is StgRun's own code, on the way into or out of Haskell.
	stgRun frameType = 1
	// adjustor is the generated code through which C calls back.
	adjustor frameType = 2
)

// The closure types of the objects that hold a stack.
const (
	tsoType         = 52
	chunkType       = 53
	lastClosureType = 65
)

// Offsets in a build without profiling.
const (
	// An info table lies below the address that names it.
	infoLayoutBelow = 16
	infoTypeBelow   = 8
	// smallSizeMask picks the size in words from a small bitmap.
	smallSizeMask = 63

	retFunSize     = 8
	retFunPayload  = 24
	retBCOObject   = 8
	retBCOPayload  = 16
	bcoBitmapSize  = 40
	underflowChunk = 8
	underflowSize  = 16

	chunkWords = 8
	chunkSp    = 16
	chunkData  = 24

	tsoChunk = 24

	// baseRegInCapability is where in a Capability BaseReg points.
	baseRegInCapability = 24
	baseCurrentTSO      = 0x368
	baseCurrentNursery  = 0x378
	baseRunningTask     = 0x3a0
	baseSuspendedCalls  = 0x3d0

	// taskThread is the pthread_t, in a threaded runtime.
	taskThread = 0
	// maxTaskInCall bounds the offset of a Task's newest InCall.
	maxTaskInCall = 0x100

	inCallSuspended = 8
	inCallTask      = 0x28
	inCallOuter     = 0x30
	inCallNext      = 0x40
)
