package beam

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// GreenThreads lists the Erlang processes.
func (r *runtime) GreenThreads(*unwind.Walker) ([]unwind.GreenThread, error) {
	if err := r.ready(); err != nil {
		return nil, err
	}
	read := r.mem.Reader()
	table := r.readProcessTable(read)
	if read.Err() != nil {
		return nil, read.Err()
	}
	addrs, incomplete := r.allProcesses(table)
	if err := limits.Afford(len(addrs) * threadCost); err != nil {
		return nil, err
	}
	threads, stacks := make([]unwind.GreenThread, 0, len(addrs)), sharedStacks{known: map[string]*unwind.Frames{}}
	for _, addr := range addrs {
		p, err := r.processAt(addr)
		read.Reset()
		read.Fail(err)
		isNew := r.isBeingSpawned(read, &p)
		if incomplete = cmp.Or(incomplete, read.Err()); read.Err() != nil || p.state&freeFlag != 0 {
			continue
		}
		thread := unwind.GreenThread{ID: r.numberOf(p.pid, table), Status: unwind.Status{State: unwind.Runnable, Note: "it is being spawned"}}
		if !isNew {
			r.describe(&thread, &p, &stacks)
		}
		threads = append(threads, thread)
	}
	return threads, incomplete
}

func (r *runtime) describe(thread *unwind.GreenThread, p *process, stacks *sharedStacks) {
	read := r.mem.Reader()
	thread.Status = r.statusOf(p)
	if name := r.registeredName(read, p); read.Err() == nil {
		thread.Name = name
	} else {
		thread.Note = "its registered name is unknown: " + read.Err().Error()
	}
	if thread.State != unwind.Running && !p.hasEnded() {
		thread.Frames = stacks.of(r, p)
	}
}

// threadCost is about how many bytes one process takes in a list.
const threadCost = 512

// allProcesses returns them in the order of their addresses, in which they are quickest to read.
func (r *runtime) allProcesses(table processTable) (addrs []target.Addr, incomplete error) {
	const maxFailures = 64
	end, failures := table.slots+target.Addr(table.size)*word, 0
	for at := table.slots; at < end && failures < maxFailures; {
		size := min(target.PageSize-at%target.PageSize, end-at)
		slots, err := r.mem.Bytes(at, int(size))
		if at += size; err != nil {
			incomplete, failures = cmp.Or(incomplete, err), failures+1
		}
		for ; len(slots) >= word; slots = slots[word:] {
			// A slot that is taken for a new process points at a constant.
			if addr := target.Addr(binary.LittleEndian.Uint64(slots)); addr != 0 && !r.emulator.Contains(addr) {
				addrs = append(addrs, addr)
			}
		}
	}
	slices.Sort(addrs)
	return slices.Compact(addrs), incomplete
}

// statusOf calls a process running as long as a scheduler works on it, even if it has been suspended or killed.
func (r *runtime) statusOf(p *process) unwind.Status {
	switch {
	case p.state&(runningFlags|collectingFlag) != 0:
		return unwind.Status{State: unwind.Running}
	case p.hasEnded():
		return unwind.Status{State: unwind.Runnable, Note: "it is exiting"}
	case p.state&suspendedFlag != 0:
		return unwind.Status{State: unwind.Blocked, Reason: "suspension"}
	case p.state&activeFlags != 0:
		return unwind.Status{State: unwind.Runnable}
	}
	switch r.placeOf(p.resume).kind {
	case unlisted:
		return unwind.Status{State: unwind.Blocked}
	case stub:
		return unwind.Status{State: unwind.Blocked, Reason: "hibernation"}
	}
	return unwind.Status{State: unwind.Blocked, Reason: "receive"}
}

// sharedStacks gives processes with the same calls the same frames, so that those are named once.
type sharedStacks struct {
	known map[string]*unwind.Frames
	key   []byte
}

func (s *sharedStacks) of(r *runtime, p *process) *unwind.Frames {
	s.key = s.key[:0]
	state, err := s.read(r, p)
	size := len(s.key)
	s.key = binary.LittleEndian.AppendUint64(s.key, uint64(state.pc))
	if err != nil || state.awaits.name != 0 {
		s.key = fmt.Append(s.key, state.awaits, err)
	}
	frames := s.known[string(s.key)]
	if frames == nil {
		key := string(s.key)
		frames = new(r.parkedFrames(state, key[:size], err))
		s.known[key] = frames
	}
	return frames
}

// read puts a process's return addresses in the key.
func (s *sharedStacks) read(r *runtime, p *process) (parked, error) {
	state, err := r.parkedAt(p.resume)
	if err != nil {
		return parked{}, err
	}
	own, err := r.stackOf(p, p.stop)
	if err != nil {
		return state, err
	}
	return state, own.returns(p.stop, func(_, pc target.Addr) {
		// One more than can be shown, so that the cut is reported.
		if len(s.key) <= limits.Frames*word {
			s.key = binary.LittleEndian.AppendUint64(s.key, uint64(pc))
		}
	})
}

// parkedFrames yields the place at which a process goes on, and then one frame for each return address.
func (r *runtime) parkedFrames(state parked, returns string, stop error) unwind.Frames {
	return func(yield func(*unwind.Frame) bool) error {
		found := &activation{runtime: r, site: site{pc: state.pc}, awaits: state.awaits}
		frame := unwind.Frame{PC: state.pc, Interrupted: true, Via: unwind.ViaRuntime, Runtime: r, Activation: found}
		if state.pc != 0 && !yield(&frame) {
			return nil
		}
		for rest := returns; rest != ""; rest, found.awaits = rest[word:], (builtin{}) {
			frame.PC, frame.Interrupted = target.Addr(binary.LittleEndian.Uint64([]byte(rest[:word]))), false
			if found.pc = frame.LookupPC(); !yield(&frame) {
				return nil
			}
		}
		return stop
	}
}
