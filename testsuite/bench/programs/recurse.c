/* Stops under as many calls of down as its argument says. */
#include <stdlib.h>

static int down(int n) {
  if (n <= 1) __builtin_trap();
  return down(n - 1) + 1;
}

int main(int argc, char **argv) { return argc == 2 ? down(atoi(argv[1])) : 2; }
