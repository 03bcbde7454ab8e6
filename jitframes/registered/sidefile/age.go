package sidefile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// clockSlack is the most by which the coarse clock that stamps files is taken to lag.
	clockSlack = 30 * time.Millisecond
	// lastLineSize bounds what is read of a last line, and heapSearchSize where it is looked for.
	lastLineSize, heapSearchSize = 4096, 16 << 20
)

// A program is what a process has run since its last exec.
type program struct {
	target.Identity
	space *object.Space
	execs []Exec
	start *span
}

// A span is when something happened. latest is zero if unknown.
type span struct{ earliest, latest time.Time }

// started works out when the program began. An exec keeps the process's id and its
// start time, and Linux does not say when one was made.
func (p *program) started() span {
	if p.start != nil {
		return *p.start
	}
	p.start = &span{p.Started, p.Started}
	if p.Forked {
		return *p.start
	}
	if loaded, ok := loadTime(p.space, cmp.Or(p.Loader, p.Dir.Auxv(auxLoaderBase))); ok && loaded.latest.After(p.Started) {
		p.start.latest = loaded.latest
		if loaded.earliest.After(p.Started) {
			p.start.earliest = loaded.earliest
		}
	} else {
		p.start.latest = p.Dir.LaterThreadStarted()
	}
	return *p.start
}

// seenExec returns the exec that began the program, if that was seen.
func (p *program) seenExec() (Exec, bool) {
	for _, exec := range p.execs {
		if exec.process.PID == p.PID && exec.process.Started.Sub(p.Started).Abs() < clockSlack {
			// The process may have been let go, and have made another since.
			return exec, exec.loader == p.Dir.Auxv(auxLoaderBase)
		}
	}
	return Exec{}, false
}

// checkAge refuses a file that only has the right name unless this program has written to it,
// and settles how much of it is older.
func (p *program) checkAge(s *source, file *os.File, info fs.FileInfo) error {
	if exec, ok := p.seenExec(); ok {
		if i := slices.IndexFunc(exec.leftovers, func(l leftover) bool { return os.SameFile(l.seen, info) }); i >= 0 {
			s.leftover = exec.leftovers[i]
		}
		if s.leftover.seen != nil || !info.ModTime().Add(clockSlack).Before(exec.at) {
			return nil
		}
	}
	start, written := p.started(), info.ModTime()
	var err error
	switch {
	case written.Add(clockSlack).Before(p.Started):
		err = errors.New("it is older than the process, so an earlier one with the same id wrote it")
	case written.Add(clockSlack).Before(start.earliest):
		err = errors.New("it was written before an exec, so it is about another program")
	case os.SameFile(info, s.dated):
		return nil
	case s.format == jitdumpFormat: // whose code is compared with memory
		return nil
	case !start.latest.IsZero() && !written.Add(2*stampTick()).Before(start.latest), p.hasWritten(file, info):
		if s.dated = info; !os.SameFile(info, s.leftover.seen) && p.mayHaveAppended(file, info) {
			s.leftover = newLeftover(file, info, info.Size()-int64(len(lastLine(file, info))), "may have held before this program began")
		}
		return nil
	default:
		return refusal{errors.New("nothing shows that it was written since the process's last exec")}
	}
	s.leftover = newLeftover(file, info, info.Size(), "held before this program began")
	return refusal{err}
}

func stampTick() time.Duration {
	var tick unix.Timespec
	_ = unix.ClockGetres(unix.CLOCK_REALTIME_COARSE, &tick) // zero asks for more evidence
	return time.Duration(tick.Nano())
}

// hasWritten looks for what an exec would have done away with: a descriptor for the
// file that closes then, or the file's last line in a buffer on the heap.
func (p *program) hasWritten(file *os.File, info fs.FileInfo) bool {
	if info.Size() == 0 || slices.ContainsFunc(p.Dir.OpenFlags(info), func(flags int) bool { return flags&unix.O_CLOEXEC != 0 }) {
		return true
	}
	heap, ok := p.space.Mapping(cmp.Or(p.Heap, p.Dir.HeapStart()))
	data, _ := p.space.Mem.Bytes(heap.Start, int(min(heap.End-heap.Start, heapSearchSize)))
	line := lastLine(file, info)
	entry, _ := parseLine(line)
	return ok && entry.name != "" && bytes.Contains(data, line)
}

// mayHaveAppended reports whether a perf map was made before the program began, and
// may not have been emptied since. Then only its last line is sure to be this program's.
func (p *program) mayHaveAppended(file *os.File, info fs.FileInfo) bool {
	var status unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &status) != nil || status.Mask&unix.STATX_BTIME == 0 {
		return false
	}
	made := time.Unix(status.Btime.Sec, int64(status.Btime.Nsec))
	fromStart := func(flags int) bool { return flags&unix.O_APPEND == 0 }
	return made.Add(clockSlack).Before(p.started().earliest) && !slices.ContainsFunc(p.Dir.OpenFlags(info), fromStart)
}

// lastLine returns nothing for a line that is too long.
func lastLine(file *os.File, info fs.FileInfo) []byte {
	text := make([]byte, min(info.Size(), lastLineSize))
	n, _ := file.ReadAt(text, info.Size()-int64(len(text)))
	start := bytes.LastIndexByte(bytes.TrimRight(text[:n], " \t\r\n"), '\n') + 1
	if start == 0 && int64(n) < info.Size() {
		return nil
	}
	return text[start:n]
}
