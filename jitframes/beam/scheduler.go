package beam

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// loopAlignment is what process_main rounds its sp down to, keeping no record of the old one.
	loopAlignment = 64
	// maxKeys is more pthread keys than are made before the emulator's.
	maxKeys = 64

	// The function of a scheduler's thread has a message for when its loop returns, within messageReach bytes of the call.
	normalMessage = "Scheduler thread number"
	dirtyMessage  = "Dirty CPU scheduler thread number"
	messageReach  = 64
)

var errNoScheduler = errors.New("the thread has no scheduler's data")

// schedulerOf finds a thread's data, which names the thread in turn. regs may point at it, and may be nil.
func (r *runtime) schedulerOf(thread unwind.Thread, regs *target.Registers) (data target.Addr, err error) {
	self := r.space.Pthreads().Self(thread.Pointer)
	if self == 0 {
		return 0, errors.New("the thread pointer is unknown")
	}
	fits := func(candidate target.Addr) bool {
		read := r.mem.Reader()
		data = candidate
		return candidate != 0 && read.Word(r.fields.dataThread.At(read, candidate)) == self
	}
	found := false
	fault := r.mem.Probe(func() {
		for key := uint32(0); key < maxKeys && !found && err == nil; key++ {
			var value target.Addr
			value, err = r.space.ThreadSpecific(thread.Pointer, key)
			found = err == nil && fits(value) && r.isScheduler(value)
		}
		for reg := range r.space.Arch.Preserved.All() {
			if regs != nil && !found {
				value, _ := regs.Get(reg)
				found = fits(value) && r.isScheduler(value)
			}
		}
	})
	if found {
		return data, nil
	}
	r.mem.NoteFault(fault)
	return 0, cmp.Or(fault, err, errNoScheduler)
}

func (r *runtime) isScheduler(data target.Addr) bool {
	read := r.mem.Reader()
	registers, current := read.Word(r.fields.dataRegisters.At(read, data)), read.Word(r.fields.dataProcess.At(read, data))
	return registers%loopAlignment == 0 && current%word == 0 && read.Err() == nil
}

// scheduledProcess returns the process that a thread works on, or zero.
func (r *runtime) scheduledProcess(thread unwind.Thread, regs *target.Registers) (target.Addr, error) {
	data, err := r.schedulerOf(thread, regs)
	read := r.mem.Reader()
	read.Fail(err)
	return read.Word(r.fields.dataProcess.At(read, data)), read.Err()
}

// ThreadName implements unwind.ThreadNamer. A scheduler is called after the process that it runs.
func (r *runtime) ThreadName(thread unwind.Thread) string {
	if r.info.Unsupported != "" {
		return ""
	}
	addr, err := r.scheduledProcess(thread, nil)
	if err != nil || addr == 0 || r.ready() != nil {
		return ""
	}
	read := r.mem.Reader()
	p, err := r.processAt(addr)
	read.Fail(err)
	table, name := r.readProcessTable(read), r.registeredName(read, &p)
	// A match specification runs in a process that is made up.
	if r.slotOf(read, p.pid, table) != addr || read.Err() != nil {
		return ""
	}
	return strings.TrimSpace(r.pidText(r.numberOf(p.pid, table)) + " " + name)
}

// findFoot returns the lowest address of process_main's frame.
func (s *stepper) findFoot() (target.Addr, error) {
	read, regs := s.mem.Reader(), &s.Frame.Regs
	centre := target.Addr(s.fields.loopCentre.Get(read))
	if s.at.kind == schedulerLoop && s.Frame.Interrupted {
		// Its first instructions have yet to set the register.
		if next := machine.First(s.Arch, s.mem, *regs, machine.Calls|machine.Jumps|machine.JumpsThrough); next != nil {
			regs = &next.Regs
		}
	}
	if !regs.Known().Has(s.regScheduler) {
		if data, err := s.schedulerOf(s.Thread, nil); err == nil {
			if foot := read.Word(s.fields.dataRegisters.At(read, data)); read.Err() == nil {
				regs.Set(s.regScheduler, foot+centre)
			}
		} else if s.at.kind == schedulerLoop && !s.Frame.Interrupted {
			regs.Set(s.regScheduler, s.Frame.SP+centre)
		}
	}
	if value, known := regs.Get(s.regScheduler); known {
		return value - centre, nil
	}
	return s.Need(s.regScheduler)
}

