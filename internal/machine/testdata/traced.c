// A program whose every instruction is traced. It makes no system call between main and done.
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static int compare(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

KEEP static long mix(long a, unsigned b, signed char c) {
  long sum;
  if (__builtin_add_overflow(a, (long)b << 31, &sum)) return -a;
  if ((unsigned long)a <= b || c < -9) sum ^= 0x00ff00ff00ff00ff;
  return sum > c ? sum >> 3 : (b >> 5 & 0x3f) - sum;
}

KEEP static long descend(int depth, long seed) {
  volatile long *room = alloca(8 + 16 * depth);
  room[depth] = mix(seed, seed >> 7, seed);
  return depth ? descend(depth - 1, seed * 0x5851f42d4c957f2d + 1) + room[depth] : seed;
}

KEEP void done(void) { __asm__ volatile(""); }

int main(int argc, char **argv) {
  short numbers[16];
  char text[96];
  for (int i = 0; i < 16; i++) numbers[i] = descend(i % 4, 0x7ffffffffffffff0 + i * argc);
  qsort(numbers, 16, sizeof *numbers, compare);
  snprintf(text, sizeof text, "%d %#lx %.5f", numbers[0], descend(5, -3), numbers[9] / 7.0);
  volatile double parsed = strtod(text, NULL) + strtol(text, NULL, 10);
  done();
}
