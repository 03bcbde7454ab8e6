//go:build ignore

// Parks as many goroutines as its argument says, each with a channel of its own. Its main goroutine
// naps 20 calls deep, and answers a file named "ask" with the longest time for which it has not run.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

//go:noinline
func down(depth int, then func()) {
	if depth == 0 {
		then()
		return
	}
	down(depth-1, then)
}

func serve() {
	runtime.LockOSThread()
	for parent, last, longest := os.Getppid(), time.Now(), time.Duration(0); os.Getppid() == parent; {
		time.Sleep(time.Millisecond)
		now := time.Now()
		if last, longest = now, max(longest, now.Sub(last)); os.Remove("ask") == nil {
			fmt.Println(int64(longest))
			last, longest = time.Now(), 0
		}
	}
}

func main() {
	// An abort is to dump a core.
	var defaultAction [4]uintptr
	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGABRT), uintptr(unsafe.Pointer(&defaultAction)), 0, 8, 0, 0)
	count, _ := strconv.Atoi(os.Args[1])
	var started sync.WaitGroup
	for i := range count {
		started.Add(1)
		go down(i%3, func() { started.Done(); <-make(chan int) })
	}
	started.Wait()
	runtime.GC()
	down(20, serve)
}
