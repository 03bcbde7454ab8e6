package cpython

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// GreenThreads lists asyncio's tasks. A task's ID is its address, which is what id() gives.
func (r *runtime) GreenThreads(*unwind.Walker) ([]unwind.GreenThread, error) {
	tasks, incomplete := r.listTasks()
	threads, room := make([]unwind.GreenThread, 0, len(tasks)), limits.Frames
	for _, at := range tasks {
		thread, _, err := r.greenThread(at, &room)
		if err != nil && incomplete == nil {
			incomplete = fmt.Errorf("the task at %v cannot be read: %w", at, err)
		} else if err == nil && thread.ID != 0 {
			threads = append(threads, thread)
		}
	}
	return threads, incomplete
}

// GreenThreads says that there may be tasks.
func (unsupported) GreenThreads(*unwind.Walker) ([]unwind.GreenThread, error) {
	return nil, errors.New("asyncio's tasks cannot be listed, since this build is not supported")
}

// greenThread returns the zero thread for a task that has ended.
func (r *runtime) greenThread(at addr, room *int) (unwind.GreenThread, *chain, error) {
	in := r.heap.Reader()
	t := r.readTask(in, at)
	if !t.isPending || t.coroutine == 0 {
		return unwind.GreenThread{}, nil, in.Err()
	}
	thread, calls := unwind.GreenThread{ID: int(at), Name: r.taskName(in, t.name)}, r.readChain(t.coroutine, room)
	if calls.isRunning {
		thread.State = unwind.Running
		return thread, nil, in.Err()
	}
	thread.Status, thread.Frames = r.waitingStatus(in, t), new(unwind.Frames(calls.asFrames))
	// A task lets go of its waiter before it takes a step.
	if calls.isOpaque && t.waiter == 0 {
		thread.State = unwind.UnknownState
	}
	return thread, calls, in.Err()
}

// A rehearsedTask has all its pages in the cache, as long as those of its footprint do not change. The
// footprint leaves out the arguments, since the counts of references to None and its like change all the time.
type rehearsedTask struct {
	at        addr
	footprint target.Footprint
}

// PrefetchGreen implements unwind.Prefetcher.
func (r *runtime) PrefetchGreen(*unwind.Walker) {
	tasks, _ := r.listTasks()
	earlier, room := r.rehearsed, limits.Frames
	r.rehearsed = nil
	for _, at := range tasks {
		for len(earlier) > 0 && earlier[0].at < at {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0].at == at && r.mem.Unchanged(earlier[0].footprint) {
			continue
		}
		var calls *chain
		var err error
		footprint := r.mem.Footprint(func() { _, calls, err = r.greenThread(at, &room) })
		isWhole := (calls == nil || calls.prefetch()) && err == nil
		if isWhole && r.mem.Rehearsing() {
			r.rehearsed = append(r.rehearsed, rehearsedTask{at, footprint})
		}
	}
}
