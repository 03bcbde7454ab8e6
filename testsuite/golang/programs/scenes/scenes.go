//go:build ignore

// Each scene blocks a thread of its own, and first prints Go's trace of it. When all are
// blocked, the program prints Go's trace of every goroutine, and waits for its input to end.
package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

var (
	scenes   = []func(){inlined, panicked, grown, parked}
	reported sync.WaitGroup
	never    = make(chan int)
	other    = make(chan int)
	sink     int
)

// report prints its callers as a WANT file has them. It must be on the same line as the call that blocks.
//
//go:noinline
func report(scene string) {
	pcs := make([]uintptr, 200)
	text := fmt.Sprintf("scene %s %d\n", scene, syscall.Gettid())
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		tags := "go"
		if f.Func == nil {
			tags += ", inlined"
		}
		text += fmt.Sprintf("%s [%s] %s:%d\n", f.Function, tags, filepath.Base(f.File), f.Line)
	}
	os.Stderr.WriteString(text + "\n")
	reported.Done()
}

//go:noinline
func block() {
	var one byte
	syscall.Syscall(syscall.SYS_READ, 0, uintptr(unsafe.Pointer(&one)), 1)
}

type box[T any] struct{ content T }

//go:noinline
func (b *box[T]) open() { func() { report("inlined"); block() }() }

// These two are small enough to be inlined.
func inner(call func()) { through(call) }
func outer(call func()) { inner(call) }

//go:noinline
func through(call func()) { reflect.ValueOf(call).Call(nil) }

func inlined() { outer((&box[string]{}).open) }

// load faults at its first instruction, so the byte before that is another function's.
//
//go:noinline
func load(p *int) int { return *p }

func panicked() {
	defer func() { report("panicked"); block() }()
	sink += load(nil)
}

// descend has frames so large that the stack moves several times.
//
//go:noinline
func descend(depth int, then func()) int {
	var room [500]int
	if room[depth] = depth; depth == 0 {
		then()
		return 0
	}
	return descend(depth-1, then) + room[sink%2]
}

func grown() { descend(20, func() { report("grown"); block() }) }

func parked() { report("parked"); <-never }

func startWaiters() {
	var mutex sync.Mutex
	var group sync.WaitGroup
	mutex.Lock()
	group.Add(1)
	pipe, keep, _ := os.Pipe()
	go func() { <-never }()
	go func() { other := make(chan int); other <- 1 }()
	go func() {
		select {
		case <-never:
		case <-other:
		}
	}()
	go mutex.Lock()
	go group.Wait()
	go time.Sleep(time.Hour)
	go func() { pipe.Read(make([]byte, 1)); keep.Close() }()
}

func play() {
	// Go would answer an abort with a trace, and not with a core of this very moment.
	var defaultAction [4]uintptr
	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGABRT), uintptr(unsafe.Pointer(&defaultAction)), 0, 8, 0, 0)
	reported.Add(len(scenes) + 1)
	for _, scene := range scenes {
		go func(scene func()) { runtime.LockOSThread(); scene() }(scene)
	}
	startWaiters()
	finish(func() { report("main"); dumpAndBlock() })
}

//go:noinline
func finish(last func()) { last() }

//go:noinline
func dumpAndBlock() {
	reported.Wait()
	dump := make([]byte, 1<<20)
	for {
		_, others, _ := bytes.Cut(dump[:runtime.Stack(dump, true)], []byte("\n\n"))
		has := func(text string) bool { return bytes.Contains(others, []byte(text)) }
		// Two goroutines pass through a system call on their way to their ends.
		if !has("[runn") && has("[IO wait") && !has("c_spawn") {
			fmt.Fprintf(os.Stderr, "channels %p %p\n%s\nready\n", never, other, others)
			break
		}
		runtime.Gosched()
	}
	block()
}

func init() { runtime.LockOSThread() }

func main() {
	// With an argument, it has an input of its own that never ends.
	if ends := make([]int, 2); len(os.Args) > 1 && syscall.Pipe(ends) == nil {
		syscall.Dup3(ends[0], 0, 0)
	}
	play()
}
