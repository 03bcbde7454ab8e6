package golang

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// maxThreads is above what the kernel allows a process.
const maxThreads = 1 << 22

// A thread is an m.
type thread struct {
	// systemSP is where the thread's own stack goes on when a goroutine changes to it.
	systemSP addr
	// current is the goroutine that it runs, and locked the only one that it may run. Either may be zero.
	current, locked addr
}

// A threadList finds threads by their stacks. err says why some may be missing.
type threadList struct {
	bySystemSP  map[addr]thread
	byGoroutine *decode.Index[addr, goroutineOn]
	err         error
}

// A goroutineOn is a goroutine that runs on a thread, or is locked to it.
type goroutineOn struct {
	thread
	stackHigh addr
}

func (r *runtime) threadList() threadList {
	return r.threads.Get(r.mem, func() threadList {
		l, in := r.layout(), r.mem.Reader()
		list := threadList{bySystemSP: map[addr]thread{}, byGoroutine: new(decode.Index[addr, goroutineOn])}
		for m := range in.List(in.Word(r.allMs(in)), l.m.next.At(in, 0), maxThreads) {
			list.add(l, in, m)
		}
		list.err = in.Err()
		return list
	})
}

func (list threadList) add(l *fields, in *target.Reader, m addr) {
	g0 := in.Word(l.m.g0.At(in, m))
	if g0 == 0 {
		return // a new one is listed before it has a stack
	}
	t := thread{in.Word(l.g.sp.At(in, g0)), in.Word(l.m.current.At(in, m)), in.Word(l.m.locked.At(in, m))}
	if in.Err() != nil {
		return
	}
	// An m that has served a thread of C's, and was given back, keeps its sp. It no longer has a stack.
	if in.Word(l.g.stackHigh.At(in, g0)) != 0 {
		list.bySystemSP[t.systemSP] = t
	}
	g := t.current
	if g == 0 {
		g = t.locked
	}
	if g != 0 {
		if low, high := in.Word(l.g.stackLow.At(in, g)), in.Word(l.g.stackHigh.At(in, g)); in.Err() == nil {
			list.byGoroutine.Add(low, high, goroutineOn{t, high})
		}
	}
}

// switchedAt returns the thread that has changed to its own stack at sp.
func (r *runtime) switchedAt(in *target.Reader, sp addr) thread {
	list := r.threadList()
	t, found := list.bySystemSP[sp]
	if !found {
		in.Fail(list.err)
		in.Failf("none of Go's threads has changed stacks at %v", sp)
	}
	return t
}

// threadOf returns the thread whose goroutine has sp in its stack.
func (r *runtime) threadOf(in *target.Reader, sp addr) goroutineOn {
	list := r.threadList()
	entry, found := list.byGoroutine.Find(sp)
	if !found {
		in.Fail(list.err)
		in.Failf("none of Go's threads has a goroutine whose stack holds %v", sp)
	}
	return entry.Value
}
