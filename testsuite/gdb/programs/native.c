/* No JIT code, but each kind of frame that a frame filter prints differently:
   inlined calls, a tail call, a signal handler, nameless code, no locals. */
#include <signal.h>
#include <stdlib.h>

static volatile int sink;

__attribute__((noipa)) void stop_here(void) { sink++; }

static void handler(int number) {
  stop_here();
  sink = number;
}

static int compare(const void *a, const void *b) {
  raise(SIGUSR1);
  return *(const int *)a - *(const int *)b;
}

__attribute__((always_inline)) static inline int smallest(int first) {
  int pair[2] = {first, 1};
  qsort(pair, 2, sizeof pair[0], compare);
  return pair[0];
}

__attribute__((noipa)) int work(int first, const char *label) {
  int result = smallest(first);
  return result + label[0];
}

__attribute__((noipa)) int tail_caller(int first) { return work(first + 1, "label"); }

int main(void) {
  signal(SIGUSR1, handler);
  sink = tail_caller(6);
  return 0;
}
