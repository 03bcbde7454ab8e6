package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/internal/report"
)

// isTerminal reports whether w is a terminal that obeys escape sequences.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

const (
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
	// A line that wrapped could not be erased.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// A progressLine shows slow jobs on one line of a terminal.
type progressLine struct {
	out io.Writer

	mu      sync.Mutex
	drawnAt time.Time // zero while the line is empty
}

func newProgressLine(stderr io.Writer) *progressLine {
	if !isTerminal(stderr) {
		stderr = io.Discard
	}
	return &progressLine{out: stderr}
}

func (p *progressLine) update(job string, done, total int64) {
	if done == total && done > 0 {
		p.clear()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.drawnAt) < progressInterval {
		return
	}
	p.drawnAt = time.Now()
	amount := fmt.Sprintf("%.1f MB", float64(done)/1e6)
	if job == backtrace.SamplingJob {
		amount = fmt.Sprintf("%d of %d looks; Ctrl-C ends it early", done, total)
	} else if total > 0 {
		amount = fmt.Sprintf("%d%% of %.1f MB", done*100/total, float64(total)/1e6)
	}
	fmt.Fprintf(p.out, "%s%sjitbt: %s: %s%s", eraseLine, wrapOff, report.Escape(job), amount, wrapOn)
}

func (p *progressLine) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.drawnAt.IsZero() {
		p.drawnAt = time.Time{}
		fmt.Fprint(p.out, eraseLine)
	}
}
