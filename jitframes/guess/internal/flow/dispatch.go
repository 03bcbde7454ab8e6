package flow

import (
	"math"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxDispatchRounds bounds the calls that are passed on the way to a dispatch.
const maxDispatchRounds = 8

// A Dispatch is a jump to unknown code, as an interpreter makes to its next handler.
type Dispatch struct {
	*Arrival
	// Through is the pointer that the jump reads, if a callee-saved register holds it.
	Through *isa.Operand
}

// dispatch returns the unknown jump that has the most on the stack, or nil.
func (s *search) dispatch() *end { return s.dispatchWithin(0, math.MaxUint64) }

func (s *search) dispatchWithin(low, high target.Addr) (deepest *end) {
	for _, end := range s.sortedEnds() {
		isUnknownJump := end.control == isa.Jump && end.layout == nil
		if isUnknownJump && low <= end.pc && end.pc < high && (deepest == nil || end.sp().offset < deepest.sp().offset) {
			deepest = end
		}
	}
	return deepest
}

func (s *search) firstDispatch() *Dispatch {
	for s.settle() {
		if end := s.dispatch(); end != nil {
			// Any register may be changed by the code to which it leads.
			return &Dispatch{&Arrival{State: end.State, written: s.Arch.Preserved}, end.through}
		}
		if s.round == maxDispatchRounds || !s.passCalls() {
			break
		}
	}
	return nil
}

// DispatchOf returns the first dispatch of the native function at entry, or nil.
func (c *Code) DispatchOf(entry target.Addr) *Dispatch {
	s := c.searchFrom(Entry{entry, true}, Site{})
	s.staysNative = true
	return s.firstDispatch()
}

// DispatchAfter returns the first dispatch that a frame at site comes to, or nil.
func (c *Code) DispatchAfter(site Site) *Dispatch {
	return c.search(site.PC, newState(c.Arch)).firstDispatch()
}
