package object

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// prefetchStep is how much is unpacked before a waiting reader gets its turn.
const prefetchStep = 32 << 10

// prefetched are the sections that a look-up reads after .debug_info, in that order.
var prefetched = []string{".debug_abbrev", ".debug_rnglists", ".debug_str", ".debug_line_str", ".debug_line"}

// A prefetcher unpacks the smaller DWARF sections while its owner is busy with .debug_info.
type prefetcher struct {
	running sync.WaitGroup
	stopped atomic.Bool
	percent int // of each section, asked for so far
}

// follow unpacks as large a part of each as is wanted of .debug_info. Sections
// list their units in the same order, so that is about what a look-up will need.
func (p *prefetcher) follow(f *File, percent int) {
	if percent <= p.percent {
		return
	}
	p.percent = percent
	var unpackers []*unpacker
	for _, name := range prefetched {
		if u := f.unpacker(name); u != nil {
			unpackers = append(unpackers, u)
		}
	}
	p.running.Go(func() {
		// If the file has shrunk, the owner meets the same fault and reports it.
		debug.SetPanicOnFault(true)
		defer func() { _ = recover() }()
		for _, u := range unpackers {
			for size := prefetchStep; size <= u.size*percent/100 && !p.stopped.Load(); size += prefetchStep {
				if len(u.prefix(size)) < size {
					break
				}
			}
		}
	})
}

// stop returns once the file is no longer being read.
func (p *prefetcher) stop() {
	p.stopped.Store(true)
	p.running.Wait()
}