// A schedulerReturn is what is known of a word that may be the return address of process_main.
type schedulerReturn struct {
	is bool
	// framePointers are the places to which the caller's may point, as process_main does not save it.
	framePointers []machine.FramePointer
}

// returnToScheduler makes the function of the scheduler's thread the caller.
func (s *stepper) returnToScheduler() error {
	s.Frame.SecondCFA = s.process.top()
	if s.dirtyCaller != nil {
		s.SetCaller(*s.dirtyCaller)
		return nil
	}
	read := s.mem.Reader()
	lowest := s.fields.loopSize.At(read, s.foot)
	for slot := lowest; slot < lowest+loopAlignment && read.Err() == nil; slot += word {
		if found := s.schedulerReturnAt(read.Word(slot)); found.is {
			if len(found.framePointers) == 1 {
				s.Set(s.Arch.FP, (slot + word).Add(found.framePointers[0].AboveSP))
			}
			s.Notef("the return address of process_main is at %v", slot)
			return s.Return(slot)
		}
	}
	read.Failf("the return address of the scheduler's loop is not at %v (corrupt stack?)", lowest)
	return read.Err()
}

// schedulerReturnAt tells the true return address from the stale ones beside it.
func (r *runtime) schedulerReturnAt(pc target.Addr) schedulerReturn {
	found, known := r.schedulerReturns[pc]
	if known || !r.emulator.HasCode(pc) {
		return found
	}
	fault := r.mem.TrackReadFaults(func() {
		if _, ok := unwind.FollowsCall(r.space, pc); ok && r.leadsTo(normalMessage, pc) {
			found = schedulerReturn{true, r.framePointersAt(pc)}
		}
	})
	if fault == nil {
		r.schedulerReturns[pc] = found
	}
	return found
}

// leadsTo reports whether the code at pc passes a message to a function.
func (r *runtime) leadsTo(message string, pc target.Addr) bool {
	for addr := range r.constants(pc, pc+messageReach) {
		if string(r.mem.Reader().Bytes(addr, len(message))) == message {
			return true
		}
	}
	return false
}

func (r *runtime) framePointersAt(ret target.Addr) []machine.FramePointer {
	code, ok := r.functionAround(ret - 1)
	if !ok {
		return nil
	}
	return machine.For(r.space.Arch, r.mem).FramePointers(ret, false, code.Start, code.End)
}

// nativeCaller unwinds one frame by its call frame information alone.
func (r *runtime) nativeCaller(regs target.Registers, interrupted bool) (machine.CallerState, error) {
	walk := (&unwind.Walker{Space: r.space}).Start(regs, interrupted)
	if !walk.Next() || walk.Caller() == nil {
		return machine.CallerState{}, cmp.Or(walk.Err(), fmt.Errorf("the frame at %v has no caller", walk.Frame().PC))
	}
	caller := walk.Caller()
	return machine.CallerState{PC: caller.PC, SP: caller.SP, Regs: caller.Regs}, nil
}

// Resume implements unwind.Resumer. All calls of C start at the foot of the scheduler's frame, and a
// thread's own data lies at the top of its stack.
func (r *runtime) Resume(rest unwind.StackRest, inner unwind.Activation) (unwind.Resumption, bool) {
	if inner != nil || r.ready() != nil {
		return unwind.Resumption{}, false
	}
	data, err := r.schedulerOf(unwind.Thread{Pointer: rest.High}, nil)
	read := r.mem.Reader()
	read.Fail(err)
	foot := read.Word(r.fields.dataRegisters.At(read, data))
	if !rest.Contains(foot) {
		return r.resumeDirty(rest)
	}
	return unwind.Resumption{PC: read.Word(foot - word), SP: foot}, read.Err() == nil
}
