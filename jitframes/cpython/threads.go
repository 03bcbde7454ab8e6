package cpython

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// threadStates are those of all interpreters, at one stop.
type threadStates struct {
	all []addr
	// A state records the thread that made it, but another may be running it. Its innermost anchor tells.
	byMaker  map[addr][]addr
	byAnchor decode.Index[addr, addr]
	// err says why some may be missing.
	err error
}

func (r *runtime) threadStates() *threadStates {
	return r.threads.Get(r.mem, func() *threadStates {
		l, in, states := r.layout, r.heap.Reader(), &threadStates{byMaker: map[addr][]addr{}}
		for interpreter := range r.eachInterpreter(in) {
			for state := range r.statesIn(in, interpreter, limits.Threads-len(states.all)) {
				maker := in.Field(state, l.Thread.ID)
				states.all, states.byMaker[maker] = append(states.all, state), append(states.byMaker[maker], state)
				// What cannot be read of a state is told to its own thread.
				_ = r.mem.Probe(func() {
					if anchor := r.innermostAnchor(state); anchor != 0 {
						states.byAnchor.Add(anchor, anchor+1, state)
					}
				})
			}
		}
		states.err = in.Err()
		return states
	})
}

// of lists a thread's states. On x86-64, pthread_self is the thread pointer.
func (t *threadStates) of(thread unwind.Thread, stack unwind.StackRest) (states []addr) {
	if thread.Pointer != 0 {
		states = slices.Clone(t.byMaker[thread.Pointer])
	}
	for e, ok := t.byAnchor.Last(stack.High - 1); ok && stack.Contains(e.Start); e, ok = t.byAnchor.Last(e.Start - 1) {
		if !slices.Contains(states, e.Value) {
			states = append(states, e.Value)
		}
	}
	return states
}

//lint:ignore ST1005 Python is a name.
var errShutDown = errors.New("Python is shutting down, and has freed this thread's frames")

// Runs implements unwind.Interpreter.
func (r *runtime) Runs(thread unwind.Thread, stack unwind.StackRest) []unwind.Run {
	return r.runsOfThread(thread, stack, func(state addr) ([]run, error) { return r.runsOf(state, nil) })
}

func (r *runtime) runsOfThread(thread unwind.Thread, stack unwind.StackRest, runsOf func(state addr) ([]run, error)) (runs []unwind.Run) {
	states, unlisted := r.statesOf(thread, stack)
	r.listed = listedRuns{thread: thread, generation: r.mem.Generation()}
	for _, state := range states {
		found, err := runsOf(state)
		r.listed.runs = append(r.listed.runs, found...)
		for _, run := range found {
			runs = append(runs, unwind.Run{Anchor: run.anchor, Calls: func(host *unwind.Frame) []unwind.Call {
				return r.calls(run, r.mayLag(run, host))
			}})
		}
		if err != nil {
			runs = append(runs, unwind.UnreadRun(runtimeName, lastAnchor(runs, stack), err))
		}
	}
	if len(states) > 1 {
		slices.SortStableFunc(runs, func(a, b unwind.Run) int { return cmp.Compare(a.Anchor, b.Anchor) })
	}
	if unlisted != nil {
		runs = append(runs, unwind.UnreadRun(runtimeName, lastAnchor(runs, stack), unlisted))
	} else if states == nil && r.wasShutDown(stack) {
		runs = append(runs, unwind.UnreadRun(runtimeName, stack.Low, errShutDown))
	}
	return runs
}

// lastAnchor is where to say that further calls are unknown.
func lastAnchor(runs []unwind.Run, stack unwind.StackRest) addr {
	if len(runs) == 0 {
		return stack.Low
	}
	return runs[len(runs)-1].Anchor
}

// wasShutDown reports whether a thread that has no state may still be in the evaluation loop, as a daemon thread stays.
func (r *runtime) wasShutDown(stack unwind.StackRest) bool {
	const maxSearch = 64 << 10
	in := r.heap.Reader()
	if in.Field(r.state, r.layout.Runtime.Finalizing) == 0 {
		return false
	}
	loop, _ := r.module.Lookup(loopName)
	for at := stack.Low &^ (target.WordSize - 1); at < min(stack.High, stack.Low+maxSearch) && in.Err() == nil; at += target.WordSize {
		if ret := in.Word(at); ret > loop.Addr && loop.Contains(ret) {
			return true
		}
	}
	return false
}

// eachInterpreter yields the newest first.
func (r *runtime) eachInterpreter(in heap.Reader) iter.Seq[addr] {
	return in.List(in.Field(r.state, r.layout.Runtime.Interpreters), r.layout.Interpreter.Next.At(in.Reader, 0), limits.Threads)
}

// statesIn yields an interpreter's thread states.
func (r *runtime) statesIn(in heap.Reader, interpreter addr, limit int) iter.Seq[addr] {
	return in.List(in.Field(interpreter, r.layout.Interpreter.Threads), r.layout.Thread.Next.At(in.Reader, 0), limit)
}
