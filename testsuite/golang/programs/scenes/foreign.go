//go:build ignore

package main

/*
#cgo CFLAGS: -O1
#cgo LDFLAGS: -rdynamic
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define SHOWN __attribute__((noinline, weak))

extern void visit(long);

SHOWN void c_block(void) {
	char one;
	while (read(0, &one, 1) > 0) {}
}

// Its frame hangs on rbp, which the Go code in between must give back.
SHOWN void *c_relay(void *scene) {
	volatile char room[(long)scene + 1];
	long twice = 2 * (long)scene;
	room[0] = 0;
	visit((long)scene);
	return (void *)(twice + room[0]);
}

SHOWN void c_spawn(long scene) {
	pthread_t thread;
	pthread_create(&thread, 0, c_relay, (void *)scene);
}

SHOWN void c_handler(int signal) {
	c_block();
	_exit(signal);
}

// Go passes a fault in C code on to the handler that was there before its own.
static __attribute__((constructor(101))) void install(void) {
	sigaction(SIGFPE, &(struct sigaction){.sa_handler = c_handler, .sa_flags = SA_ONSTACK}, 0);
}

SHOWN void c_trap(void) {
	volatile int zero = 0, ten = 10;
	zero = ten / zero;
}

static void relay(long scene) { c_relay((void *)scene); }
*/
import "C"

const nested, innermost, parkedInside, ownThread = 1, 2, 3, 4

func init() {
	scenes = append(scenes,
		func() { C.relay(nested) },
		func() { C.relay(parkedInside) },
		func() { C.c_spawn(ownThread) },
		func() { report("trapped"); C.c_trap() })
}

//export visit
func visit(scene C.long) {
	switch scene {
	case nested:
		descend(10, func() { C.relay(innermost) })
	case innermost:
		descend(20, func() { report("nested"); C.c_block() })
	case parkedInside:
		func() { report("parked_inside"); <-never }()
	case ownThread:
		func() { report("c_thread"); block() }()
	}
}

//export Play
func Play() { play() }
