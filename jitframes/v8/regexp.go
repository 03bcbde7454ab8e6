package v8

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const regexpFrame frameKind = "Irregexp"

// A compiled regular expression is a C function. After its marker and its six
// arguments it pushes rbx. Some versions use r12 too, and none r13 to r15.
const regexpSavedRBX = -64

// restoreFromRegexp gives the caller of the complete regexp frame at fp its registers.
func restoreFromRegexp(step *unwind.Step, fp addr) {
	step.Keep(target.SetOf(target.R13, target.R14, target.R15))
	// A register that cannot be read stays unknown, and the walk goes on.
	_ = step.Load(target.RBX, fp.Add(regexpSavedRBX))
}
