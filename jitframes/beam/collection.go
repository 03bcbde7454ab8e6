package beam

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// A collection copies the stack to a new block, and then sets the process's sp and the block's bounds.
// To resize a block it shifts the stack to the new end, and sets those only after the allocator is done.

var errMoving = errors.New("a garbage collection is moving the Erlang process's stack")

func (s *stepper) isCollecting() bool { return s.process.state&collectingFlag != 0 }

// followCollection finds where the stack of a process is that is being collected, and corrects its stop.
func (s *stepper) followCollection() error {
	if !s.isCollecting() {
		return nil
	}
	if s.isBeingShifted() {
		return errMoving
	}
	p := &s.process
	var end target.Addr
	var err error
	inBlock := p.heap <= p.stop && p.stop < p.heapEnd
	if mapping, mapped := s.space.Mapping(p.heap); inBlock && mapped && !s.isMapped(p.heapEnd-word) {
		end, err = s.endBefore(mapping.End)
	} else {
		end, err = s.endOfStack(p.stop)
	}
	if err != nil && inBlock && s.isWholeButFreed() {
		return nil
	}
	if err == nil && inBlock && end != p.heapEnd {
		p.stop = end - (p.heapEnd - p.stop)
		if found, failed := s.endOfStack(p.stop); found != end || failed != nil {
			err = errors.Join(errMoving, failed)
		}
	}
	if fault := readFault(err); fault != nil {
		return fmt.Errorf("the Erlang process is in a garbage collection, and its stack is unknown: %w", fault)
	} else if err != nil {
		return errMoving
	}
	s.stack = stack{runtime: s.runtime, end: end}
	return nil
}

// isWholeButFreed opens a stack that lacks only its last word, where a block that is given back gets its size.
func (s *stepper) isWholeButFreed() bool {
	p := &s.process
	old := stack{runtime: s.runtime, end: p.heapEnd, freed: true}
	size, err := s.mem.Word(p.heapEnd - word)
	if err != nil || size == 0 || size%word != 0 || s.isMapped(size) || old.returns(p.stop, func(_, _ target.Addr) {}) != nil {
		return false
	}
	s.stack = old
	return true
}

func (r *runtime) isMapped(addr target.Addr) bool {
	_, mapped := r.space.Mapping(addr)
	return mapped
}

// endBefore finds the end of a stack whose block has given back the pages that it no longer
// needs. If there are two exit addresses, one is stale, and nothing tells which.
func (s *stepper) endBefore(limit target.Addr) (found target.Addr, err error) {
	const rounding = 16<<10 + 64 // of the block's size, and the allocator's own words
	read := s.mem.Reader()
	for end := limit; limit-end < rounding && end > s.process.heap && read.Err() == nil; end -= word {
		if read.Word(end-word) != s.code().exit {
			continue
		} else if found != 0 {
			return 0, errMoving
		}
		found = end
	}
	if found == 0 {
		read.Fail(errMoving)
	}
	return found, read.Err()
}

// isBeingShifted reports whether memmove is copying the stack over itself, which leaves one that looks whole.
func (s *stepper) isBeingShifted() bool {
	const reach = 512 // of one round of its loop
	pc, _ := s.Stopped.Get(s.Arch.PC)
	to, known := s.Stopped.Get(s.regDestination)
	module := s.space.Module(pc)
	return known && module != nil && module != s.emulator && s.process.stop-reach <= to && to < s.process.heapEnd && !s.afterSystemCall(pc)
}

func (r *runtime) afterSystemCall(pc target.Addr) bool {
	const size = 2
	for in := range r.instructions(pc-size, pc) {
		return in.IsSyscall
	}
	return false
}
