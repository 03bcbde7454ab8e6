package object

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
)

const (
	prefetchStep = 32 << 10
	// maxPrefetch bounds the work on each section that may prove needless.
	maxPrefetch = 8 << 20
)

// prefetched are the sections that a look-up reads after .debug_info, in that order.
var prefetched = []string{".debug_abbrev", ".debug_rnglists", ".debug_str", ".debug_line_str", ".debug_line"}

// A prefetcher unpacks the smaller DWARF sections while its owner is busy with .debug_info.
type prefetcher struct {
	running sync.WaitGroup
	stopped atomic.Bool
}

func (p *prefetcher) start(f *File) {
	var unpackers []*unpacker
	for _, name := range prefetched {
		if u := f.unpacker(name); u != nil && u.stream != nil {
			unpackers = append(unpackers, u)
		}
	}
	if unpackers == nil {
		return
	}
	p.running.Go(func() {
		// If the file has shrunk, the owner meets the same fault and reports it.
		debug.SetPanicOnFault(true)
		defer func() { _ = recover() }()
		for _, u := range unpackers {
			for size := prefetchStep; size <= maxPrefetch && !p.stopped.Load(); size += prefetchStep {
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
