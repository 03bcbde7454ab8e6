package unwind

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A Step works out the caller of one frame. The caller starts with no register
// known but the thread pointer, and needs at least a pc and an sp.
type Step struct {
	// Frame is the frame being unwound. The step sets its CFA and Start.
	Frame  *Frame
	Arch   *target.Arch
	Mem    *target.Memory
	Thread Thread
	// Inner is what the same Unwinder returned for its last frame in this walk, or nil.
	// It brings what one step learns about later frames. Other frames may lie between.
	Inner Activation
	// Stopped has the registers of the last interrupted frame, for code that
	// is moving a runtime's state and has a part of it nowhere else.
	Stopped target.Registers

	caller *target.Registers
	// callerInterrupted is set by InterruptCaller.
	callerInterrupted bool
	// unstopped is nil unless the walk is of a thread that was not stopped.
	unstopped *Walker
	// trace is nil unless the user asked for an explanation.
	trace *Trace
	// vectorLength is zero until a frame with SVE vectors has shown it.
	vectorLength vectorLength
}

// A Thread is the one whose stack is walked. What is unknown is zero.
type Thread struct {
	// ID is the kernel's, as jitbt sees it. A process in a container knows another.
	ID int
	// Pointer leads to its thread-local storage.
	Pointer target.Addr
}

// ThreadOf returns the thread that has these registers.
func ThreadOf(arch *target.Arch, id int, regs *target.Registers) Thread {
	pointer, _ := regs.Get(arch.TLS)
	return Thread{id, pointer}
}

// A Trace explains one step.
type Trace struct {
	Notes []string
	// Origins says where each of the caller's registers came from.
	Origins [target.MaxRegs]string
}

// ErrNotRecovered ends the error of a step that needs an unknown register.
var ErrNotRecovered = errors.New("which was not recovered")

// Need returns a register of the frame, without which its caller cannot be found.
func (s *Step) Need(reg target.Reg) (target.Addr, error) {
	if s.unstopped != nil && reg == s.Arch.FP {
		s.FindFP(s.Frame.Start)
	}
	value, known := s.Frame.Regs.Get(reg)
	if !known {
		return 0, s.lacking(reg)
	}
	return value, nil
}

func (s *Step) lacking(reg target.Reg) error {
	return fmt.Errorf("the frame at %v needs %s, %w", s.Frame.PC, s.Arch.Names[reg], ErrNotRecovered)
}

// Set gives the caller a computed register.
func (s *Step) Set(reg target.Reg, value target.Addr) {
	s.caller.Set(reg, value)
	if s.trace != nil {
		s.trace.Origins[reg] = "computed"
	}
}

// SetFrom gives the caller those of wanted that regs knows, as after running code ahead.
func (s *Step) SetFrom(regs *target.Registers, wanted target.RegSet) {
	for reg := range (wanted & regs.Known()).All() {
		value, _ := regs.Get(reg)
		s.Set(reg, value)
	}
}

// SetCaller gives the caller what a simulation has found.
func (s *Step) SetCaller(c machine.CallerState) {
	s.SetFrom(&c.Regs, c.Regs.Known())
	s.Set(s.Arch.PC, c.PC)
	s.Set(s.Arch.SP, c.SP)
}

// Load gives the caller a register that is saved at addr. If that cannot be
// read the register stays unknown.
func (s *Step) Load(reg target.Reg, addr target.Addr) error {
	value, err := s.Mem.ProbeWord(addr)
	if err != nil {
		s.Forget(reg)
		return err
	}
	s.SetSaved(reg, value, addr)
	return nil
}

// Restore is Load for a register without which the walk can go on.
func (s *Step) Restore(reg target.Reg, addr target.Addr) { _ = s.Load(reg, addr) }

// Forget makes one of the caller's registers unknown again.
func (s *Step) Forget(reg target.Reg) { s.caller.Forget(target.SetOf(reg)) }

// SetSaved is Load for a value that has already been read from addr.
func (s *Step) SetSaved(reg target.Reg, value, addr target.Addr) {
	s.caller.Set(reg, value)
	if s.trace != nil {
		s.trace.Origins[reg] = fmt.Sprintf("saved at %v", addr)
	}
}

// Keep passes on those of regs that the frame knows, as it did not change them.
func (s *Step) Keep(regs target.RegSet) {
	for reg := range (regs & s.Frame.Regs.Known()).All() {
		value, _ := s.Frame.Regs.Get(reg)
		s.caller.Set(reg, value)
		if s.trace != nil {
			s.trace.Origins[reg] = "unchanged"
		}
	}
}

// loadSlots gives the caller the registers saved around base. Only losing the pc is an error.
func (s *Step) loadSlots(base target.Addr, slots []machine.Slot) error {
	for _, slot := range slots {
		if err := s.Load(slot.Reg, base.Add(slot.Offset)); err != nil && slot.Reg == s.Arch.PC {
			return err
		}
	}
	return nil
}

// Return sets the caller's pc and sp as popping the return address at slot would.
func (s *Step) Return(slot target.Addr) error {
	s.Set(s.Arch.SP, slot+target.WordSize)
	return s.Load(s.Arch.PC, slot)
}

// InterruptCaller says that the caller has made no call: its pc is the next instruction to run.
func (s *Step) InterruptCaller() { s.callerInterrupted = true }

// Tracing reports whether notes are wanted. Ask first on a hot path, since
// passing arguments to Notef allocates.
func (s *Step) Tracing() bool { return s.trace != nil }

// Notef adds a line to what "jitbt explain" says about this step.
func (s *Step) Notef(format string, args ...any) {
	if s.trace != nil {
		s.trace.Notes = append(s.trace.Notes, fmt.Sprintf(format, args...))
	}
}

// reset forgets what a way of unwinding that declined had set.
func (s *Step) reset() {
	s.caller.Forget(s.caller.Known())
	s.callerInterrupted = false
	s.Frame.CFA, s.Frame.SecondCFA, s.Frame.Start, s.Frame.Activation = 0, 0, 0, nil
	s.Keep(target.SetOf(s.Arch.TLS))
}
