// Frames of many shapes, to be stepped through from outer.
#include <unistd.h>

#define FRAME __attribute__((noipa))

FRAME int leaf(volatile char *bytes) { return bytes[0] + 1; }

FRAME int saves_registers(int a, int b, int c) {
  if (a == 0) return b;
  volatile char byte = 0;
  return leaf(&byte) * a + leaf(&byte) * b + saves_registers(a - 1, c, b) * c + a;
}

FRAME int grows(int size) {
  volatile char bytes[size];
  bytes[0] = 0;
  return leaf(bytes) + size;
}

FRAME int realigns(void) {
  _Alignas(64) volatile char bytes[64];
  bytes[0] = 0;
  return leaf(bytes) + 1;
}

#ifdef DRAP
// With both, GCC finds the caller's frame through a copy of sp.
FRAME int realigns_and_grows(int size) {
  _Alignas(64) volatile char aligned[64];
  volatile char bytes[size];
  aligned[0] = bytes[0] = 0;
  return leaf(aligned) + leaf(bytes);
}
#endif

FRAME int switches(int choice) {
  switch (choice) {
    case 0: return grows(1) + 1;
    case 1: return grows(2) * 3;
    case 2: return realigns() - 5;
    case 3: return grows(4) ^ 7;
    case 4: return realigns() << 2;
    case 5: return 11;
  }
  return 0;
}

FRAME int tail_calls(int size) { return grows(size + 1); }

FRAME int outer(void) {
  int sum = saves_registers(1, 2, 3) + switches(2) + tail_calls(20);
#ifdef DRAP
  sum += realigns_and_grows(20);
#endif
  return sum;
}

FRAME int calls_lazily(void) { return getppid() + 1; }

int main(void) { return outer() + calls_lazily() == 0; }
