package main

import (
	"unsafe"

	"github.com/jitbt/jitbt/internal/target"
)

// This file is the twin of ../protocol.h and of the structures in ../rule.h, which explain it.
// A test has the C compiler check that they agree.

const (
	askCapture = iota
	askPrepare
	askResolve
	askDescribe
	askCheckDescriptor
)

const maxRegs = 33

type request struct {
	kind                 uint64
	address              target.Addr
	count                uint64
	name                 target.Addr
	known                target.RegSet
	threadPointer        target.Addr
	regs                 [maxRegs]target.Addr
	epoch                uint64
	loads, unloads, user uint64

	ownLinkMap, programHeaders, programName, vdso, loader, heapEnd target.Addr
}

const (
	wantMemory = iota
	wantFile
	wantGuardKind
	sayAlive
	sayRule
	saySites
	sayAnswer
	sayData
	sayTable
	sayLayer
	sayKeepLayer
	sayDone
)

const (
	messageMark = 0x00b7f500
	maxBody     = 32 << 10
)

type messageHead struct {
	mark, kind uint32
	a, b       uint64
}

const (
	helperSocket = 1
	helperImage  = 3
)

type ruleTerm struct {
	offset     int32
	base, load uint16
}

const (
	ruleStep = 1 + iota
	ruleSignal
	ruleOutermost
	ruleProgram
)

const maxRules = 1 << 15

type frameRule struct {
	kind, brief     uint32
	kept, recovered target.RegSet
	cfaAddend       int32
	programLength   uint32
	_               uint64
	cfa             ruleTerm
	regs            [regCount]ruleTerm
}

type instruction struct{ op, operand int64 }

const (
	guardNone = iota
	guardLibrary
	guardCode
	guardGenerated
)

type ruleGuard struct {
	witness      target.Addr
	digest       uint64
	size         uint32
	kind, paired uint16
}

type learnedSite struct {
	pc          target.Addr
	interrupted uint64
	guard       ruleGuard
	rule, _     uint32
}

type row struct{ offset, rule uint32 }

type region struct {
	start, end         target.Addr
	guard              ruleGuard
	firstRow, rowCount uint32
	_                  uint64
}

// A listedCall is a jitbt_call that has offsets in the answer for its pointers.
type listedCall struct {
	index          uint64
	pc             target.Addr
	function, file uint64
	line, _        int32
	module         uint64
	inlined, _     int32
	note           uint64
}

// bytesOf returns the memory of items, which hold no pointers.
func bytesOf[T any](items ...T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(items[0])))
}
