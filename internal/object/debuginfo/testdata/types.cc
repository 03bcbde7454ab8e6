// Prints where the compiler put each member, for comparison with its DWARF.
#include <cstdio>

#include "types.h"

using outer::inner::Thing;

// SHOW sets a member to 1 in a zeroed object, and finds that bit.
#define SHOW(member)                                                      \
  {                                                                       \
    alignas(Thing) unsigned char bytes[sizeof(Thing)] = {};               \
    reinterpret_cast<Thing*>(bytes)->member = 1;                          \
    for (unsigned i = 0; i < 8 * sizeof bytes; i++)                       \
      if (bytes[i / 8] >> i % 8 & 1) printf(#member " %u %u\n", i / 8, i % 8); \
  }

int main() {
  Thing thing;
  SHOW(first) SHOW(second) SHOW(hidden) SHOW(own) SHOW(either) SHOW(deep) SHOW(low) SHOW(high) SHOW(pair.right)
  printf("size %zu 0\n", sizeof thing);
  return thing.mask(Thing::Slot1) + int(outer::Colour::Blue) == 0;
}
