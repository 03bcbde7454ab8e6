package golang

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The states of a goroutine. While the collector scans its stack, scanBit is set too.
const (
	gIdle, gRunnable, gRunning, gSyscall, gWaiting = 0, 1, 2, 3, 4
	gDead, gCopying, gPreempted                    = 6, 8, 9
	gLeaked, gAwaitsCallback                       = 10, 11
	scanBit                                        = 0x1000
)

// maxGoroutines is more than fit in 32 GB, and maxChannels is the most cases that a select can have.
const maxGoroutines, maxChannels = 1 << 24, 1 << 16

// plausibleGoroutines is the most for which room is made before any is read.
const plausibleGoroutines = 1 << 17

// GreenThreads lists the goroutines, the runtime's own among them.
func (r *runtime) GreenThreads(walker *unwind.Walker) (threads []unwind.GreenThread, incomplete error) {
	list, count, err := r.goroutines()
	if err != nil {
		return nil, err
	}
	in, stacks := r.mem.Reader(), &sharedStacks{runtime: r, walker: walker, byPCs: map[string]*unwind.Frames{}}
	threads = make([]unwind.GreenThread, 0, min(count, plausibleGoroutines))
	for i := range count {
		g := in.Word(list + i*target.WordSize)
		if in.Err() != nil {
			return threads, cmp.Or(incomplete, in.Err())
		}
		thread, saved, exists := r.readGoroutine(in, g)
		if incomplete = cmp.Or(incomplete, in.Err()); exists && in.Err() == nil {
			if thread.State != unwind.Running {
				thread.Frames = stacks.of(saved)
			}
			threads = append(threads, thread)
		}
		in.Reset()
	}
	return threads, incomplete
}

// goroutines returns the array of every g. It is empty in a plugin, whose goroutines are the program's.
func (r *runtime) goroutines() (list, count addr, err error) {
	if r.info.Unsupported != "" {
		return 0, 0, errors.New(r.info.Unsupported)
	}
	if err := r.findText(); err != nil || r.text.isPlugin {
		return 0, 0, err
	}
	in := r.mem.Reader()
	slice := r.allGs(in)
	if list, count = in.Word(slice), in.Word(slice+target.WordSize); count > min(in.Word(slice+2*target.WordSize), maxGoroutines) {
		in.Failf("their list is said to hold %d", count)
	}
	return list, count, in.Err()
}

// A savedPlace is where a goroutine will go on.
type savedPlace struct{ pc, sp addr }

func (r *runtime) readGoroutine(in *target.Reader, g addr) (thread unwind.GreenThread, saved savedPlace, exists bool) {
	l := r.layout()
	thread.ID = int(in.U64(l.g.id.At(in, g)))
	saved = savedPlace{in.Word(l.g.pc.At(in, g)), in.Word(l.g.sp.At(in, g))}
	switch state := in.U32(l.g.status.At(in, g)) &^ scanBit; state {
	case gIdle, gDead, gAwaitsCallback:
		return thread, saved, false
	case gRunning, gCopying:
		thread.State = unwind.Running
	case gRunnable, gPreempted:
		thread.State = unwind.Runnable
	case gSyscall:
		thread.State, thread.Reason = unwind.Blocked, "syscall"
		saved = savedPlace{in.Word(l.g.syscallPC.At(in, g)), in.Word(l.g.syscallSP.At(in, g))}
	case gWaiting, gLeaked:
		thread.State, thread.Reason, thread.Objects = unwind.Blocked, r.waitReason(in.U8(l.g.waitReason.At(in, g))), r.channels(in, g)
	default:
		in.Failf("the goroutine at %v is in the unknown state %d", g, state)
	}
	// For a moment before and after a switch, only its thread has its place.
	if saved.sp == 0 && in.Word(l.g.m.At(in, g)) != 0 {
		thread.Status = unwind.Status{State: unwind.Running}
	} else if low, high := in.Word(l.g.stackLow.At(in, g)), in.Word(l.g.stackHigh.At(in, g)); saved.sp < low || saved.sp > high {
		saved.sp = 0
	}
	return thread, saved, true
}

// channels lists those on which a goroutine waits.
func (r *runtime) channels(in *target.Reader, g addr) (channels []addr) {
	l := r.layout()
	var ring target.RingCheck
	for wait := in.Word(l.g.firstWait.At(in, g)); wait != 0; wait = in.Word(l.wait.next.At(in, wait)) {
		if ring.Overruns(wait, maxChannels) {
			return nil
		}
		if channel := in.Word(l.wait.channel.At(in, wait)); channel != 0 {
			channels = append(channels, channel)
		}
	}
	return slices.Compact(channels) // a select keeps them in the order of their addresses
}

func (r *runtime) walkFrom(walker *unwind.Walker, saved savedPlace, yield func(*unwind.Frame) bool) error {
	if saved.sp == 0 {
		return errors.New("the goroutine's saved sp is not in its stack")
	}
	// One that has never run stands at the entry of its function.
	at := r.placeOf(saved.pc)
	var regs target.Registers
	regs.Set(r.space.Arch.PC, saved.pc)
	regs.Set(r.space.Arch.SP, saved.sp)
	return walker.Start(regs, at != nil && at.start == saved.pc).Frames(yield)
}
