/* Says that it is ready, then waits until its standard input is closed. */
#include <unistd.h>

static inline __attribute__((always_inline)) int park(void) {
  char byte;
  return write(1, "\n", 1) + read(0, &byte, 1);
}

__attribute__((noinline)) static int serve(void) { return park(); }

int main(void) { return serve() != 1; }
