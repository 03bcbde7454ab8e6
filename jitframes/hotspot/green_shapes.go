package hotspot

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// A JVM may have a million virtual threads, and stands still while they are read.
// But most wait at the same places, and most have not run since the rehearsal.

// maxShapeDepth is the number of frames up to which equal stacks are looked for.
const maxShapeDepth = 256

// maxThreadsWithVariables is the most threads whose stacks are each read, for their variables, when values are wanted.
const maxThreadsWithVariables = 10_000

// A greenList reads threads in the order of their addresses.
type greenList struct {
	// shapes numbers the stacks from 1, by the words that tell frames apart.
	shapes    map[string]int
	rehearsed []listedThread
	// Scratch space.
	key   []byte
	frame frame
}

type listedThread struct {
	virtualThread
	at addr
	// shape is zero for a stack that is deep or damaged.
	shape     int
	footprint target.Footprint
}

func (l *greenList) rehearse(h objects, states map[uint32]unwind.Status, all []heap.Object) {
	l.rehearsed = make([]listedThread, 0, len(all))
	for _, object := range all {
		var thread listedThread
		var err error
		footprint := h.r.mem.Footprint(func() { thread, err = l.read(h, states, object) })
		if thread.footprint = footprint; err == nil && thread.shape != 0 {
			l.rehearsed = append(l.rehearsed, thread)
		}
	}
}

// readAll leaves out the threads that have ended or cannot be read.
func (l *greenList) readAll(h objects, states map[uint32]unwind.Status, all []heap.Object) (threads []unwind.GreenThread, incomplete error) {
	threads = make([]unwind.GreenThread, 0, len(all))
	framesOfShape := map[int]*unwind.Frames{}
	withVariables := h.r.space.Values && len(all) <= maxThreadsWithVariables
	for _, object := range all {
		thread, err := l.readIfChanged(h, states, object)
		if err != nil {
			incomplete = cmp.Or(incomplete, fmt.Errorf("the virtual thread at %v cannot be read: %w", object.At, err))
		}
		if err != nil || thread.ended {
			continue
		}
		if thread.State != unwind.Running {
			if thread.Frames = framesOfShape[thread.shape]; thread.Frames == nil || thread.shape == 0 || withVariables {
				thread.Frames = h.r.framesOf(thread.continuation, withVariables)
				framesOfShape[thread.shape] = thread.Frames
			}
			thread.Status = h.r.withOwner(wait{thread.Status, thread.monitor, thread.lock}, owner{virtual: thread.ID}, *thread.Frames)
		}
		threads = append(threads, thread.GreenThread)
	}
	return threads, incomplete
}

func (l *greenList) readIfChanged(h objects, states map[uint32]unwind.Status, object heap.Object) (listedThread, error) {
	for len(l.rehearsed) > 0 && l.rehearsed[0].at < object.At {
		l.rehearsed = l.rehearsed[1:]
	}
	if len(l.rehearsed) > 0 && l.rehearsed[0].at == object.At && h.r.mem.Unchanged(l.rehearsed[0].footprint) {
		return l.rehearsed[0], nil
	}
	return l.read(h, states, object)
}

func (l *greenList) read(h objects, states map[uint32]unwind.Status, object heap.Object) (listedThread, error) {
	h.Reset()
	thread := listedThread{virtualThread: h.virtualThread(states, object), at: object.At}
	err := h.Err()
	// Damage to the stack is for its own walk to tell.
	thread.shape = l.shapeOf(h, thread.continuation)
	return thread, err
}

func (l *greenList) shapeOf(h objects, continuation heap.Object) int {
	l.key = l.key[:0]
	depth := 0
	add := func(word addr) { l.key = binary.LittleEndian.AppendUint64(l.key, uint64(word)) }
	complete := h.walkChunks(continuation, &l.frame, func(f *frame) bool {
		if add(f.pc); f.kind == interpretedFrame {
			add(f.method)
			add(f.bcp)
		} else if f.deoptimised {
			add(0)
		}
		depth++
		return depth < maxShapeDepth
	})
	if !complete {
		return 0
	}
	shape := l.shapes[string(l.key)]
	if shape == 0 {
		shape = len(l.shapes) + 1
		l.shapes[string(l.key)] = shape
	}
	return shape
}

func (r *runtime) framesOf(continuation heap.Object, withVariables bool) *unwind.Frames {
	return new(unwind.Frames(func(yield func(*unwind.Frame) bool) error {
		return r.frozenFrames(continuation, func(f *frame) bool {
			f.namesOnly = !withVariables
			return yield(&unwind.Frame{PC: f.pc, SP: f.sp, Via: unwind.ViaRuntime, Runtime: r, Activation: f})
		})
	}))
}
