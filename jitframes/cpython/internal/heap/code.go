package heap

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const instructionSize = 2

// A Code is what all calls of one function share.
type Code struct {
	at addr
	// Err says why it is no code object, and the others why a part is unknown.
	Err, NameErr, FileErr error
	Name, File            string

	isCoroutine bool

	lines   target.Memo[lineTable]
	formals target.Memo[formals]
	slots   target.Memo[slots]
}

type lineTable struct {
	first  int
	ranges []lineRange
	err    error
}

// Code describes the code object at an address.
func (h *Heap) Code(at addr) *Code {
	return h.codes.Get(h.Space.Mem, at, func() *Code {
		r, code := h.Reader(), &Code{at: at}
		if r.Expect(at, "code"); r.Err() != nil {
			code.Err = r.Err()
			return code
		}
		h.noteCoroutine(code)
		code.Name, code.NameErr = r.Name(r.Field(at, h.Layout.Code.Name)), r.Err()
		r.Reset()
		code.File, code.FileErr = r.Name(r.Field(at, h.Layout.Code.File)), r.Err()
		return code
	})
}

var errOutsideCode = errors.New("the frame's instruction is not in its code")

// Instruction returns the index of the one that a frame is running, or -1 if it has yet to run any.
func (r Reader) Instruction(frame addr, code *Code) int {
	l := r.layout
	if l.Frame.Index.Known() {
		return r.Int(frame, l.Frame.Index)
	}
	start := l.Code.Bytecode.At(r.Reader, code.at)
	if l.Frame.BytecodeCopy.Known() {
		// The array starts with its length, and its first entry is the code's own.
		if n := r.Int(frame, l.Frame.BytecodeCopy); n > 0 {
			start = r.Word(r.Field(code.at, l.Code.BytecodeCopies) + addr(1+n)*wordSize)
		}
	}
	index := int(r.Field(frame, l.Frame.Instruction)-start) / instructionSize
	if index < -1 || index >= r.length(code.at) {
		r.Fail(errOutsideCode)
	}
	return index
}

// HasStarted reports whether Python counts a frame at that instruction as a call. It does
// not while the frame sets itself up, which the helper of a constructor never ceases to do.
func (r Reader) HasStarted(frame addr, code *Code, index int) bool {
	l := r.layout
	return !l.Code.FirstTraceable.Known() || index >= r.Int(code.at, l.Code.FirstTraceable) || l.Owner.Generator.Is(r.Byte(frame, l.Frame.Owner))
}

// CanStart is false for the code of a constructor's helper.
func (r Reader) CanStart(code *Code) bool {
	first := r.layout.Code.FirstTraceable
	return !first.Known() || r.Int(code.at, first) < r.length(code.at)
}

// Line returns the line of an instruction, or zero if it has none.
func (r Reader) Line(code *Code, index int) int {
	table := code.lines.Get(r.heap.Space.Mem, func() lineTable { return r.heap.readLines(code.at) })
	at, _ := slices.BinarySearchFunc(table.ranges, index+1, func(lines lineRange, end int) int { return cmp.Compare(lines.end, end) })
	switch r.Fail(table.err); {
	case r.Err() != nil:
	case index < 0:
		return table.first
	case at == len(table.ranges):
		r.Fail(errOutsideCode)
	default:
		return table.ranges[at].line
	}
	return 0
}

func (h *Heap) readLines(code addr) lineTable {
	r, l := h.Reader(), &h.Layout.Code
	first := r.Int(code, l.FirstLine)
	table, _ := r.bytes(r.Field(code, l.Lines), limits.Read+1)
	if h.Layout.Frame.Index.Known() {
		return lineTable{first, decodeLinePairs(table, first), r.Err()}
	}
	return lineTable{first, decodeLocations(table, first), r.Err()}
}
