package livestack

import (
	"errors"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

var errRanOn = errors.New("the thread ran on while they were read; --interrupt stops it")

// doubtAsync is for a reading from a copy of the stack. Async callers are
// found in the heap, where the thread may have gone on to another task.
func doubtAsync(reading *report.Stack) {
	if reading.Async != nil {
		unknown := unwind.UnknownAwaiters(reading.Async.Calls[0].Runtime, errRanOn)
		unknown.Async = true
		reading.Async = &report.Frame{Calls: []unwind.Call{unknown}}
	}
}
