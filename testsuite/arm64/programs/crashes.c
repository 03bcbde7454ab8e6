// Crashes in the place that its argument names.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

// A function with a frame of its own, once AFTER keeps its last call from being a jump.
#define FRAME __attribute__((noinline))
#define AFTER __asm__ volatile("" ::: "memory")

enum { STACK_SIZE = 1 << 16, DEPTH = 20000, THREAD_DEPTH = 50 };
static char other_stack[STACK_SIZE] __attribute__((aligned(16)));
static void (*volatile pointer)(void);
static int *volatile nowhere;
static volatile int parked, forever = 1;

FRAME __attribute__((noreturn)) void gives_up(void) { abort(); }
FRAME void handler(int number) { if (number) gives_up(); AFTER; }

static void catch(int number) {
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = STACK_SIZE}, NULL);
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
}

// It faults at its first instruction, with its return address only in x30.
FRAME void leaf(int *place) { *place = 0; AFTER; }
FRAME void calls_leaf(int size) { volatile char room[size]; room[0] = 0; leaf(nowhere); room[1] = 0; }
FRAME void calls_pointer(void) { pointer(); AFTER; }
FRAME void fiber(void) { calls_leaf(forever + 20); AFTER; }
FRAME void down(int depth) { depth > 1 ? down(depth - 1) : leaf(nowhere); AFTER; }

FRAME void smashes(void) { ((volatile long *)__builtin_frame_address(0))[1] = 0x414141414140; getppid(); AFTER; }

FRAME void parks(int depth) {
  if (depth > 1) parks(depth - 1);
  else for (parked++; forever;) AFTER;
  AFTER;
}
FRAME void *worker(void *unused) { parks(THREAD_DEPTH); return unused; }

int main(int argc, char **argv) {
  const char *place = argv[argc - 1];
  if (!strcmp(place, "signal")) catch(SIGSEGV), calls_leaf(argc + 20);
  if (!strcmp(place, "null")) catch(SIGSEGV), calls_pointer();
  if (!strcmp(place, "deep")) down(DEPTH + forever - 1);
  if (!strcmp(place, "smashed")) smashes();
  if (!strcmp(place, "threads")) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 4 * STACK_SIZE);
    for (int i = 1; i <= 2; i++)
      for (pthread_create(&(pthread_t){0}, &small, worker, NULL); parked < i;) usleep(1000);
    calls_leaf(argc + 20);
  }
  if (!strcmp(place, "fiber")) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = STACK_SIZE};
    makecontext(&context, fiber, 0);
    setcontext(&context);
  }
  return forever;
}
