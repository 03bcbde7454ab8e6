package ghc

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	tsoWhatNext = 32
	// The values of what_next.
	threadRuns, threadKilled, threadComplete = 1, 3, 4

	bytesLength, bytesData = 8, 16
	maxLabel               = 256

	// A message, to a black hole or a thread, names its target here.
	messageTarget      = 24
	blackHoleValue     = 8
	blockingQueueOwner = 24
	pointerTagMask     = 7

	transactionChunk                  = 16
	logPrevious, logCount, logEntries = 8, 16, 24
	entriesInLogChunk, maxListedTVars = 16, 64
)

// logEntrySizes are those of a transaction's log without and with -threaded.
var logEntrySizes = []target.Addr{24, 32}

// Closure types.
const (
	blockingQueueType = 37
	cleanMVarType     = 39
	dirtyMVarType     = 40
	tvarType          = 41
	bytesType         = 42
	logChunkType      = 54
)

// The values of why_blocked.
const (
	notBlocked        = 0
	onMVar            = 1
	onBlackHole       = 2
	onRead            = 3
	onWrite           = 4
	onDelay           = 5
	onSTM             = 6
	onCall            = 10
	onInterruptedCall = 11
	onThrowTo         = 12
	migrating         = 13
	onMVarRead        = 14
)

var reasons = map[uint16]string{
	onMVar: "MVar", onMVarRead: "MVar read", onBlackHole: "black hole", onSTM: "STM", onThrowTo: "throwTo",
	onRead: "read", onWrite: "write", onDelay: "delay", onCall: "foreign call", onInterruptedCall: "foreign call",
}

// readThread reads all of a thread but its frames.
func (r *runtime) readThread(tso target.Addr) (thread unwind.GreenThread, ended bool, err error) {
	read := r.space.Mem.Reader()
	next, why := read.U16(tso+tsoWhatNext), read.U16(r.fields.whyBlocked.At(read, tso))
	if next < threadRuns || next > threadComplete {
		read.Failf("the thread at %v is damaged", tso)
	}
	thread.ID, thread.Name = int(read.Uint(r.fields.id.At(read, tso), r.fields.idSize.Get(read))), r.label(tso)
	current := read.Word(read.Word(r.fields.capability.At(read, tso)) + baseRegInCapability + baseCurrentTSO)
	switch {
	case r.moved(current) == tso:
		thread.State = unwind.Running
	case why == notBlocked || why == migrating:
		thread.State = unwind.Runnable
	case reasons[why] == "":
		thread.State = unwind.UnknownState
	default:
		thread.Status = r.blockage(tso, why, read.Word(r.fields.blockInfo.At(read, tso)))
	}
	return thread, next == threadKilled || next == threadComplete, read.Err()
}

func (r *runtime) label(tso target.Addr) string {
	read := r.space.Mem.Reader()
	label := read.Word(r.fields.label.At(read, tso))
	if !r.hasType(label, bytesType) {
		return ""
	}
	return string(read.Bytes(label+bytesData, int(min(read.U64(label+bytesLength), maxLabel))))
}

// blockage says what a thread waits for. It gives only objects of the right type.
func (r *runtime) blockage(tso target.Addr, why uint16, info target.Addr) unwind.Status {
	read := r.space.Mem.Reader()
	status := unwind.Status{State: unwind.Blocked, Reason: reasons[why]}
	switch why {
	case onMVar, onMVarRead:
		if r.hasType(info, cleanMVarType) || r.hasType(info, dirtyMVarType) {
			status.Objects = []target.Addr{r.moved(info)}
		}
	case onRead, onWrite:
		status.Reason += fmt.Sprintf(" of fd %d", int32(info))
	case onThrowTo:
		status.WaitsFor = r.threadID(read.Word(info + messageTarget))
	case onBlackHole:
		hole := read.Word(info+messageTarget) &^ pointerTagMask
		owner := read.Word(hole + blackHoleValue)
		if r.hasType(owner, blockingQueueType) {
			owner = read.Word(owner + blockingQueueOwner)
		}
		if status.WaitsFor = r.threadID(owner); status.WaitsFor != 0 {
			status.Objects = []target.Addr{r.moved(hole)}
		}
	case onSTM:
		status.Objects = r.watchedTVars(read.Word(read.Word(r.fields.transaction.At(read, tso)) + transactionChunk))
	}
	return status
}

// watchedTVars lists the TVars in the log of a transaction that waits for one
// of them to change. It lists all or none.
func (r *runtime) watchedTVars(newest target.Addr) (tvars []target.Addr) {
	notTVar := func(object target.Addr) bool { return !r.hasType(object, tvarType) }
	for _, size := range logEntrySizes {
		read := r.space.Mem.Reader()
		tvars = nil
		for chunk, chunks := newest, 0; r.hasType(chunk, logChunkType); chunk = read.Word(chunk + logPrevious) {
			if chunks++; chunks > maxListedTVars/entriesInLogChunk {
				return nil
			}
			for entry := range min(read.Word(chunk+logCount), entriesInLogChunk) {
				tvars = append(tvars, r.moved(read.Word(chunk+logEntries+entry*size)))
			}
		}
		if !slices.ContainsFunc(tvars, notTVar) {
			slices.Sort(tvars)
			return tvars
		}
	}
	return nil
}
