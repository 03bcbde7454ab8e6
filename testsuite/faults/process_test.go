package faults

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

var errInjected = errors.New("injected failure")

// A span is a run of bytes.
type span struct {
	Addr target.Addr
	Size int
}

func (s span) end() target.Addr { return s.Addr + target.Addr(s.Size) }

func (s span) overlaps(other span) bool { return s.Addr < other.end() && other.Addr < s.end() }

// A damaged is a snapshot as one walk sees it.
type damaged struct {
	*sampler.Snapshot
	damage damage
	reads  int
	// failed has the first places whose reads were made to fail.
	failed []site
	// seen, if set, gathers the reads. Pages are then kept out of target.Memory's
	// cache by being refused once, so that it asks for just the bytes that are wanted.
	seen    *readings
	refused map[target.Addr]bool
}

func (d *damaged) begin(h damage, seen *readings) {
	d.damage, d.seen, d.reads, d.failed, d.refused = h, seen, 0, nil, map[target.Addr]bool{}
}

func (d *damaged) ReadAt(data []byte, addr target.Addr) error {
	if d.seen != nil && len(data) == target.PageSize && addr%target.PageSize == 0 && !d.refused[addr] {
		d.refused[addr] = true
		return errInjected
	}
	wanted := span{addr, len(data)}
	if d.reads++; d.reads > maxReads || d.damage.fails(wanted, d.reads) {
		const mostBlamed = 20
		if len(data) != target.PageSize && len(d.failed) < mostBlamed {
			d.failed = append(d.failed, callers())
		}
		return errInjected
	}
	if err := d.Snapshot.ReadAt(data, addr); err != nil {
		return err
	}
	if d.seen != nil && len(data) > 0 {
		d.seen.add(wanted)
	}
	for _, patch := range d.damage.Patches {
		for i, b := range patch.Bytes {
			if at := patch.Addr + target.Addr(i) - addr; at < target.Addr(len(data)) {
				data[at] = b
			}
		}
	}
	return nil
}

func (d *damaged) thread() target.Thread {
	thread := d.Thread()
	for reg, value := range d.damage.Regs {
		thread.Regs.Set(reg, value)
	}
	thread.Regs.Forget(d.damage.Unknown)
	return thread
}

// A site is a place in our code that reads, with its nearest callers.
type site [6]uintptr

func callers() (at site) {
	const ownCallers = 4 // up to Memory.Bytes
	runtime.Callers(ownCallers, at[:])
	return at
}

func (s site) String() string {
	var names []string
	for frames, more := runtime.CallersFrames(s[:]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.Contains(frame.File, "/target/") {
			names = append(names, fmt.Sprint(filepath.Base(frame.File), ":", frame.Line))
		}
	}
	return strings.Join(names, " < ")
}

// readings are a clean walk's reads, by site. Choosing a site first gives a
// field that is read once the same chance as a table of thousands.
type readings struct {
	bySite [][]span
	index  map[site]int
	last   int // the latest read's site
}

func (r *readings) add(read span) {
	// Finding the site is slow, so a long scan is known by its addresses.
	const long, near = 500, 64
	if len(r.bySite) > 0 {
		if scan := r.bySite[r.last]; len(scan) > long && read.Addr-scan[len(scan)-1].Addr+near <= 2*near {
			r.bySite[r.last] = append(scan, read)
			return
		}
	}
	at := callers()
	if _, ok := r.index[at]; !ok {
		r.index[at], r.bySite = len(r.bySite), append(r.bySite, nil)
	}
	r.last = r.index[at]
	r.bySite[r.last] = append(r.bySite[r.last], read)
}
