#include "shapes.h"

int measure(int side) {
  if (sink < 0) {
    sink = shapes::Square{side + 1}.area();
    complain();
  }
  return shapes::Square{side}.area();
}

void complain() { __builtin_trap(); }

// Once the linker moves this to address 0, it is long enough to cover live code.
int discarded(int side) {
  asm volatile(".skip 0x4000");
  return shapes::Square{side}.area();
}
