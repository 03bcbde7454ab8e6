package livestack

import (
	"time"

	"github.com/jitbt/jitbt/internal/report"
)

// busyAfter is how long a thread may run without a chance to stop it, before it is read from snapshots.
const busyAfter = 120 * time.Millisecond

// readBusy reads a thread that neither sleeps nor leaves the kernel for long, as
// one that copies files. It has run on since the snapshot, so two readings must agree.
func (r *Reader) readBusy(t *thread) error {
	if err := r.process.Refresh(); err != nil {
		return err
	}
	defer r.process.DropStackCopies()
	state, ok := t.Snapshot()
	if !ok {
		return nil
	}
	r.catchUp()
	reading := r.engine.Capture(state, report.Selection{})
	t.busy, reading.Status = true, nil
	doubtAsync(&reading)
	t.confirm(reading)
	r.discardUnused(t, reading)
	return nil
}
