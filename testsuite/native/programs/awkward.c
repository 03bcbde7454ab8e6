// Stops in the awkward place that its argument names.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

// A function with a frame of its own, once AFTER keeps its last call from being a jump.
#define FRAME __attribute__((noipa))
#define AFTER __asm__ volatile("")

enum { STACK_SIZE = 1 << 16 };
static char low_stack[STACK_SIZE];
static void (*volatile pointer)(void);

FRAME void stop(void) { AFTER; }
FRAME void handler(int number) { stop(); _exit(number); }

static void catch(int number, char *stack) {
  if (stack) sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL);
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
}

FRAME void faults_at_once(void) { __builtin_trap(); }
FRAME void calls_fault(void) { faults_at_once(); AFTER; }
FRAME void calls_pointer(void) { pointer(); AFTER; }
FRAME __attribute__((noreturn)) void never_returns(void) { stop(); _exit(0); }
FRAME void ends_in_call(void) { never_returns(); }
FRAME void gives_up(int really) { if (really) abort(); AFTER; }
FRAME void reads_clock(void) { clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0}); AFTER; }
FRAME void fiber(void) { stop(); AFTER; }
FRAME void forks(void) { if (vfork() == 0) _exit(0); AFTER; }

// The second frame is too large for what is left of the stack.
FRAME void overflows(void) { volatile char room[STACK_SIZE / 2 + 2048]; room[0] = 0; stop(); room[1] = 0; }
FRAME void fills(void) { volatile char room[STACK_SIZE / 2]; room[0] = 0; overflows(); room[1] = 0; }

FRAME void *worker(void *signal_stack) {
  catch(SIGILL, signal_stack);
  calls_fault();
  return NULL;
}

FRAME void spawns(char *signal_stack) {
  pthread_t thread;
  pthread_create(&thread, NULL, worker, signal_stack);
  pthread_join(thread, NULL);
}

#ifdef __GLIBC__
static void run_fiber(void (*function)(void)) {
  static ucontext_t context;
  char *guard = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(guard + STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE);
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = guard + STACK_SIZE, .ss_size = STACK_SIZE};
  makecontext(&context, function, 0);
  setcontext(&context);
}
#endif

int main(int argc, char **argv) {
  char high_stack[STACK_SIZE];
  const char *place = argv[argc - 1];
  catch(SIGSEGV, low_stack);
  if (!strcmp(place, "first")) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    catch(SIGILL, NULL);
    calls_fault();
  }
  if (!strcmp(place, "above")) spawns(high_stack);
  if (!strcmp(place, "below")) spawns(low_stack);
  if (!strcmp(place, "wild")) pointer = (void (*)(void))low_stack;
  if (!strcmp(place, "null") || pointer) calls_pointer();
  if (!strcmp(place, "noreturn")) ends_in_call();
  if (!strcmp(place, "abort")) gives_up(argc);
  if (!strcmp(place, "clock")) reads_clock();
  if (!strcmp(place, "vfork")) forks();
#ifdef __GLIBC__
  if (!strcmp(place, "fiber")) run_fiber(fiber);
  if (!strcmp(place, "overflow")) run_fiber(fills);
#endif
  return 0;
}
