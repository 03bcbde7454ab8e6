/* Usage: deep DEPTH MEGABYTES. Stops under DEPTH calls of down, with a heap of that size. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static volatile int sink;
static char *volatile ballast;

__attribute__((noipa)) static int down(int n) {
  int r = n <= 1 ? raise(SIGTRAP) : down(n - 1);
  sink = r;
  return r + n;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  size_t size = (size_t)atoi(argv[2]) << 20;
  ballast = malloc(size);
  memset(ballast, 1, size);
  return down(atoi(argv[1])) & 1;
}
