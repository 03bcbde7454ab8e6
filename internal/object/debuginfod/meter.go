package debuginfod

import (
	"fmt"
	"io"
	"time"
)

// minProgress is how much a server must send within each timeout.
const minProgress = 100 << 10

// A meter bounds a download's size and slowness, and reports its progress.
type meter struct {
	Request
	body               io.Reader
	done, total, limit int64
	silence            *watchdog
}

func (m *meter) Read(p []byte) (int, error) {
	if max(m.done, m.total) > m.limit {
		return 0, m.tooLarge()
	}
	n, err := m.body.Read(p)
	before := m.done
	m.done += int64(n)
	if m.done > m.limit {
		return 0, m.tooLarge()
	}
	if m.done/minProgress > before/minProgress {
		m.silence.restart()
		if m.Progress != nil && m.done != m.total {
			m.Progress(m.Job, m.done, m.total)
		}
	}
	return n, err
}

func (m *meter) tooLarge() error {
	return fmt.Errorf("larger than %d bytes (DEBUGINFOD_MAXSIZE)", m.limit)
}

func (m *meter) finish() {
	if m.Progress != nil {
		m.Progress(m.Job, m.done, m.done)
	}
}

// A watchdog barks unless it is restarted within a positive limit.
type watchdog struct {
	limit time.Duration
	bark  func()
	timer *time.Timer
}

func (w *watchdog) restart() {
	w.stop()
	if w.limit > 0 {
		w.timer = time.AfterFunc(w.limit, w.bark)
	}
}

func (w *watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}
