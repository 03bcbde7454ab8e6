package engine

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Explain says how the current frame of a traced walk was unwound.
func (e *Engine) Explain(walk *unwind.Walk, detail report.Detail) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(report.Escape(fmt.Sprintf(format, args...)) + "\n") }

	frame, arch := walk.Frame(), e.Space.Arch
	named := e.record(frame, e.Walker.Merge(walk.Thread()))
	e.NameAll([]report.Stack{{Frames: []*report.Frame{named}}})
	for i := range named.Calls {
		line("%v in %s", frame.PC, detail.Describe(&named.Calls[i]))
	}
	switch {
	case frame.Runtime != nil:
		line("  rule: %s (%s)", frame.Via, frame.Runtime.Info().Name)
	case frame.Via != "":
		line("  rule: %s", frame.Via)
	}
	for _, note := range walk.Trace.Notes {
		line("    %s", note)
	}
	line("  sp:   %v", frame.SP)
	if frame.CFA != 0 {
		line("  CFA:  %v", frame.CFA)
	}

	caller := walk.Caller()
	switch {
	case walk.Err() != nil:
		line("  The stack stops here: %v", walk.Err())
	case caller == nil:
		line("  This is the outermost frame.")
	default:
		line("  The caller's registers:")
		for reg := range (caller.Regs.Known() | arch.Preserved).All() {
			if value, known := caller.Regs.Get(reg); known {
				line("    %-7s %-18v %s", arch.Names[reg], value, walk.Trace.Origins[reg])
			} else {
				line("    %-7s not recovered", arch.Names[reg])
			}
		}
	}
	return text.String()
}
