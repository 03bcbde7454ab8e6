//go:build ignore

// Changes stacks in every way, on the main thread, with little in between.
package main

/*
extern void visit(long);
static inline long relay(long depth) { visit(depth); return depth; }
*/
import "C"

import (
	"runtime"
	"time"
)

var sink int

//export visit
func visit(depth C.long) {
	if depth > 0 {
		C.relay(depth - 1)
	} else {
		grow(2)
	}
}

// grow makes the stack move, at its first call.
//
//go:noinline
func grow(depth int) int {
	var room [400]int
	if room[depth] = sink; depth == 0 {
		return 0
	}
	return grow(depth-1) + room[sink&1]
}

//go:noinline
func load(p *int) int { return *p }

//go:noinline
func rescue() {
	defer func() { recover() }()
	sink += load(nil)
}

// spin makes no call, so only a signal can preempt it.
//
//go:noinline
func spin() {
	for i := 0; i < 500; i++ {
		sink += i
	}
}

//go:noinline
func work() {
	C.relay(1)
	for {
		sink += int(time.Since(time.Now()))
		C.relay(0)
		rescue()
		spin()
	}
}

func init() { runtime.LockOSThread() }

func main() { work() }
