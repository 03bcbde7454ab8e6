/* Prints its own stack with the installed C library. */
#include <jitbt.h>

static int traced(void) {
  uintptr_t pcs[16];
  return jitbt_print(pcs, jitbt_capture(pcs, 16), 1);
}

int main(void) { return traced(); }
