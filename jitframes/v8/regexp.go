package v8

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const regexpFrame frameKind = "Irregexp"

// A compiled regular expression is a C function. After its marker and its six
// arguments it pushes rbx. Some versions use r12 too, and none r13 to r15.
const (
	regexpSavedRBX = -64
	// regexpSlot is its ninth argument: the expression, or later V8's data about it.
	regexpSlot = 32

	// The flags are a Smi that follows the pattern in either object.
	regexpFlagsAfterSource = 8
)

// regexpFlags has each flag's bit, in the order in which the language writes them.
var regexpFlags = []struct {
	letter string
	bit    int
}{{"d", 128}, {"g", 1}, {"i", 2}, {"l", 64}, {"m", 4}, {"s", 32}, {"u", 16}, {"v", 256}, {"y", 8}}

var errRegexpUnbuilt = errors.New("its frame is not built")

// regexpCall names a regular expression as a literal would. fp is zero if its frame is not built.
func (r *runtime) regexpCall(fp addr) unwind.Call {
	call, h := unwind.Call{Runtime: runtimeName, Kind: string(regexpCode)}, r.heap()
	if fp == 0 {
		doubtPattern(&call, errRegexpUnbuilt)
		return call
	}
	object := h.Word(fp + regexpSlot)
	source, ok := r.layout.code.regexpSources[r.typeOf(object)]
	if !ok {
		h.Failf("%v is not a regular expression", object)
	}
	literal, flags := "/"+h.name(h.field(object, source))+"/", h.smi(object, source+regexpFlagsAfterSource)
	for _, flag := range regexpFlags {
		if flags&flag.bit != 0 {
			literal += flag.letter
		}
	}
	if h.Err() == nil {
		call.Function = literal
	}
	doubtPattern(&call, h.Err())
	return call
}

// restoreFromRegexp gives the caller of the complete regexp frame at fp its registers.
func restoreFromRegexp(step *unwind.Step, fp addr) {
	step.Keep(target.SetOf(target.R13, target.R14, target.R15))
	step.Restore(target.RBX, fp.Add(regexpSavedRBX))
}

func doubtPattern(call *unwind.Call, why error) {
	if why != nil {
		call.Doubt(unwind.Name, unwind.Caveatf("pattern unknown: %w", why))
	}
}
