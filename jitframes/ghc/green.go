package ghc

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Every TSO is on the list of the generation that it lives in, chained by its
// global link. A collection moves the list aside, and puts back what survives.
const (
	tsoGlobalLink = 16
	// endOfListType is the closure type of END_TSO_QUEUE.
	endOfListType = 7
	maxThreads    = 1 << 24
)

var errCollecting = errors.New("a garbage collection is sorting them")

// GreenThreads lists the Haskell threads.
func (r *runtime) GreenThreads(walker *unwind.Walker) ([]unwind.GreenThread, error) {
	if r.info.Unsupported != "" {
		return nil, errors.New(r.info.Unsupported)
	}
	tsos, incomplete := r.allTSOs()
	if len(tsos) == 0 {
		return nil, incomplete
	}
	if err := r.probeTSO(tsos[0]); err != nil {
		return nil, err
	}
	var threads []unwind.GreenThread
	for _, tso := range tsos {
		thread, ended, err := r.readThread(tso)
		if incomplete = cmp.Or(incomplete, err); ended || err != nil {
			continue
		}
		if thread.State != unwind.Running {
			thread.Frames = new(unwind.Frames(func(yield func(*unwind.Frame) bool) error {
				regs, err := r.parkedRegisters(tso)
				if err != nil {
					return err
				}
				return walker.Start(regs, false).Frames(yield)
			}))
		}
		threads = append(threads, thread)
	}
	return threads, incomplete
}

// allTSOs follows every list as far as it is sound.
func (r *runtime) allTSOs() (tsos []target.Addr, incomplete error) {
	heads, incomplete := r.threadLists()
	// A collection can leave a TSO on two lists, but never twice on one.
	listOf := map[target.Addr]int{}
	for list, head := range heads {
		for link := head; ; {
			next, err := r.space.Mem.Word(link)
			if err == nil && r.endsList(next) {
				break
			}
			tso := r.moved(next)
			earlier, seen := listOf[tso]
			if err == nil && (!r.hasType(tso, tsoType) || seen && earlier == list || len(tsos) == maxThreads) {
				err = fmt.Errorf("their list is broken at %v", link)
			}
			if incomplete = cmp.Or(incomplete, err); err != nil || seen {
				break
			}
			listOf[tso], tsos, link = list, append(tsos, tso), tso+tsoGlobalLink
		}
	}
	return tsos, incomplete
}

func (r *runtime) endsList(link target.Addr) bool {
	return r.space.Module(link) != nil && r.hasType(link, endOfListType)
}
